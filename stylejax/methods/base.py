"""What a method provides beyond what the trainer needs: its data, its files and its replies."""

import abc
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Float

from stylejax.config.files import Settings
from stylejax.config.schema import MAX_STRENGTH, Config
from stylejax.data.batching.batches import HostShard
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.errors import UserError
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import Feed, Params, Task, TermFn


class Dial(NamedTuple):
    """The strengths that a method has: any up to `highest`, or else just `stops`."""

    highest: float = MAX_STRENGTH
    stops: tuple[float, ...] = ()

    @property
    def sweep(self) -> tuple[float, ...]:
        """Those that are evaluated by default."""
        return self.stops or (0.0, 0.25, 0.5, 0.75, 1.0)

    def has(self, strength: float) -> bool:
        return strength in self.stops if self.stops else 0 <= strength <= self.highest


NO_DIAL = Dial(stops=(0,))


class Representation(NamedTuple):
    """A vector for each text, by domain. Their last `style_size` entries are a style part."""

    vectors: dict[str, Float[np.ndarray, "texts width"]]
    style_size: int = 0


class Candidate(NamedTuple):
    """A possible reply. A score that had no part in ranking it is None."""

    text: str
    relevance: float | None = None
    style: float | None = None
    total: float | None = None


class Port(NamedTuple):
    """A model in transformers' layout. `usage` is Markdown, for its model card."""

    tensors: dict[str, np.ndarray]
    files: dict[str, str]
    usage: str


class Method(Task):
    config_type: ClassVar[type[Config]]
    built_in: ClassVar[tuple[TermFn, ...]]
    dial: ClassVar[Dial] = Dial()

    # Settings that stand in for the config classes' defaults.
    defaults: ClassVar[Settings] = {}

    # Its name in a report, and the protocol that its paper scored it by.
    title: ClassVar[str]
    protocol: ClassVar[str]

    # The `data.*` keys that it needs, and those that it trains on if they are set.
    streams: ClassVar[tuple[str, ...]]
    optional_streams: ClassVar[tuple[str, ...]] = ()
    # Whether `data.voices` may name several, in the place of `data.style`.
    many_voices: ClassVar[bool] = False

    @classmethod
    def terms(cls, config: Config) -> Mapping[str, TermFn]:
        return {term.__name__: term for term in cls.built_in}

    @classmethod
    def check_strength(cls, strength: float) -> None:
        if not cls.dial.has(strength):
            stops = " or ".join(f"{stop:g}" for stop in cls.dial.stops)
            allowed = stops or f"from 0 to {cls.dial.highest:g}"
            raise UserError(f"strength must be {allowed} for {cls.title}, not {strength:g}.")

    @classmethod
    def locate(cls, config: Config) -> Config:
        """The same config, with absolute paths to whatever its run will need again."""
        return config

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
    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> Feed:
        """Batches that depend only on the seed and the step."""

    def shapes(self) -> Params:
        """Of the parameters that are trained."""
        return jax.eval_shape(lambda: self.init(jax.random.key(0)))

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """What `respond` needs to know about the corpora, to be stored with a checkpoint."""
        return {}

    def illustrate(self, fwd: Any) -> list[dict[str, Any]]:
        """A few of a validation's rollouts to show, each a `term`, a `weight` and a `route`."""
        return []

    def represent(
        self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]
    ) -> Representation | None:
        """For a report's probes and plots. `texts` has "context", "plain" and "styled" ones."""
        return None

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        """Each normalised sentence, rewritten in the style."""
        raise UserError(f"the {self.config.method} method cannot rewrite text. Use an mpdl run.")

    @abc.abstractmethod
    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        """A reply to each normalised context, as ordinary text."""

    def candidates(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int
    ) -> list[Candidate]:
        """What `respond` chooses among, with its choice first."""
        return [Candidate(self.respond(snapshot, [context], strength, seed)[0])]

    def port(self, snapshot: Snapshot) -> Port | None:
        """The model as transformers loads it, if that has the same architecture."""
        return None
