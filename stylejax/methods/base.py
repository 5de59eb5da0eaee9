"""What a method provides beyond what the trainer needs: its data, its files and its replies."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from stylejax.config.schema import Config
from stylejax.data.records import Context
from stylejax.data.sources import Corpora
from stylejax.errors import UserError
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import Feed, Params, Reads, Task


class Method(Task):
    config_type: ClassVar[type[Config]]

    # The `data.*` keys that it needs, and those that it trains on if they are set.
    streams: ClassVar[tuple[str, ...]]
    optional_streams: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def check(cls, config: Config) -> None:
        """Raise what `fit` would, as far as that can be known before the corpora are read."""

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

    def illustrate(self, params: Params, feed: Feed, reads: Reads) -> list[dict[str, Any]]:
        """A few rollouts to show at a validation, each a `term`, a `weight` and a `route`."""
        return []

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        """Each normalised sentence, rewritten in the style."""
        raise UserError(f"the {self.config.method} method cannot rewrite text. Use an mpdl run.")

    @abc.abstractmethod
    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        """A reply to each normalised context, as ordinary text."""
