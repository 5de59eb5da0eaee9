"""MPDL's six mappings, and batches with room for the ones that are in use."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from stylejax.data.batches import Sentences, draw
from stylejax.data.capacities import Capacities
from stylejax.data.sources import Corpora
from stylejax.data.subwords import Subwords
from stylejax.methods.mpdl.config import MpdlConfig
from stylejax.models.mapper import CONTEXT, PLAIN, STYLED, Room
from stylejax.training.task import Reads

FORWARD, BACKWARD = NETWORKS = "forward", "backward"


class Pass(NamedTuple):
    """A mapping that is trained. It names fields of `Rows`, or a rollout after its own pass."""

    network: str
    source: str
    target: str


PASSES = {
    "response_from_context": Pass(FORWARD, "context", "response"),
    "context_from_response": Pass(BACKWARD, "response", "context"),
    "styled_from_plain": Pass(FORWARD, "plain", "styled"),
    "plain_from_styled": Pass(BACKWARD, "styled", "plain"),
    "dual_style": Pass(FORWARD, "dual_style", "stylistic"),
    "dual_context": Pass(BACKWARD, "dual_context", "context"),
}

DOMAIN_OF = {
    "context": CONTEXT,
    "response": PLAIN,
    "plain": PLAIN,
    "styled": STYLED,
    "stylistic": STYLED,
    "dual_style": CONTEXT,
    "dual_context": STYLED,
}


class Rows(NamedTuple):
    """A dialogue pair, a style sentence and, if there are any, a transfer pair per example."""

    context: Sentences
    response: Sentences
    stylistic: Sentences
    plain: Sentences | None = None
    styled: Sentences | None = None

    def passes(self, network: str, reads: Reads) -> dict[str, Pass]:
        return {
            name: each
            for name, each in PASSES.items()
            if name in reads and each.network == network and getattr(self, each.target) is not None
        }


class Batch(NamedTuple):
    rows: Rows
    example_index: Int[np.ndarray, " batch"]
    rooms: dict[str, Room]


class MpdlFeed:
    def __init__(self, config: MpdlConfig, words: Subwords, corpora: Corpora, split: str) -> None:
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
        self._seed, self._size, self._length = config.seed, config.train.batch_size, length
        self._capacities: dict[Reads, Capacities] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        if reads not in self._capacities:
            self._capacities[reads] = Capacities(
                lambda early: self._count(self._rows(early), reads)
            )
        rows = self._rows(step)
        sizes = self._capacities[reads].hold(self._count(rows, reads))
        rooms = {FORWARD: Room(*sizes[:2]), BACKWARD: Room(*sizes[2:])}
        return Batch(rows, np.arange(self._size), rooms)

    def _rows(self, step: int) -> Rows:
        taken = []
        for stream, fields in self._streams.items():
            drawn = draw(self._seed, stream, len(fields[0].lengths), self._size, step)
            taken += [field.take(drawn) for field in fields]
        return Rows(*taken)

    def _count(self, rows: Rows, reads: Reads) -> list[int]:
        """Each network's source and target tokens. A rollout may be as long as is allowed."""

        def tokens(name: str) -> int:
            known = getattr(rows, name, None)
            return self._size * self._length if known is None else int(known.lengths.sum())

        return [
            sum(tokens(getattr(each, side)) for each in rows.passes(network, reads).values())
            for network in NETWORKS
            for side in ("source", "target")
        ]
