"""The recurrent methods' batches: rows drawn at random, and how to pack them for each network."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from stylejax.data.batching.batches import Sentences, Share, draw
from stylejax.data.batching.buckets import Capacities
from stylejax.data.batching.packing import Packing, pack, widen
from stylejax.data.lengths import fit_corpora
from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.data.tokenisers.words import Vocabulary
from stylejax.methods.recurrent.config import RecurrentConfig
from stylejax.training.task import Reads, Rollouts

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
    coupled: Any = None


class RecurrentFeed:
    """Rows are never grouped by length, which would put length into the batch-mean style."""

    def __init__(
        self,
        config: RecurrentConfig,
        words: Vocabulary,
        corpora: Corpora,
        split: str,
        plan: Callable[[Reads], Plan],
        share: Share,
    ) -> None:
        model = config.model
        corpora = fit_corpora(corpora, split, token_counter(words), model.response_length)
        contexts = (record.context for record in corpora["dialogue"][split])
        self._all = Rows(
            words.encode_contexts(contexts, model.context_turns, model.context_length),
            words.encode_sentences(corpora.responses(split), model.response_length),
            words.encode_sentences(corpora.stylistic(split), model.response_length),
        )
        self._seed, self._size, self._plan = config.seed, config.train.batch_size, plan
        self._share = share
        self._capacities: dict[Reads, Capacities] = {}

    def __call__(self, step: int, reads: Reads, rollouts: Rollouts) -> Batch:
        plan, own = self._plan(reads), self._share.own
        if reads not in self._capacities:
            self._capacities[reads] = Capacities(lambda early: _lanes(self._pack(early, plan)))
        parts = self._pack(step, plan)
        lanes = self._capacities[reads].hold(_lanes(parts))
        widened = [list(map(widen, parts[at], lanes)) for at in self._share.mine]
        packings = jax.tree.map(lambda *leaves: np.stack(leaves), *widened)
        rows = Rows(
            *(getattr(self._all, name).take(own(at)) for name, at in self._draw(step).items())
        )
        return Batch(rows, own(np.arange(self._size)), dict(zip(plan, packings, strict=True)))

    def _draw(self, step: int) -> dict[str, np.ndarray]:
        """For each field of `Rows`, which of the corpus's are in the whole batch."""
        pairs = draw(self._seed, "dialogue", len(self._all.context.lengths), self._size, step)
        sentences = draw(self._seed, "style", len(self._all.stylistic.lengths), self._size, step)
        return {"context": pairs, "response": pairs, "stylistic": sentences}

    def _pack(self, step: int, plan: Plan) -> list[list[Packing]]:
        """Other hosts' parts too, from their lengths alone, since all must have one shape."""
        lengths = {
            name: self._share.cut(getattr(self._all, name).lengths[drawn])
            for name, drawn in self._draw(step).items()
        }

        def together(fields: list[str], part: int) -> Packing:
            widest = self._all.context if "context" in fields else self._all.response
            each = np.array([lengths[field][part] for field in fields], np.int32)
            return pack(each.ravel(), time=widest.tokens.shape[1])

        parts = range(self._share.parts)
        return [[together(fields, part) for fields in plan.values()] for part in parts]


def _lanes(parts: list[list[Packing]]) -> list[int]:
    return np.max([[each.row.shape[1] for each in packings] for packings in parts], axis=0).tolist()
