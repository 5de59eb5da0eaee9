"""Random keys that depend on a name or an example's index, never on the order of use."""

import zlib

import jax
from jaxtyping import Array, Int, PRNGKeyArray


def stable_hash(name: str) -> int:
    """A 32-bit hash that, unlike `hash`, is the same in every process."""
    return zlib.crc32(name.encode())


def named_key(key: PRNGKeyArray, name: str) -> PRNGKeyArray:
    return jax.random.fold_in(key, stable_hash(name))


def example_keys(key: PRNGKeyArray, name: str, index: Int[Array, " batch"]) -> PRNGKeyArray:
    """One key per example, so that its noise does not depend on how the batch is laid out."""
    return jax.vmap(jax.random.fold_in, (None, 0))(named_key(key, name), index)
