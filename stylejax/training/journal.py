"""A JSON Lines file of per-step records that a resumed run continues."""

import json
from pathlib import Path
from typing import Any

from stylejax.errors import UserError


class Journal:
    def __init__(self, path: Path, resumed_step: int) -> None:
        """Drops what was written after the checkpoint, since those steps will be taken again."""
        self._path = path
        with path.open("a+b") as file:
            file.seek(0)
            size = 0
            for number, line in enumerate(file, 1):
                try:
                    if not line.endswith(b"\n") or json.loads(line)["step"] > resumed_step:
                        break
                except (ValueError, KeyError, TypeError):
                    raise UserError(
                        f"{path}, line {number} is damaged. Delete that line, and run this again."
                    ) from None
                size += len(line)
            file.truncate(size)

    def write(self, step: int, record: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step} | record, ensure_ascii=False) + "\n")
