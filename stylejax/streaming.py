"""Decoding a few rows on a CPU, where a step's time goes on reading the weights.

For every product, XLA first copies the right operand into another layout. With the weights on the
left, it copies only the rows, and a step takes about half as long.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

# The kernels fill 16 columns at a time. Past twice that, the copy no longer matters.
_TILE, _MOST_ROWS = 16, 32

_streaming = jax.make_user_context(False)


def streamed(step: Callable[..., Any], params: Any, rows: int) -> Callable[..., Any]:
    """`step`, given its `params`. Their kernels are transposed here, once for all its calls."""
    if rows == 1 or jax.default_backend() != "cpu":
        return jax.tree_util.Partial(step, params)
    flipped = _flip(params, jax.lax.optimization_barrier)

    def call(*arguments: Any) -> Any:
        # XLA cancels this transposition against the one in the product.
        with _streaming(True):
            return step(_flip(flipped, lambda kernel: kernel), *arguments)

    return call


def is_streaming(rows: int) -> bool:
    return _streaming.value and rows <= _MOST_ROWS


def weights_first(
    multiply: Callable[[Array, Array], Array],
    weights: Float[Array, "outputs inputs"],
    rows: Float[Array, "rows inputs"],
) -> Float[Array, "rows outputs"]:
    # Without the barriers, XLA would swap the operands back.
    keep = jax.lax.optimization_barrier
    columns = jnp.pad(rows, ((0, -len(rows) % _TILE), (0, 0))).T
    return keep(multiply(weights, keep(columns))).T[: len(rows)]


def _flip(params: Any, finish: Callable[[Array], Array]) -> Any:
    return jax.tree.map_with_path(
        lambda path, leaf: finish(leaf.T) if path[-1].key == "kernel" else leaf, params
    )
