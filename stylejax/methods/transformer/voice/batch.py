"""The two stages of `voice`, and their batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from stylejax.data.batching.batches import HostShard, Sentences, draw
from stylejax.methods.base import Batch
from stylejax.methods.protocols import Example
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.voice.objective import VoiceRows
from stylejax.models.transformer.seq2seq import Capacity
from stylejax.training.task import Reads

# Each stage has the name of its term.
REWRITING, DISTILLATION = STAGES = "rewriting", "distillation"

# One example in so many is held out, for validation.
_HELD_OUT = 32


@jax.tree_util.register_static
@dataclass(frozen=True)
class Stage:
    """A stage's name, and a `capacity` that holds any part of its batches."""

    name: str
    capacity: Capacity


def stage_steps(config: Any) -> dict[str, range]:
    """Returns each stage's steps, counted from 1, in the proportion of `model.stages`."""
    (first, second), steps = config.model.stages, config.train.steps
    last = min(max(1, round(steps * first / (first + second))), steps - 1)
    return {REWRITING: range(1, last + 1), DISTILLATION: range(last + 1, steps + 1)}


class _Strata:
    """A voice's examples by length, in a stratum for each place in a batch.

    So every batch has much the same number of tokens, and the most that it can have is known.
    """

    def __init__(self, assets: TransformerAssets, examples: Sequence[Example], count: int) -> None:
        # A context may be as long as the model's own answers, and a rewrite of one may be longer.
        length = assets.config.model.length
        reader, writer = (replace(assets.prompt, length=n) for n in (length, length * 3 // 2))
        context = reader.contexts(example.context for example in examples)
        tokens, lengths = writer.sentences(example.text for example in examples)
        # A text that was cut off has no end token, so the model does not learn to stop there.
        ends = tokens[np.arange(len(tokens)), lengths - 1] == writer.end
        lengths = lengths - (ends & [not example.ended for example in examples])
        voices = np.array([example.voice for example in examples])
        self._rows = VoiceRows(context, Sentences(tokens, lengths), voices)
        sizes = np.column_stack([lengths, context.lengths + lengths])
        order = np.argsort(sizes[:, 1], kind="stable")
        parts = np.array_split(np.repeat(order, -(-count // len(order))), count)
        # The longest goes next to the shortest, so that devices get equal work.
        self._parts = [parts[n // 2 if n % 2 else -1 - n // 2] for n in range(count)]
        # Each place has the most tokens of a text, and of a text with its context.
        self.most = np.array([sizes[part].max(0) for part in self._parts])

    def take(self, seed: int, place: int, visit: int) -> VoiceRows:
        part = self._parts[place]
        row = part[draw(seed, f"{self._rows.voice[0]}/{place}", len(part), 1, visit)]
        return jax.tree.map(lambda leaf: leaf[row], self._rows)


class VoiceLoader:
    """Gives each step's batch, whose `layout` is its `Stage`.

    `current` returns the stage that is under way, with its assets and its examples.
    """

    def __init__(
        self,
        current: Callable[[], tuple[str, TransformerAssets, Sequence[Example]]],
        split: str,
        shard: HostShard,
    ) -> None:
        self._current, self._training, self._shard = current, split == "train", shard
        self._examples: Sequence[Example] = ()

    def __call__(self, step: int, reads: Reads) -> Batch:
        stage, assets, examples = self._current()
        config, size = assets.config, assets.config.train.batch_size
        voices, places = len(config.shares), np.arange(size)
        if examples is not self._examples:
            own = (self._of_voice(examples, voice + 1) for voice in range(voices))
            self._strata = [_Strata(assets, some, size) for some in own]
            self._examples = examples
        visit = max(0, step + 1 - stage_steps(config)[stage].start) if self._training else step
        drawn = [
            self._strata[(place + visit) % voices].take(config.seed, place, visit // voices)
            for place in places
        ]
        rows = jax.tree.map(lambda *leaves: np.concatenate(leaves), *drawn)
        most = self._shard.cut(np.max([strata.most for strata in self._strata], 0))
        texts, both = map(int, most.sum(1).max(0))
        capacity = Capacity(both, texts, both, int(most.max()), voices)
        return jax.tree.map(self._shard.own, Batch(rows, places, Stage(stage, capacity)))

    def _of_voice(self, examples: Sequence[Example], voice: int) -> list[Example]:
        own = [example for example in examples if example.voice == voice]
        split = [each for at, each in enumerate(own) if bool(at % _HELD_OUT) == self._training]
        return split or own
