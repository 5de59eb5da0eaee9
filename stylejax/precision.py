"""Matrix products in the precision that is in force. Everything around them stays float32."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from stylejax.streaming import is_streaming, weights_first

# `with precision("bfloat16"):` applies to whatever is traced inside it.
precision = jax.make_user_context("float32")


def product(spec: str, a: Array, b: Array) -> Array:
    """`jnp.einsum`, for a `spec` in which each index stands in two or three places."""
    return jnp.einsum(spec, a, b) if precision.value == "float32" else _rounded(spec, a, b)


def matmul(inputs: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    """`inputs @ kernel`. It can be a Flax `Dense`'s `dot_general`."""
    flat = inputs.reshape(-1, len(kernel))
    flat = scores(flat, kernel.T) if is_streaming(len(flat)) else product("ri,io->ro", flat, kernel)
    return flat.reshape(*inputs.shape[:-1], kernel.shape[1])


def scores(rows: Array, table: Array) -> Array:
    """`rows @ table.T`."""
    if is_streaming(len(rows)):
        return weights_first(functools.partial(product, "oi,ir->or"), table, rows)
    return product("ri,oi->ro", rows, table)


def _multiply(spec: str, a: Array, b: Array) -> Array:
    # GPT-2's logits are about -100, where bfloat16 has steps of 0.5. So sums are not rounded.
    a, b = a.astype(jnp.bfloat16), b.astype(jnp.bfloat16)
    return jnp.einsum(spec, a, b, preferred_element_type=jnp.float32)


# JAX's own gradient would multiply in float32, since that is what the result is.
@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _rounded(spec: str, a: Array, b: Array) -> Array:
    return _multiply(spec, a, b)


def _forward(spec: str, a: Array, b: Array) -> tuple[Array, tuple[Array, Array]]:
    a, b = a.astype(jnp.bfloat16), b.astype(jnp.bfloat16)
    return _multiply(spec, a, b), (a, b)


def _backward(spec: str, kept: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
    left, right, result = spec.replace("->", ",").split(",")
    return (
        _multiply(f"{result},{right}->{left}", slope, kept[1]),
        _multiply(f"{left},{result}->{right}", kept[0], slope),
    )


_rounded.defvjp(_forward, _backward)
