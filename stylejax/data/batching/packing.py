"""Laying a batch's sentences end to end in a few lanes, so that little padding is computed.

A recurrent layer runs along the lanes and starts afresh wherever a sentence does. Packing never
changes which sentences are in a batch, nor any sentence's result.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Int

from stylejax.data.batching.batches import Sentences


class Packing(NamedTuple):
    """The row and position of the token in each slot; an empty slot has position -1."""

    row: Int[Any, "time lanes"]
    position: Int[Any, "time lanes"]
    last_slot: Int[Any, " rows"]


def pack(lengths: Int[np.ndarray, " rows"], time: int) -> Packing:
    """First-fit decreasing, into as few lanes of `time` slots as that takes."""
    row = np.zeros((time, len(lengths)), np.int32)
    position = np.full_like(row, -1)
    last_slot = np.zeros(len(lengths), np.int32)
    used = np.zeros(len(lengths), np.int32)
    for at in np.argsort(-lengths, kind="stable"):
        lane = np.argmax(used <= time - lengths[at])
        slots = slice(used[lane], used[lane] + lengths[at])
        row[slots, lane], position[slots, lane] = at, range(lengths[at])
        used[lane] = slots.stop
        last_slot[at] = lane * time + slots.stop - 1
    lanes = np.count_nonzero(used)
    return Packing(row[:, :lanes], position[:, :lanes], last_slot)


def lane_per_row(sentences: Sentences) -> Packing:
    """The plain padded layout, which can be made inside `jax.jit`."""
    rows, time = sentences.tokens.shape
    position, row = jnp.indices((time, rows))
    position = jnp.where(position < sentences.lengths, position, -1)
    return Packing(row, position, jnp.arange(rows) * time + sentences.lengths - 1)


def widen(packing: Packing, lanes: int) -> Packing:
    extra = ((0, 0), (0, lanes - packing.row.shape[1]))
    return packing._replace(
        row=np.pad(packing.row, extra), position=np.pad(packing.position, extra, constant_values=-1)
    )
