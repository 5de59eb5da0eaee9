"""What a method provides beyond what the trainer needs: its data, its files and its replies."""

import abc
import collections
import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Float, Int

from stylejax.config.files import Settings
from stylejax.config.schema import MAX_STRENGTH, Config
from stylejax.data.batching.batches import HostShard, Sentences, draw_rows
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.errors import UserError
from stylejax.methods.scoring import Likelihoods
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import DataLoader, Forward, Params, Reads, Rollouts, Task, TermFn

# By stream, and then by field. A stream's fields are drawn together, a row of each.
Streams = Mapping[str, Mapping[str, Sentences]]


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


class Batch(NamedTuple):
    """`rows` is a named tuple of the fields that `tokenise` gave."""

    rows: Any
    example_index: Int[np.ndarray, " batch"]
    rollouts: Rollouts
    coupled: Any = None


class Encoding(NamedTuple):
    """A vector for each text. In a method with no style part, `style` has no columns."""

    content: Float[np.ndarray, "texts content"]
    style: Float[np.ndarray, "texts style"]

    @property
    def whole(self) -> Float[np.ndarray, "texts width"]:
        return np.concatenate([self.content, self.style], axis=1)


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


# The folder in which an `Export` has its `base`.
BASE = "base"


class Export(NamedTuple):
    """A model in transformers' layout. `usage` is Markdown, for its model card."""

    # By name. Each is made only as it is taken, and they can be taken once.
    tensors: Iterator[tuple[str, np.ndarray]]
    parameters: int
    files: dict[str, bytes]
    usage: str
    adapter: bool = False
    # The model that an adapter is for, if it has no name to fetch it by.
    base: "Export | None" = None


class Method(Task):
    """One must have `built_in`, `init`, `forward`, `respond`, and `tokenise` or else `feed`."""

    config_type: ClassVar[type[Config]] = Config
    built_in: ClassVar[tuple[TermFn, ...]]
    dial: ClassVar[Dial] = Dial()

    # Settings that stand in for the config classes' defaults.
    defaults: ClassVar[Settings] = {}

    # Its name in a report, which by default is its class's, and the protocol that scores it there.
    title: ClassVar[str]
    protocol: ClassVar[str] = "sacrebleu"

    # The `data.*` keys that it needs, and those that it trains on if they are set.
    streams: ClassVar[tuple[str, ...]] = ("dialogue", "style")
    optional_streams: ClassVar[tuple[str, ...]] = ()
    # Whether `data.voices` may name several, in the place of `data.style`.
    many_voices: ClassVar[bool] = False
    # One that does not has no steps and no checkpoints: its run is what `save` writes.
    trains: ClassVar[bool] = True

    def __init__(self, config: Config) -> None:
        self.config = config

    def __init_subclass__(cls) -> None:
        cls.title = vars(cls).get("title", cls.__name__)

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
    def complete(cls, config: Config, given: Settings) -> Config:
        """With any defaults that depend on other keys. `given` is what was set."""
        return config

    @classmethod
    def voices(cls, config: Config) -> list[str]:
        """The names of those that it replies in, as `Corpora.voices` has them."""
        return ["style"]

    @classmethod
    def locate(cls, config: Config) -> Config:
        """The same config, with absolute paths to whatever its run will need again."""
        return config

    @classmethod
    def check(cls, config: Config) -> None:
        """Raise what `fit` would, as far as that can be known before the corpora are read."""

    @classmethod
    def fit(cls, config: Config, corpora: Corpora) -> Self:
        """Make what precedes training, such as a tokeniser."""
        return cls(config)

    @classmethod
    def load(cls, config: Config, folder: Path) -> Self:
        """Read what `save` wrote."""
        return cls(config)

    @classmethod
    def refit(cls, config: Config, corpora: Corpora, folder: Path) -> Self:
        """For `train.init_from`: as `fit`, but with the tokeniser that `folder`'s weights had."""
        return cls.load(config, folder)

    def save(self, folder: Path) -> None:
        """Write what `fit` made into a run folder."""

    def tokenise(self, corpora: Corpora, split: str) -> Streams:
        """All of a split's text."""
        raise UserError(f"{type(self).__name__} needs `tokenise`, or a `feed` of its own.")

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        """Batches that depend only on the seed and the step."""
        streams, size = self.tokenise(corpora, split), self.config.train.batch_size

        def feed(step: int, reads: Reads) -> Batch:
            drawn = draw_rows(streams, self.config.seed, size, step)
            batch = Batch(named_tuple("Rows", *drawn)(**drawn), np.arange(size), {})
            return jax.tree.map(shard.own, batch)

        return feed

    def shapes(self) -> Params:
        """Of the parameters that are trained."""
        return jax.eval_shape(lambda: self.init(jax.random.key(0)))

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """What `respond` needs to know about the corpora, to be stored with a checkpoint."""
        return {}

    def illustrate(self, fwd: Forward) -> list[dict[str, Any]]:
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

    def in_voice(self, voice: str) -> Self:
        """Itself, but replying in that voice or blend."""
        raise UserError(one_voice(self.config.method))

    def candidates(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int
    ) -> list[Candidate]:
        """What `respond` chooses among, with its choice first."""
        return [Candidate(self.respond(snapshot, [context], strength, seed)[0])]

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        """Of one or more normalised texts, each whole."""
        raise UserError(f"the {self.config.method} method has no vectors for texts.")

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        """Of one or more normalised responses, each whole, after its context."""
        raise UserError(f"the {self.config.method} method cannot score replies.")

    def export(self, snapshot: Snapshot) -> Export | None:
        """The model as transformers loads it, if that has the same architecture."""
        return None

    def export_adapter(self, snapshot: Snapshot, base: str) -> Export:
        """As a PEFT adapter of the model that is called `base`."""
        raise UserError(f"--adapter is for voice runs, and this is {self.config.method}.")


def one_voice(method: object) -> str:
    return f"the {method} method has one voice, so there is none to choose. Set its strength."


@functools.cache
def named_tuple(name: str, *fields: str) -> Any:
    """The same class each time, since JAX would compile again for another."""
    return collections.namedtuple(name, fields)
