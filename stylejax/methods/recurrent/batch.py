"""The recurrent methods' batches: rows drawn at random, and how to pack them for each network."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from stylejax.data.batches import Sentences, draw
from stylejax.data.capacities import Capacities
from stylejax.data.packing import Packing, pack, widen
from stylejax.data.sources import Corpora
from stylejax.data.vocabulary import Vocabulary
from stylejax.methods.recurrent.config import RecurrentConfig
from stylejax.training.task import Reads

# For each packing, the fields of `Rows` that go into it, in order.
Plan = dict[str, list[str]]


class Rows(NamedTuple):
    context: Sentences
    response: Sentences
    stylistic: Sentences


class Batch(NamedTuple):
    rows: Rows
    example_index: Int[np.ndarray, " batch"]
    packings: dict[str, Packing]


class RecurrentFeed:
    """Rows are never grouped by length, which would put length into the batch-mean style."""

    def __init__(
        self,
        config: RecurrentConfig,
        words: Vocabulary,
        corpora: Corpora,
        split: str,
        plan: Callable[[Reads], Plan],
    ) -> None:
        model = config.model
        contexts = (record.context for record in corpora["dialogue"][split])
        self._all = Rows(
            words.encode_contexts(contexts, model.context_turns, model.context_length),
            words.encode_sentences(corpora.responses(split), model.response_length),
            words.encode_sentences(corpora.stylistic(split), model.response_length),
        )
        self._seed, self._size, self._plan = config.seed, config.train.batch_size, plan
        self._capacities: dict[Reads, Capacities] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        plan = self._plan(reads)
        if reads not in self._capacities:
            capacities = Capacities(lambda early: _lanes(_pack(self._rows(early), plan)))
            self._capacities[reads] = capacities
        rows = self._rows(step)
        packings = _pack(rows, plan)
        widened = map(widen, packings, self._capacities[reads].hold(_lanes(packings)))
        return Batch(rows, np.arange(self._size), dict(zip(plan, widened, strict=True)))

    def _rows(self, step: int) -> Rows:
        context, response, stylistic = self._all
        pairs = draw(self._seed, "dialogue", len(context.lengths), self._size, step)
        sentences = draw(self._seed, "style", len(stylistic.lengths), self._size, step)
        return Rows(context.take(pairs), response.take(pairs), stylistic.take(sentences))


def _lanes(packings: list[Packing]) -> list[int]:
    return [packing.row.shape[1] for packing in packings]


def _pack(rows: Rows, plan: Plan) -> list[Packing]:
    def together(fields: list[str]) -> Packing:
        lengths = np.array([getattr(rows, field).lengths for field in fields], np.int32).ravel()
        widest = rows.context if "context" in fields else rows.response
        return pack(lengths, time=widest.tokens.shape[1])

    return [together(fields) for fields in plan.values()]
