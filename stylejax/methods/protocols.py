"""What only some methods can do. A method follows a protocol just by having its members."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from jaxtyping import Float

from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.documents import Rewrite, Sentence
from stylejax.errors import UserError
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Forward, Params

# An `Export` has its `base` in a folder of this name.
BASE = "base"

Show = Callable[[str], None]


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


class Example(NamedTuple):
    """A text to learn in a voice, counted from 1. One that was cut off has not `ended`."""

    voice: int
    context: Context
    text: str
    ended: bool = True


class Export(NamedTuple):
    """A model in transformers' layout, or an `adapter` in PEFT's.

    Its named `tensors` are made as they are taken, and can be taken once. Each of its `files` is
    bytes, or else is written as JSON. `usage` is Markdown for its model card. An adapter has its
    `base` model only if that has no name to fetch it by.
    """

    tensors: Iterator[tuple[str, np.ndarray]]
    parameters: int
    files: dict[str, Any]
    usage: str
    adapter: bool = False
    base: "Export | None" = None


@runtime_checkable
class Encodes(Protocol):
    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        """Returns the vectors of one or more normalised texts, each read whole."""


@runtime_checkable
class Represents(Protocol):
    def represent(self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]) -> Representation:
        """Encodes "context", "plain" and "styled" texts for a report's probes and plots."""


@runtime_checkable
class Ranks(Protocol):
    def candidates(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int
    ) -> list[Candidate]:
        """Returns the replies that `respond` chooses among, with its choice first."""


@runtime_checkable
class Streams(Protocol):
    def stream(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int, show: Show
    ) -> str:
        """Returns the reply that `respond` would, and meanwhile shows its text so far."""


@runtime_checkable
class Rewrites(Protocol):
    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        """Returns each normalised sentence, rewritten in the style."""


@runtime_checkable
class RewritesByStrength(Protocol):
    def rewrite_sentences(
        self, snapshot: Snapshot, sentences: Sequence[Sentence], strength: float, seed: int
    ) -> list[Rewrite]:
        """Returns each normalised sentence's rewrite, which has been checked for its meaning."""


@runtime_checkable
class WritesExamples(Protocol):
    """A method whose model writes what each stage will learn from, before that stage begins.

    The training then sets its `stage` and `stage_examples`, from which its data loaders draw.
    """

    def plan_examples(self, stage: str, corpora: Corpora) -> Sequence[Any]:
        """Returns the work in chunks, each of which has a `voice`."""

    def example_writer(self, stage: str, params: Params) -> Callable[[Any], list[Example | str]]:
        """Returns what turns a chunk into examples, or into the reasons for dropping some."""


@runtime_checkable
class Illustrates(Protocol):
    def illustrate(self, fwd: Forward) -> list[dict[str, Any]]:
        """Returns a few of a validation's rollouts, each a `term`, a `weight` and a `route`."""


@runtime_checkable
class Exports(Protocol):
    def export(self, snapshot: Snapshot) -> Export | None:
        """Returns the model as transformers loads it, if that has the same architecture."""


@runtime_checkable
class ExportsAdapter(Protocol):
    def export_adapter(self, snapshot: Snapshot, base: str) -> Export:
        """Returns a PEFT adapter of the model that is called `base`."""


@runtime_checkable
class HasVoices(Protocol):
    """A method for which `data.voices` may name several, and `decode.voice` chooses a blend."""

    def chosen_voices(self) -> list[str]:
        """Returns the names of the voices that have a share in the blend."""

    def in_voice(self, voice: str) -> Self:
        """Returns a copy that replies in that voice or blend."""

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        """Returns a copy, and its parameters, with only the chosen voices."""

    def quoted(self, native: bool) -> list[str]:
        """Returns the lines of the user's text that an export has word for word."""


_REFUSALS: dict[type, str] = {
    Encodes: "the {} method has no vectors for texts.",
    Rewrites: "the {} method cannot rewrite text. Use a voice or mpdl run.",
    ExportsAdapter: "--adapter is for voice runs, and this is {}.",
    HasVoices: "the {} method has one voice, so there is none to choose. Set its strength.",
}


def require(protocol: type, method: Any, name: object = None) -> Any:
    """Returns the method, or a method's class of that `name`, if it follows the protocol."""
    if not isinstance(method, protocol):
        raise UserError(_REFUSALS[protocol].format(name or method.config.method))
    return method
