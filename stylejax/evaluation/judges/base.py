"""What every judge does, and the text that a style judge learns from."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from pydantic import ConfigDict, TypeAdapter

from stylejax import storage
from stylejax.data.loader import Corpora
from stylejax.data.records import SPLITS
from stylejax.errors import UserError
from stylejax.models.ngram import balance

MANIFEST = "judge.json"


class Labelled(NamedTuple):
    """Equally many plain texts and styled ones, in that order, each class shuffled."""

    texts: list[str]
    styled: Bool[np.ndarray, " texts"]
    language: str = "en"

    def capped(self, most: int | None) -> "Labelled":
        """Returns at most that many texts, which are the first of each class."""
        half = len(self.texts) // 2
        kept = np.flatnonzero(np.arange(2 * half) % half < (most // 2 if most else half))
        return Labelled([self.texts[at] for at in kept], self.styled[kept], self.language)


class Judge:
    """A judge of any kind. Each kind is a dataclass, whose fields are what is saved.

    `accuracy` is measured on the test splits. `signature` is the kind, followed by a hash of all
    that decides the verdicts.
    """

    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)

    kind: ClassVar[str]
    accuracy: float
    signature: str

    def save(self, folder: Path) -> None:
        """Writes the judge's folder. The manifest comes last, so a folder that has one is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        fields = TypeAdapter(type(self)).dump_python(self, exclude={"encoder"})
        fields |= self.encoder.write(folder) if hasattr(self, "encoder") else {}
        manifest = {"format": storage.FORMAT, "kind": self.kind} | fields
        storage.write_json(folder / MANIFEST, manifest)


class StyleJudge(Judge, abc.ABC):
    @abc.abstractmethod
    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        """Returns each text's probability of being in the style."""


def is_judge(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def label(corpora: Corpora) -> dict[str, Labelled]:
    """Returns the text that a style judge learns from and is tested on, by split."""
    splits = {
        split: Labelled(*balance(*_classes(corpora, split)), corpora.language) for split in SPLITS
    }
    if not all(split.texts for split in splits.values()):
        raise UserError(
            "a judge needs plain and styled text in all three splits, and these corpora are too "
            "small for that. Train one on others with `stylejax judge`, and give it as --judge."
        )
    return splits


def _classes(corpora: Corpora, split: str) -> tuple[list[str], list[str]]:
    """Returns plain and styled texts. Transfer pairs are preferred, as both sides share a topic."""
    if "transfer" in corpora.streams:
        pairs = corpora["transfer"][split]
        return [pair.source for pair in pairs], [pair.target for pair in pairs]
    plain = corpora.streams.get("plain") or corpora["dialogue"]
    return [record[-1] for record in plain[split]], corpora.stylistic(split)
