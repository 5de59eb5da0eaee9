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


def unstack(blocks: Tree) -> Kernels:
    denses = {name: it["kernel"] for name, it in blocks.items() if "kernel" in it}
    # Without the barrier, XLA would undo the layout.
    keep = jax.lax.optimization_barrier
    return {name: [keep(kernel.T) for kernel in stack] for name, stack in denses.items()}


def multiply(
    kernels: list[Kernel], layer: Array | int, rows: Float[Array, "rows inputs"]
) -> Float[Array, "rows outputs"]:
    """Each branch is a single call of a library, which takes no time to compile."""
    branches = [functools.partial(product, "oi,ir->or", kernel) for kernel in kernels]
    return jax.lax.switch(layer, branches, rows.T).T
