"""A run folder's layout and format. docs/commands.md describes the files."""

import dataclasses
import json
from importlib import metadata
from pathlib import Path
from typing import Any

from stylejax.config.check import to_settings
from stylejax.config.files import Settings, flatten, read_settings, write_settings
from stylejax.config.schema import Config
from stylejax.data.sources import TRAINING_STREAMS
from stylejax.errors import UserError
from stylejax.methods import configure

FORMAT = 1

_LIBRARIES = ("stylejax", "jax", "flax", "optax", "orbax-checkpoint", "numpy", "scikit-learn")

# The corpora are compared by checksum instead, so their files may move.
_MAY_CHANGE = {"train.steps", *(f"data.{stream}" for stream in TRAINING_STREAMS)}


@dataclasses.dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def judge(self) -> Path:
        return self.path / "judge"

    @property
    def evaluations(self) -> Path:
        return self.path / "eval"

    @property
    def log(self) -> Path:
        return self.path / "metrics.jsonl"

    def read_log(self) -> list[dict[str, Any]]:
        """Without a last line that an interruption cut short."""
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]

    def read_speed(self) -> dict[str, Any] | None:
        path = self.path / "speed.json"
        return json.loads(path.read_bytes()) if path.is_file() else None

    def write_speed(self, seconds_per_step: float, device: str) -> None:
        """Apart from the log, which is the same however long a step took."""
        draft = self.path / "speed.json.new"
        draft.write_text(json.dumps({"seconds_per_step": seconds_per_step, "device": device}))
        draft.replace(self.path / "speed.json")

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def manifest(self) -> dict[str, Any]:
        """The format version, the corpora's checksums and the library versions."""
        try:
            manifest = json.loads((self.path / "run.json").read_bytes())
            newer = manifest["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(
                f"{self.path} is not a run: it has no valid run.json. "
                "Give the folder that `stylejax train` wrote."
            ) from None
        if newer:
            raise UserError(
                f"{self.path} has format {manifest['format']}, and this stylejax reads up to "
                f"{FORMAT}. Upgrade stylejax."
            )
        return manifest

    def settings(self) -> Settings:
        self.manifest()
        return read_settings(self.path / "config.yaml")

    def check_usable(self, config: Config) -> None:
        """Refuse a folder that holds anything but a run of this config."""
        if self.exists():
            saved, given = (flatten(to_settings(c)) for c in (configure(self.settings()), config))
            changes = [
                f"{key} was {json.dumps(saved.get(key))}, now {json.dumps(given.get(key))}"
                for key in saved | given
                if key not in _MAY_CHANGE and saved.get(key) != given.get(key)
            ]
            if changes:
                raise UserError(
                    f"{self.path} holds a run with a different config ({'; '.join(changes[:5])}). "
                    "Choose another --out, or delete that folder."
                )
        elif self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise UserError(
                f"{self.path} is not a run, and is not an empty folder. Choose another --out."
            )

    def changed_streams(self, checksums: dict[str, str]) -> list[str]:
        saved = self.manifest()["data"]
        return [f"data.{stream}" for stream in checksums if saved.get(stream) != checksums[stream]]

    def write(self, config: Config, checksums: dict[str, str]) -> None:
        """Start a run, or record a resumed one's new length and paths."""
        self.path.mkdir(parents=True, exist_ok=True)
        # A rename, so that an interruption cannot cost an existing run its config.
        draft = self.path / "config.yaml.new"
        write_settings(to_settings(config), draft)
        draft.replace(self.path / "config.yaml")
        if not self.exists():
            versions = {library: metadata.version(library) for library in _LIBRARIES}
            manifest = {"format": FORMAT, "data": checksums, "versions": versions}
            (self.path / "run.json").write_text(json.dumps(manifest, indent=2) + "\n")
