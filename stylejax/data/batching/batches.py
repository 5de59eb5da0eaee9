"""Token arrays, and which of their rows make up each step's batch."""

import functools
import operator
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, UInt32

from stylejax.keys import stable_hash


class Sentences(NamedTuple):
    """Rows of tokens. Only `lengths` says where padding starts: no token id is kept for it."""

    tokens: Int[Any, "rows width"]
    lengths: Int[Any, " rows"]

    def take(self, rows: Any) -> "Sentences":
        return Sentences(self.tokens[rows], self.lengths[rows])

    def real(self) -> Bool[Array, "rows width"]:
        return jnp.arange(self.tokens.shape[1]) < self.lengths[:, None]

    def unpadded(self) -> list[list[int]]:
        return [row[:length].tolist() for row, length in zip(*self, strict=True)]


class HostShard(NamedTuple):
    """How many equal parts a batch is cut into, and which of them this host feeds."""

    parts: int = 1
    mine: range = range(1)

    def examples(self, batch_size: int) -> int:
        """In each part."""
        return -(-batch_size // self.parts)

    def cut(self, values: np.ndarray) -> np.ndarray:
        """Every part's examples. Copies of the last fill any spare places, and are dropped."""
        values = np.concatenate([values, values[[-1] * (-len(values) % self.parts)]])
        return values.reshape(self.parts, -1, *values.shape[1:])

    def own(self, values: np.ndarray) -> np.ndarray:
        return self.cut(values)[self.mine]


def pad(rows: Sequence[Sequence[int]], width: int) -> Sentences:
    tokens = np.zeros((len(rows), width), np.int32)
    for padded, row in zip(tokens, rows, strict=True):
        if len(row) > width:
            raise ValueError(f"a row of {len(row)} tokens does not fit a width of {width}.")
        padded[: len(row)] = row
    return Sentences(tokens, np.array([len(row) for row in rows], np.int32))


def concatenate(groups: Sequence[Sentences]) -> Sentences:
    return Sentences(*(jnp.concatenate(parts) for parts in zip(*groups, strict=True)))


def row_hashes(sentences: Sentences) -> UInt32[np.ndarray, " rows"]:
    """Noise that is keyed by what a row says does not depend on the rows around it."""
    return np.array([zlib.crc32(row) for row in sentences.tokens], np.uint32)


def draw(
    seed: int, stream: str, size: int, batch_size: int, step: int
) -> Int[np.ndarray, " batch"]:
    """The rows of batch `step`, from epochs shuffled afresh. There is no iterator to save."""
    places = (divmod(at, size) for at in range(step * batch_size, (step + 1) * batch_size))
    return np.array([_shuffled(seed, stream, size, epoch)[place] for epoch, place in places])


def draw_rows(
    streams: Mapping[str, Mapping[str, Sentences]], seed: int, batch_size: int, step: int
) -> dict[str, Sentences]:
    """Every field's rows in the whole of batch `step`. A stream's fields are drawn together."""
    return {
        name: field.take(draw(seed, stream, len(field.lengths), batch_size, step))
        for stream, fields in streams.items()
        for name, field in fields.items()
    }


def map_chunks(
    fn: Callable[..., Any], size: int, lengths: Int[np.ndarray, " rows"], *arrays: Any
) -> Any:
    """Apply a row-wise `fn` to pytrees of arrays, in chunks of three sizes at most.

    Rows of like `lengths` go together. The last chunk is filled up with copies of the shortest.
    """
    order, results = np.argsort(-lengths, kind="stable"), []
    for rows in np.split(order, range(size, len(order), size)):
        full = min(each for each in (size, size // 4, 1) if each >= len(rows))
        rows = np.pad(rows, (0, full - len(rows)), mode="edge")
        results.append(fn(*jax.tree.map(operator.itemgetter(rows), arrays)))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[np.argsort(order)], *results)


@functools.lru_cache(maxsize=16)
def _shuffled(seed: int, stream: str, size: int, epoch: int) -> Int[np.ndarray, " size"]:
    return np.random.default_rng([seed, stable_hash(stream), epoch]).permutation(size)
