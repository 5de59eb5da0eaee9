"""Decoding on a CPU, where a step's time goes on reading the weights.

A scan copies each layer's kernels out of their stack, and XLA copies every product's right operand
again. Laid out once as arrays of their own, and multiplied from the left, they are only read.
"""

import functools

import jax
from jaxtyping import Array, Float

from stylejax.precision import product
from stylejax.trees import Tree

Kernel = Float[Array, "outputs inputs"]

# By dense layer, a kernel for each of the transformer's layers.
Kernels = dict[str, list[Kernel]]

# Without it, XLA would undo the layout and swap the operands back.
_keep = jax.lax.optimization_barrier


def unstack(blocks: Tree) -> Kernels:
    denses = {name: it["kernel"] for name, it in blocks.items() if "kernel" in it}
    return {name: [_keep(kernel.T) for kernel in stack] for name, stack in denses.items()}


def from_the_left(
    kernel: Kernel, rows: Float[Array, "rows inputs"]
) -> Float[Array, "rows outputs"]:
    return _keep(product("oi,ir->or", kernel, _keep(rows.T))).T


def multiply(
    kernels: list[Kernel], layer: Array | int, rows: Float[Array, "rows inputs"]
) -> Float[Array, "rows outputs"]:
    """Each branch is a single call of a library, which takes no time to compile."""
    branches = [functools.partial(product, "oi,ir->or", kernel) for kernel in kernels]
    return jax.lax.switch(layer, branches, rows.T).T
