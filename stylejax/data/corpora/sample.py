"""The small model-written corpus that ships in the package.

It is stored as scenes. Each has contexts for the three splits, and replies that fit all of them,
in the plain voice and in several styled versions.
"""

import functools
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from stylejax.data.records import SPLITS, Case, Dialogue, Sentence, Splits, Transfer


def load(stream: str) -> Splits:
    if stream == "dialogue":
        return {split: _dialogues(split) for split in SPLITS}
    if stream == "test":
        return {"test": _cases("test")}
    transfers = _transfers()
    if stream == "transfer":
        return transfers
    return {split: [Sentence(pair.target) for pair in transfers[split]] for split in SPLITS}


@functools.cache
def _scenes() -> list[dict[str, Any]]:
    files = sorted((Path(__file__).parents[1] / "sample").glob("*.yaml"))
    return [scene for file in files for scene in YAML(typ="safe").load(file)]


def _dialogues(split: str) -> list[Dialogue]:
    return [Dialogue(case.context, reply) for case in _cases(split) for reply in case.references]


def _cases(split: str) -> list[Case]:
    return [
        Case(
            (context,),
            tuple(reply["plain"] for reply in scene["replies"]),
            tuple(styled for reply in scene["replies"] for styled in reply["styled"]),
        )
        for scene in _scenes()
        for context in scene[split]
    ]


def _transfers() -> Splits:
    """Of every twenty pairs, one goes to validation and one to the test split."""
    pairs = [
        Transfer(reply["plain"], styled)
        for scene in _scenes()
        for reply in scene["replies"]
        for styled in reply["styled"]
    ]
    train = [pair for at, pair in enumerate(pairs) if at % 10]
    return {"train": train, "validation": pairs[::20], "test": pairs[10::20]}
