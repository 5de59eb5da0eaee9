"""What every judge does, and the text that a style judge learns from."""

import abc
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from stylejax import storage
from stylejax.config.judge import JudgeConfig
from stylejax.data.loader import Corpora
from stylejax.data.records import SPLITS
from stylejax.data.text.normalise import normalise
from stylejax.errors import UserError
from stylejax.models.ngram import balance

MANIFEST = "judge.json"


class Labelled(NamedTuple):
    """Equally many plain texts and styled ones, in that order, each class shuffled."""

    texts: list[str]
    styled: Bool[np.ndarray, " texts"]
    language: str = "en"

    def capped(self, most: int | None) -> "Labelled":
        half = len(self.texts) // 2
        kept = np.flatnonzero(np.arange(2 * half) % half < (most // 2 if most else half))
        return Labelled([self.texts[at] for at in kept], self.styled[kept], self.language)


class AnyJudge(abc.ABC):
    """`accuracy` is on the test splits."""

    kind: ClassVar[str]
    accuracy: float

    @classmethod
    @abc.abstractmethod
    def read(cls, manifest: dict[str, Any], folder: Path) -> Self:
        """The inverse of `write`."""

    @abc.abstractmethod
    def write(self, folder: Path) -> dict[str, Any]:
        """Write any files of its own, and return the rest of what it is."""

    @property
    @abc.abstractmethod
    def signature(self) -> str:
        """Its kind, and a hash of all that decides its verdicts."""

    def save(self, folder: Path) -> None:
        """The manifest comes last, so a folder that has one is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        manifest = {"format": storage.FORMAT, "kind": self.kind} | self.write(folder)
        storage.write_json(folder / MANIFEST, manifest)


class Judge(AnyJudge):
    """A judge of style."""

    lowercase: bool

    @classmethod
    @abc.abstractmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        """Learn from the training split alone."""

    @abc.abstractmethod
    def weigh(self, normalised: Sequence[str]) -> Float[np.ndarray, " texts"]:
        """Each text's probability of being in the style."""

    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        return self.weigh([normalise(text, self.lowercase) for text in texts])


def is_judge(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def label(corpora: Corpora) -> dict[str, Labelled]:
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
    """Plain and styled texts. Transfer pairs come first: in those, topic cannot pass for style."""
    if "transfer" in corpora.streams:
        pairs = corpora["transfer"][split]
        return [pair.source for pair in pairs], [pair.target for pair in pairs]
    plain = corpora.streams.get("plain") or corpora["dialogue"]
    return [record[-1] for record in plain[split]], corpora.stylistic(split)
