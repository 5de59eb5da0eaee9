"""Having a method write a stage's examples, and keeping them in the run's folder."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stylejax import storage
from stylejax.errors import UserError
from stylejax.methods.protocols import Example
from stylejax.precision import precision
from stylejax.training.task import Params

_SHOWN = 3

log = logging.getLogger(__name__)


def write_examples(
    method: Any, stage: str, chunks: Sequence[Any], params: Params
) -> Iterator[list[Example]]:
    """Yields the examples that are kept so far, after each chunk. Then it counts the others."""
    kept, dropped, write = list[Example](), Counter[str](), method.example_writer(stage, params)
    for chunk in chunks:
        with precision(method.config.train.precision):
            found = write(chunk)
        kept += [each for each in found if isinstance(each, Example)]
        dropped.update(each for each in found if isinstance(each, str))
        yield kept
    reasons = " and ".join(f"{count:,} that {reason}" for reason, count in dropped.items())
    log.info("Kept %d examples for %s.%s", len(kept), stage, reasons and f" Dropped {reasons}.")
    for example in kept[:: 1 + len(kept) // _SHOWN]:
        log.info("  > %s\n    %s", example.context[-1], " ".join(example.text.split()))
    if {chunk.voice for chunk in chunks} - {example.voice for example in kept} or not kept:
        raise UserError(
            f"a voice has no example for {stage}. Give it more text, or pairs as data.transfer, or "
            "try a stronger model.pretrained or a lower model.meaning.least."
        )


def save_lines(path: Path, records: Sequence[Any]) -> None:
    """Writes named tuples as JSON Lines."""
    lines = (json.dumps(record._asdict(), ensure_ascii=False) + "\n" for record in records)
    with storage.replacing(path) as draft:
        draft.write_text("".join(lines), encoding="utf-8")


def load_examples(path: Path) -> list[Example]:
    with storage.parsing(path, "Delete it, and it will be written again.") as content:
        found = [Example(**json.loads(line)) for line in content.splitlines()]
        return [example._replace(context=tuple(example.context)) for example in found]
