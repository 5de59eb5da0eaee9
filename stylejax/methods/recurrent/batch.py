"""The recurrent methods' batches: rows drawn at random, and how to pack them for each network."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from stylejax.config.schema import Config
from stylejax.data.batching.batches import HostShard, Sentences, concatenate, draw_rows
from stylejax.data.batching.buckets import Buckets
from stylejax.data.batching.packing import Packing, pack, widen
from stylejax.keys import example_keys
from stylejax.methods.base import Streams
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
    coupled: Any = None


def encode_rows(model: Any, batch: Batch, key: Array, training: bool) -> tuple[Array, Array]:
    """Returns the contexts' latents, and the responses' followed by the stylistic sentences'.

    `model` is a bound `LatentModel`.
    """
    rows, packings = batch.rows, batch.packings
    keys = example_keys(key, Rows._fields, batch.example_index) if training else {}
    sentences = concatenate([rows.response, rows.stylistic])
    dropout = jnp.concatenate([keys["response"], keys["stylistic"]]) if training else None
    contexts = model.encode_context(rows.context, packings["context"], keys.get("context"))
    return contexts, model.encode_sentence(sentences, packings["sentence"], dropout)


class RecurrentLoader:
    """Rows are never grouped by length, which would put length into the batch-mean style."""

    def __init__(
        self, config: Config, streams: Streams, plan: Callable[[Reads], Plan], shard: HostShard
    ) -> None:
        self._seed, self._size, self._plan = config.seed, config.train.batch_size, plan
        self._streams, self._shard = streams, shard
        self._buckets: dict[Reads, Buckets] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        plan, rows = self._plan(reads), self._draw(self._seed, step)
        if reads not in self._buckets:
            # By one seed's batches, so that all seeds share their compiled steps.
            self._buckets[reads] = Buckets(lambda at: _lanes(self._pack(self._draw(0, at), plan)))
        parts = self._pack(rows, plan)
        lanes = self._buckets[reads].hold(_lanes(parts))
        widened = [list(map(widen, parts[at], lanes)) for at in self._shard.mine]
        packings = jax.tree.map(lambda *leaves: np.stack(leaves), *widened)
        own, index = jax.tree.map(self._shard.own, (rows, np.arange(self._size)))
        return Batch(own, index, dict(zip(plan, packings, strict=True)))

    def _draw(self, seed: int, step: int) -> Rows:
        return Rows(**draw_rows(self._streams, seed, self._size, step))

    def _pack(self, rows: Rows, plan: Plan) -> list[list[Packing]]:
        """Other hosts' parts too, since all must have one shape."""

        def together(fields: list[str], part: int) -> Packing:
            widest = rows.context if "context" in fields else rows.response
            each = [self._shard.cut(getattr(rows, field).lengths)[part] for field in fields]
            return pack(np.array(each, np.int32).ravel(), time=widest.tokens.shape[1])

        parts = range(self._shard.parts)
        return [[together(fields, part) for fields in plan.values()] for part in parts]


def _lanes(parts: list[list[Packing]]) -> list[int]:
    return np.max([[each.row.shape[1] for each in packings] for packings in parts], axis=0).tolist()
