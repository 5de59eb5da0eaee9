"""A relevance judge's training: each context must pick its reply from all the turns of a batch."""

import functools
from collections.abc import Sequence
from random import Random

import jax.numpy as jnp
import numpy as np
import optax
from jax.nn import log_softmax
from jaxtyping import Array, Float, Int, Scalar

from stylejax.config.judge import JudgeConfig
from stylejax.data.batching.batches import Sentences, draw, pad
from stylejax.data.records import Context, Transfer
from stylejax.evaluation.judges.perturb import Garbler, Restyler
from stylejax.evaluation.judges.turns import TURNS, Turn, TurnReader, unit
from stylejax.precision import FLOAT32

# Cosines are multiplied by this to make logits.
_SCALE = 20
# This share of a batch's turns is restyled.
_RESTYLED = 0.3
# For so many turns, a batch has one pair of voices and one garbled text.
_TURNS_PER_EXTRA = 4
# A batch's usual number of tokens is measured on so many.
_SAMPLED_BATCHES = 16

# A GPU's default is TF32, which keeps about three digits of a cosine.
_dot = functools.partial(jnp.dot, precision=FLOAT32)

PerTurn = Int[Array, " turns"]
Replies = Float[Array, "replies width"]


def loss(outputs: Float[Array, "texts all"], conversation: PerTurn, depth: PerTurn) -> Scalar:
    """Returns the sum of the four terms that docs/judges.md describes.

    The texts are consecutive turns, followed by equally many plain, styled and garbled ones.
    """
    edges = np.linspace(len(depth), len(outputs), 4, dtype=int)[:3]
    turns, plain, styled, _ = map(Turn.of, jnp.split(outputs, edges))
    fluent = jnp.arange(len(outputs)) < edges[-1]
    fluency = 2 * optax.sigmoid_binary_cross_entropy(Turn.of(outputs).fluency, fluent).mean()
    voice = neutrality(styled.reply, turns.reply) + paraphrase(plain.reply, styled.reply)
    return fluency + voice + ranking(turns, conversation, depth)


def ranking(turns: Turn, conversation: PerTurn, depth: PerTurn) -> Scalar:
    """Returns the cross-entropy of each context's choice among replies, and of the reverse.

    A turn's context is the `depth` turns before it in its `conversation`. The wrong replies include
    that conversation's other turns, which are on its topic.
    """
    places = jnp.arange(len(conversation))
    back = places[:, None] - places
    earlier = (conversation[:, None] == conversation) & (back > 0) & (back <= TURNS)
    read = earlier & (back <= depth[:, None])
    contexts = sum(_dot(read & (back == at + 1), turns.contexts[:, at]) for at in range(TURNS))
    answers = read.any(1)
    # A cosine cannot prefer the topic and yet refuse a copy, so echoes are left to another model.
    rivals = answers[:, None] & ~earlier
    logits = jnp.where(rivals, _dot(_SCALE * unit(contexts), turns.reply.T), -1e4)
    chosen = log_softmax(logits, 1) + log_softmax(logits, 0)
    return -jnp.where(answers, jnp.diag(chosen), 0).sum() / (2 * jnp.maximum(answers.sum(), 1))


def paraphrase(plain: Replies, styled: Replies) -> Scalar:
    """Returns the distance between a reply's two voices, over that between any two replies.

    The distance alone would fall if all of a style's replies were drawn together.
    """
    return 2.5 * (1 - (plain * styled).sum(-1).mean()) / (1.001 - _mean_cosine(plain))


def neutrality(styled: Replies, usual: Replies) -> Scalar:
    """Estimates, without bias, the squared distance between the two kinds of reply's means.

    At 0, no context prefers the one voice to the other.
    """
    between = _dot(styled.mean(0), usual.mean(0))
    return 5 * (_mean_cosine(styled) + _mean_cosine(usual) - 2 * between)


def _mean_cosine(vectors: Replies) -> Scalar:
    """Returns the mean cosine between different rows, which must have length 1."""
    count = len(vectors)
    return ((vectors.sum(0) ** 2).sum() - count) / (count * (count - 1))


class Batches:
    """Makes each step's batch, of at most `capacity` real tokens.

    `voices` are pairs that say the same in two voices. An empty source is made from its target.
    """

    def __init__(
        self,
        encoder: TurnReader,
        config: JudgeConfig,
        conversations: Sequence[Context],
        voices: Sequence[Transfer],
    ) -> None:
        options, turns = config.options, [turn for each in conversations for turn in each]
        self._encoder, self._seed, self._conversations = encoder, config.seed, conversations
        self._size, self._count = min(options.batch_size, len(turns)), len(turns)
        self.steps = options.epochs * max(1, min(len(turns), options.examples) // self._size)
        self._voices = voices or [Transfer("", turn) for turn in turns]
        styled = [pair.target for pair in self._voices]
        self.restyle = Restyler(turns, styled)
        self._garble_turn, self._garble_styled = Garbler(turns), Garbler(styled)
        self._epoch = functools.lru_cache(2)(self._shuffled)
        sampled = (self._rows(index)[0] for index in range(_SAMPLED_BATCHES))
        self.capacity = int(1.05 * np.mean([sum(map(len, rows)) for rows in sampled]))

    def __call__(self, index: int) -> tuple[Sentences, np.ndarray, np.ndarray]:
        """Returns a batch's texts, and each turn's conversation and depth, as `loss` takes them."""
        rows, conversation, depth = self._rows(index)
        length = width = self._encoder.length
        while sum(min(len(row), length) for row in rows) > self.capacity:
            length -= 1
        return pad([self._encoder.shorten(row, length) for row in rows], width), conversation, depth

    def _rows(self, index: int) -> tuple[list[list[int]], np.ndarray, np.ndarray]:
        seed, size, extras = self._seed, self._size, max(2, self._size // _TURNS_PER_EXTRA)
        random = Random(f"{seed} {index}")
        epoch, start = divmod(index, self._count // size)
        conversation, turns = zip(*self._epoch(epoch)[start * size :][:size], strict=True)
        voices = [self._voices[at] for at in draw(seed, "voices", len(self._voices), extras, index)]
        plain = [source or self.restyle(target, random) for source, target in voices]
        styled = [target for _, target in voices]
        garbled = [self._garble_styled(text, random) for text in styled[: extras // 4]]
        spoilt = [self._garble_turn(turn, random) for turn in random.choices(turns, k=extras)]

        def vary(text: str) -> str:
            return self.restyle(text, random) if random.random() < _RESTYLED else text

        texts = [*map(vary, turns), *plain, *styled, *garbled, *map(vary, spoilt[len(garbled) :])]
        # A test's contexts may have any number of turns.
        depth = random.choices(range(1, TURNS + 1), range(1, TURNS + 1), k=size)
        return self._encoder.tokenise(texts), np.array(conversation), np.array(depth)

    def _shuffled(self, epoch: int) -> list[tuple[int, str]]:
        """Returns an epoch's turns in order, each with the number of its conversation."""
        count = len(self._conversations)
        order = draw(self._seed, "conversations", count, count, epoch)
        return [(at, turn) for at in order for turn in self._conversations[at]]
