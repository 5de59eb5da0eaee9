"""Decoding on a CPU, where a step's time goes on reading the weights.

A scan copies each layer's kernels out of their stack, and XLA copies every product's right operand
again. So each layer's are arrays of their own, and a switch chooses among them. Each branch is a
single call of a library, which takes little time to compile.
"""

import functools
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float

from stylejax.precision import from_the_left, product
from stylejax.trees import Tree

_VIEWS = "views"
# With more rows than this, views save too little to be worth compiling.
_FEW_ROWS = 4
# With more than this, transposing the logits costs more than copying the head.
_MANY_ROWS = 32

Inputs = Float[Array, "rows inputs"]
Outputs = Float[Array, "rows outputs"]


class Copies(NamedTuple):
    """Multiplied from the left, they are only read."""

    layers: list[Float[Array, "outputs inputs"]]

    def multiply(self, layer: Array | int, rows: Inputs) -> Outputs:
        branches = [functools.partial(product, "oi,ir->or", it) for it in self.layers]
        return jax.lax.switch(layer, branches, rows.T).T


class Views(NamedTuple):
    """They share their stack's memory, and so its layout."""

    layers: list[Float[Array, "inputs outputs"]]

    def multiply(self, layer: Array | int, rows: Inputs) -> Outputs:
        branches = [functools.partial(product, "ri,io->ro", b=it) for it in self.layers]
        return jax.lax.switch(layer, branches, rows)


# By dense layer.
Kernels = dict[str, Copies | Views]


def copies(backbone: Tree) -> Kernels:
    # Without the barrier, XLA would undo the layout.
    keep = jax.lax.optimization_barrier
    return {name: Copies([keep(it.T) for it in stack]) for name, stack in _stacks(backbone).items()}


def with_views(backbone: Tree) -> Tree:
    """For frozen weights, which are held only once. It cannot be jitted."""
    if jax.default_backend() != "cpu" or len((placed := backbone["words"].sharding).device_set) > 1:
        return backbone
    stacks = {name: list(np.asarray(it)) for name, it in _stacks(backbone).items()}
    return backbone | {_VIEWS: {at: Views(jax.device_put(it, placed)) for at, it in stacks.items()}}


def views(backbone: Tree, rows: int) -> Kernels:
    """Any that `with_views` gave it, for decoding so many rows."""
    return backbone.get(_VIEWS, {}) if rows <= _FEW_ROWS else {}


def step_logits(head: Float[Array, "outputs inputs"], rows: Inputs) -> Outputs:
    if jax.default_backend() == "cpu" and len(rows) <= _MANY_ROWS:
        return from_the_left(head, rows)
    return product("ri,oi->ro", rows, head)


def _stacks(backbone: Tree) -> dict[str, Float[Array, "layers inputs outputs"]]:
    return {name: it["kernel"] for name, it in backbone["blocks"].items() if "kernel" in it}
