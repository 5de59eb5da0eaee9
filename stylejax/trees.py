"""Parameters are nested dictionaries of arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numpy as np

# Its depth differs by key, which no recursive type lets mypy index.
Tree: TypeAlias = dict[str, Any]

# Reads an array of weights, which `np.asarray` takes, and moves it to wherever it is wanted.
Place = Callable[[Any], Any]


def on_first_device(array: Any) -> jax.Array:
    return jax.device_put(np.asarray(array))


def count(tree: Tree) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(tree))


def by_path(tree: object) -> Tree:
    """Returns the leaves in order, under names such as "dense/kernel". A lone one is "value"."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="/") or "value": leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def same_shapes(one: object, other: object) -> bool:
    return jax.tree.map(_shape, one) == jax.tree.map(_shape, other)


def _shape(leaf: jax.ShapeDtypeStruct) -> tuple[int, ...]:
    return tuple(leaf.shape)
