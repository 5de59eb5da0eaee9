"""The GPT-2 methods' batches, with room for the mappings that are in use."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from stylejax.data.batching.batches import Sentences, Share, draw, pad
from stylejax.data.batching.buckets import Capacities
from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.methods.transformer.config import Gpt2Config
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Room
from stylejax.training.task import Reads, Rollouts

FORWARD, BACKWARD = "forward", "backward"

# The fields of `Rows`, and the two kinds of rollout.
DOMAIN_OF = {
    "context": CONTEXT,
    "response": PLAIN,
    "plain": PLAIN,
    "styled": STYLED,
    "stylistic": STYLED,
    "nothing": CONTEXT,
    "imagined_context": CONTEXT,
    "imagined_styled": STYLED,
}


class Pass(NamedTuple):
    """A mapping that a network is trained on. Its source and target are keys of `DOMAIN_OF`."""

    network: str
    source: str
    target: str


Passes = Mapping[str, Pass]


class Rows(NamedTuple):
    """A dialogue pair, a style sentence and, if there are any, a transfer pair per example."""

    context: Sentences
    response: Sentences
    stylistic: Sentences
    plain: Sentences | None = None
    styled: Sentences | None = None

    @property
    def nothing(self) -> Sentences:
        """A language model's source."""
        return empty(len(self.context.lengths))

    def by_network(self, passes: Passes, reads: Reads) -> dict[str, Passes]:
        """The passes that some term reads, and that these rows have the text for."""
        grouped: dict[str, dict[str, Pass]] = {}
        for name, each in passes.items():
            if name in reads and getattr(self, each.target) is not None:
                grouped.setdefault(each.network, {})[name] = each
        return dict(grouped)


class Batch(NamedTuple):
    rows: Rows
    example_index: Int[np.ndarray, " batch"]
    rooms: dict[str, Room]
    rollouts: Rollouts


def last_hop(rollout: Sentences) -> Sentences:
    return rollout.take(np.s_[:, -1])


def empty(rows: int) -> Sentences:
    return pad([[]] * rows, 1)


class Gpt2Feed:
    def __init__(
        self,
        config: Gpt2Config,
        words: Subwords,
        corpora: Corpora,
        split: str,
        passes: Passes,
        share: Share,
    ) -> None:
        turns, length = config.model.context_turns, config.model.length
        contexts = (record.context for record in corpora["dialogue"][split])
        self._streams = {
            "dialogue": [
                words.encode_contexts(contexts, turns, length),
                words.encode_sentences(corpora.responses(split), length),
            ],
            "style": [words.encode_sentences(corpora.stylistic(split), length)],
        }
        if config.data.transfer:
            sides = zip(*corpora["transfer"][split], strict=True)
            self._streams["transfer"] = [words.encode_sentences(side, length) for side in sides]
        self._seed, self._size = config.seed, config.train.batch_size
        self._passes, self._share = passes, share
        self._capacities: dict[Reads, Capacities] = {}

    def __call__(self, step: int, reads: Reads, rollouts: Rollouts) -> Batch:
        if reads not in self._capacities:
            self._capacities[reads] = Capacities(lambda early: self._count(early, reads, {}))
        own = self._share.own
        rows = Rows(*(field.take(own(drawn)) for field, drawn in self._draw(step)))
        sizes = iter(self._capacities[reads].hold(self._count(step, reads, rollouts)))
        networks = rows.by_network(self._passes, reads)
        rooms = {network: Room(next(sizes), next(sizes)) for network in networks}
        return Batch(rows, own(np.arange(self._size)), rooms, jax.tree.map(own, rollouts))

    def _draw(self, step: int) -> list[tuple[Sentences, np.ndarray]]:
        """Each field of `Rows` in the corpus, and which of its rows are in the whole batch."""
        return [
            (field, draw(self._seed, stream, len(field.lengths), self._size, step))
            for stream, fields in self._streams.items()
            for field in fields
        ]

    def _count(self, step: int, reads: Reads, rollouts: Rollouts) -> list[int]:
        """Each network's source and target tokens, in whichever host's part has the most."""
        known = Rows(*(field.lengths[drawn] for field, drawn in self._draw(step)))
        # Until they are sampled, rollouts are expected to be as long as their domain's real text.
        expected = {"imagined_context": known.context, "imagined_styled": known.stylistic}
        lengths = known._asdict() | expected | {"nothing": np.zeros(self._size, int)}
        lengths |= {
            self._passes[name].source: last_hop(it).lengths for name, it in rollouts.items()
        }

        def most(fields: list[str]) -> int:
            total = np.sum([lengths[field] for field in fields], axis=0)
            return int(self._share.cut(total).sum(1).max())

        return [
            most([getattr(each, side) for each in passes.values()])
            for passes in known.by_network(self._passes, reads).values()
            for side in ("source", "target")
        ]
