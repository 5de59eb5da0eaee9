"""What a method provides beyond what the trainer needs: its data, its files and its replies."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from stylejax.config.schema import Config
from stylejax.data.records import Context
from stylejax.data.sources import Corpora
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import Feed, Params, Task


class Method(Task):
    config_type: ClassVar[type[Config]]

    # The `data.*` keys that it trains on.
    streams: ClassVar[tuple[str, ...]]

    @classmethod
    @abc.abstractmethod
    def fit(cls, config: Config, corpora: Corpora) -> Self:
        """Make what precedes training, such as a tokeniser."""

    @classmethod
    @abc.abstractmethod
    def load(cls, config: Config, folder: Path) -> Self:
        """Read what `save` wrote."""

    @abc.abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `fit` made into a run folder."""

    @abc.abstractmethod
    def feed(self, corpora: Corpora, split: str) -> Feed:
        """Batches that depend only on the seed and the step."""

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """What `respond` needs to know about the corpora, to be stored with a checkpoint."""
        return {}

    @abc.abstractmethod
    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        """A reply to each normalised context, as ordinary text."""
