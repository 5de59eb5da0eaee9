"""The recurrent methods' batches: rows drawn at random, and how to pack them for each network."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from stylejax.config.schema import Config
from stylejax.data.batching.batches import HostShard, draw_rows
from stylejax.data.batching.buckets import Buckets
from stylejax.data.batching.packing import Packing, pack, widen
from stylejax.methods.base import Batch, Streams, named_tuple
from stylejax.training.task import Reads

# This lists, for each packing, the fields of the rows that go into it, in order.
Plan = dict[str, list[str]]


class RecurrentLoader:
    """Gives each step's batch, whose `layout` has a `Packing` for each name in the plan.

    Rows are never grouped by length, which would put length into the batch-mean style.
    """

    def __init__(
        self, config: Config, streams: Streams, plan: Callable[[Reads], Plan], shard: HostShard
    ) -> None:
        self._seed, self._size, self._plan = config.seed, config.train.batch_size, plan
        self._streams, self._shard = streams, shard
        self._buckets: dict[Reads, Buckets] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        plan, rows = self._plan(reads), self._draw(self._seed, step)
        if reads not in self._buckets:
            # One seed's batches set the buckets, so that all seeds share their compiled steps.
            self._buckets[reads] = Buckets(lambda n: _lanes(self._pack(self._draw(0, n), plan)))
        parts = self._pack(rows, plan)
        lanes = self._buckets[reads].hold(_lanes(parts))
        widened = [list(map(widen, parts[part], lanes)) for part in self._shard.mine]
        packings = jax.tree.map(lambda *leaves: np.stack(leaves), *widened)
        own, index = jax.tree.map(self._shard.own, (rows, np.arange(self._size)))
        return Batch(own, index, dict(zip(plan, packings, strict=True)))

    def _draw(self, seed: int, step: int) -> Any:
        return named_tuple("Rows", draw_rows(self._streams, seed, self._size, step))

    def _pack(self, rows: Any, plan: Plan) -> list[list[Packing]]:
        """Packs every part, even other hosts', since all must have one shape."""

        def together(fields: list[str], part: int) -> Packing:
            widest = rows.context if "context" in fields else rows.response
            lengths = [self._shard.cut(getattr(rows, field).lengths)[part] for field in fields]
            return pack(np.array(lengths, np.int32).ravel(), time=widest.tokens.shape[1])

        parts = range(self._shard.parts)
        return [[together(fields, part) for fields in plan.values()] for part in parts]


def _lanes(parts: list[list[Packing]]) -> list[int]:
    return np.max([[packing.row.shape[1] for packing in part] for part in parts], axis=0).tolist()
