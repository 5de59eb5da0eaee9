"""Random keys that depend on a name or an example's index, never on the order of use."""

import zlib
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Int, PRNGKeyArray


def stable_hash(name: str) -> int:
    """A 32-bit hash that, unlike `hash`, is the same in every process."""
    return zlib.crc32(name.encode())


def is_key(array: jax.Array | jax.ShapeDtypeStruct) -> bool:
    return jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key)


def named_key(key: PRNGKeyArray, name: str) -> PRNGKeyArray:
    return jax.random.fold_in(key, stable_hash(name))


def example_keys(
    key: PRNGKeyArray, names: Sequence[str], index: Int[Any, " batch"]
) -> dict[str, PRNGKeyArray]:
    """For each name, a key per example, so that noise does not depend on the batch's layout."""
    # All at once: each separate hash is a loop of its own to compile.
    fold = jax.vmap(jax.random.fold_in, (None, 0))
    named = fold(key, np.array([stable_hash(name) for name in names], np.uint32))
    return dict(zip(names, jax.vmap(fold, (0, None))(named, index), strict=True))
