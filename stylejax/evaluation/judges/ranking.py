"""A relevance judge's training: each context must pick its reply from all the turns of a batch."""

import functools
import logging
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax.nn import log_softmax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, Scalar

from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import Config
from stylejax.data.batching.batches import draw, pad
from stylejax.data.records import Context, Transfer
from stylejax.evaluation.judges.encoder import Encoder, FineTuning
from stylejax.evaluation.judges.perturb import Garbler, Restyler
from stylejax.evaluation.judges.turns import TURNS, Turn, shorten, unit
from stylejax.precision import FLOAT32
from stylejax.training.task import Params, Reads, TermFn

_SCALE = 20
_RESTYLED = 0.3
# For so many turns, a batch has one pair of voices and one garbled text.
_TURNS_PER_EXTRA = 4
_SAMPLED_BATCHES = 16

# A GPU's default is TF32, which keeps about three digits of a cosine.
_dot = functools.partial(jnp.dot, precision=FLOAT32)

log = logging.getLogger(__name__)


class Forward(NamedTuple):
    """The turns are consecutive, and each reads `depth` of those before it as its context.

    `plain` and `styled` are replies that say the same in two voices.
    """

    turns: Turn
    conversation: Int[Array, " turns"]
    depth: Int[Array, " turns"]
    plain: Float[Array, "extras width"]
    styled: Float[Array, "extras width"]
    fluency: Float[Array, " texts"]
    fluent: Bool[Array, " texts"]


def ranking(forward: Forward, key: PRNGKeyArray) -> Scalar:
    """Cross-entropy of each context's choice among replies, and each reply's among contexts.

    The rivals include the same conversation's other turns, which are on its topic.
    """
    turns, conversation = forward.turns, forward.conversation
    places = jnp.arange(len(conversation))
    back = places[:, None] - places
    earlier = (conversation[:, None] == conversation) & (back > 0) & (back <= TURNS)
    read = earlier & (back <= forward.depth[:, None])
    contexts = sum(_dot(read & (back == at + 1), turns.contexts[:, at]) for at in range(TURNS))
    answers = read.any(1)
    # A cosine cannot prefer the topic and yet refuse a copy, so echoes are left to another model.
    rivals = answers[:, None] & ~earlier
    logits = jnp.where(rivals, _dot(_SCALE * unit(contexts), turns.reply.T), -1e4)
    chosen = log_softmax(logits, 1) + log_softmax(logits, 0)
    return -jnp.where(answers, jnp.diag(chosen), 0).sum() / (2 * jnp.maximum(answers.sum(), 1))


def paraphrase(forward: Forward, key: PRNGKeyArray) -> Scalar:
    """How far apart a reply's two voices are, as a share of the distance between any two replies.

    The distance alone would fall if all of a style's replies were drawn together.
    """
    apart = 1 - (forward.plain * forward.styled).sum(-1).mean()
    return 2.5 * apart / (1.001 - _mean_cosine(forward.plain))


def neutrality(forward: Forward, key: PRNGKeyArray) -> Scalar:
    """An unbiased estimate of the squared distance between the mean styled reply and the mean turn.

    At 0, no context prefers the one voice to the other.
    """
    styled, usual = forward.styled, forward.turns.reply
    between = _dot(styled.mean(0), usual.mean(0))
    return 5 * (_mean_cosine(styled) + _mean_cosine(usual) - 2 * between)


def fluency(forward: Forward, key: PRNGKeyArray) -> Scalar:
    return 2 * optax.sigmoid_binary_cross_entropy(forward.fluency, forward.fluent).mean()


def _mean_cosine(vectors: Float[Array, "rows width"]) -> Scalar:
    """Between different rows, which have length 1."""
    count = len(vectors)
    return ((vectors.sum(0) ** 2).sum() - count) / (count * (count - 1))


class Ranking(FineTuning):
    """`voices` are pairs that say the same. An empty source is made from its target."""

    def __init__(
        self,
        encoder: Encoder,
        config: JudgeConfig,
        conversations: Sequence[Context],
        voices: Sequence[Transfer],
    ) -> None:
        options, turns = config.options, [turn for each in conversations for turn in each]
        size = min(options.batch_size, len(turns))
        steps = options.epochs * max(1, min(len(turns), options.examples) // size)
        self._size, self._extras = size, max(2, size // _TURNS_PER_EXTRA)
        # The trainer keeps a row for each example, so every text must count as one.
        super().__init__(encoder, config, steps, size + 3 * self._extras)
        self._conversations, self._count = conversations, len(turns)
        self._voices = voices or [Transfer("", turn) for turn in turns]
        styled = [pair.target for pair in self._voices]
        self.restyle = Restyler(turns, styled)
        self._garble_turn, self._garble_styled = Garbler(turns), Garbler(styled)
        self._epoch = functools.lru_cache(2)(self._shuffled)
        sampled = (self._rows(index)[0] for index in range(_SAMPLED_BATCHES))
        self.capacity = int(1.05 * np.mean([sum(map(len, rows)) for rows in sampled]))
        log.info("Fine-tuning %s on %d turns, in %d steps.", config.pretrained, len(turns), steps)

    @classmethod
    def terms(cls, config: Config) -> Mapping[str, TermFn]:
        return {term.__name__: term for term in (ranking, paraphrase, neutrality, fluency)}

    def batch(self, index: int) -> Any:
        rows, *others = self._rows(index)
        length = self.encoder.length
        while sum(min(len(row), length) for row in rows) > self.capacity:
            length -= 1
        return pad([shorten(row, length) for row in rows], self.encoder.length), *others

    def forward(
        self, params: Params, batch: Any, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        texts, conversation, depth = batch
        outputs = self.outputs(params, texts)
        edges = len(depth) + self._extras * np.arange(3)
        turns, plain, styled, _ = map(Turn.of, jnp.split(outputs, edges))
        fluent = jnp.arange(len(outputs)) < edges[-1]
        return Forward(
            turns, conversation, depth, plain.reply, styled.reply, Turn.of(outputs).fluency, fluent
        )

    def _rows(self, index: int) -> tuple[list[list[int]], np.ndarray, np.ndarray]:
        """The tokens of the turns, then of the plain, styled and garbled texts."""
        seed, size, extras = self.config.seed, self._size, self._extras
        random = Random(f"{seed} {index}")
        epoch, start = divmod(index, self._count // size)
        conversation, turns = zip(*self._epoch(epoch)[start * size :][:size], strict=True)
        voices = [self._voices[at] for at in draw(seed, "voices", len(self._voices), extras, index)]
        plain = [source or self.restyle(target, random) for source, target in voices]
        styled = [target for _, target in voices]
        garbled = [self._garble_styled(text, random) for text in styled[: extras // 4]]
        spoilt = [self._garble_turn(it, random) for it in random.choices(turns, k=extras)]

        def vary(texts: Sequence[str]) -> list[str]:
            return [self.restyle(it, random) if random.random() < _RESTYLED else it for it in texts]

        texts = [*vary(turns), *plain, *styled, *garbled, *vary(spoilt[len(garbled) :])]
        rows = [shorten(row, self.encoder.length) for row in self.encoder.tokenise(texts)]
        # A test's contexts may have any number of turns.
        depth = random.choices(range(1, TURNS + 1), range(1, TURNS + 1), k=size)
        return rows, np.array(conversation, np.int32), np.array(depth, np.int32)

    def _shuffled(self, epoch: int) -> list[tuple[int, str]]:
        count = len(self._conversations)
        order = draw(self.config.seed, "conversations", count, count, epoch)
        return [(at, turn) for at in order for turn in self._conversations[at]]
