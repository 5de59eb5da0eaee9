"""Matrix products in the precision that is in force. Everything around them stays float32."""

import functools
import math
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

# `with precision("bfloat16"):` applies to whatever is traced inside it.
precision = jax.make_user_context("float32")

# JAX's default multiplies float32 as TF32 on GPUs, and as bfloat16 on TPUs.
FLOAT32 = jax.lax.Precision.HIGHEST

Count = Int[Array, ""] | None

# The shares of its rows that a product is compiled for, unless it has few rows or small weights.
_SHARES, _FEW_ROWS, _SMALL = (0.25, 0.4, 0.55, 0.7, 0.85, 1), 256, 2**16


def product(spec: str, a: Array, b: Array, count: Count = None) -> Array:
    """`jnp.einsum`, for a `spec` in which each index stands in two or three places.

    `count` says that along the leading index `t`, only so many rows matter. A CPU then skips most
    of the others. An accelerator would lose more by waiting to learn the count.
    """
    if not skips_rows(len(a), b):
        count = None
    # Only a CPU's attention is batched. XLA cannot run all of it in bfloat16, and gains nothing.
    dtype = "float32" if b.ndim > 2 else precision.value
    if count is None and dtype == "float32":
        return _multiply(spec, dtype, a, b, None)
    return _product(spec, dtype, a, b.astype(jnp.float32), count)


def skips_rows(rows: int, weights: Array) -> bool:
    """Whether such a `product` would make use of a count."""
    return jax.default_backend() == "cpu" and rows > _FEW_ROWS and weights.size >= _SMALL


def from_the_left(
    kernel: Float[Array, "outputs inputs"], rows: Float[Array, "rows inputs"]
) -> Float[Array, "rows outputs"]:
    """On a CPU, XLA copies a product's right operand, which for a few rows is most of the work."""
    # Without the barriers, it would swap the operands back.
    keep = jax.lax.optimization_barrier
    return keep(product("oi,ir->or", kernel, keep(rows.T))).T


def matmul(inputs: Array, kernel: Array, *_: object, **__: object) -> Array:
    """`inputs @ kernel`. It can be a Flax `Dense`'s `dot_general`."""
    flat = product("ri,io->ro", inputs.reshape(-1, len(kernel)), kernel)
    return flat.reshape(*inputs.shape[:-1], kernel.shape[1])


def as_frozen(path: str, weights: np.ndarray, dtype: str) -> np.ndarray:
    """Frozen matrices are held as they are multiplied, but for a CPU, which is slower so."""
    matrix = path.endswith(("kernel", "words", "head"))
    return (
        weights.astype(dtype, copy=False) if matrix and jax.default_backend() != "cpu" else weights
    )


def _rounded(operand: Array, dtype: str) -> Array:
    """A CPU with no bfloat16 of its own multiplies the same values faster as float32."""
    if dtype == "float32" or jax.default_backend() != "cpu" or _cpu_has_bfloat16():
        return operand.astype(dtype)
    return jax.lax.reduce_precision(operand.astype(jnp.float32), exponent_bits=8, mantissa_bits=7)


@functools.cache
def _cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "bf16" in flags.read_text()


def _multiply(spec: str, dtype: str, a: Array, b: Array, count: Count) -> Array:
    if count is None:
        a, b = _rounded(a, dtype), _rounded(b, dtype)
        passes = FLOAT32 if a.dtype == jnp.float32 else "default"
        # GPT-2's logits are about -100, where bfloat16 has steps of 0.5. So sums are not rounded.
        return jnp.einsum(spec, a, b, precision=passes, preferred_element_type=jnp.float32)
    _, right, result = _indices(spec)

    def first(rows: int) -> Array:
        found = _multiply(spec, dtype, a[:rows], b[:rows] if right[0] == "t" else b, None)
        return jnp.pad(found, ((0, len(a) - rows), (0, 0))) if result[0] == "t" else found

    sizes = [math.ceil(share * len(a)) for share in _SHARES]
    branches = [functools.partial(first, size) for size in sizes]
    return jax.lax.switch((count > jnp.array(sizes[:-1])).sum(), branches)


# JAX's own gradient would multiply in float32, and would keep arrays for every branch.
_product = jax.custom_vjp(_multiply, nondiff_argnums=(0, 1))


def _forward(
    spec: str, dtype: str, a: Array, b: Array, count: Count
) -> tuple[Array, tuple[Array, Array, Count]]:
    return _multiply(spec, dtype, a, b, count), (a.astype(dtype), b.astype(dtype), count)


def _backward(
    spec: str, dtype: str, kept: tuple[Array, Array, Count], slope: Array
) -> tuple[Array, Array, None]:
    (left, right, result), (a, b, count) = _indices(spec), kept
    return (
        _multiply(f"{result},{right}->{left}", dtype, slope, b, count),
        _multiply(f"{left},{result}->{right}", dtype, a, slope, count),
        None,
    )


def _indices(spec: str) -> list[str]:
    return spec.replace("->", ",").split(",")


_product.defvjp(_forward, _backward)
