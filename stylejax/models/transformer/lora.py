"""Low-rank adapters (Hu et al. 2021), as a small tree apart from the weights that they adapt.

It is the Flax collection `ADAPTER`. Under a dense layer's path it has `a` and `b`, and the layer
multiplies by `kernel + a @ b`. So scaling `b` scales the adapter, with no new compilation.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.models.transformer.architecture import DENSES, Architecture
from stylejax.precision import FLOAT32
from stylejax.trees import Tree

ADAPTER = "adapter"


def init(key: PRNGKeyArray, sizes: Architecture, rank: int) -> Tree:
    """For every matrix of every block, drawn as PEFT draws it. At first it changes nothing."""
    inputs = {"output": sizes.heads * sizes.head_width, "contract": sizes.inner_width}

    def pair(key: PRNGKeyArray, dense: str) -> Tree:
        width, outputs = inputs.get(dense, sizes.width), sizes.outputs(dense)
        a = jax.random.uniform(key, (sizes.layers, width, len(outputs) * rank), "f", -1, 1)
        return {"a": a * width**-0.5, "b": jnp.zeros((sizes.layers, rank, sum(outputs)))}

    keys = jax.random.split(key, len(DENSES))
    return {"blocks": {dense: pair(key, dense) for key, dense in zip(keys, DENSES, strict=True)}}


def concatenate(adapters: Sequence[Tree], sizes: Architecture) -> Tree:
    """One adapter that is their sum. Averaging each `a` and `b` would add cross terms."""

    def pair(dense: str) -> Tree:
        own, count = [it["blocks"][dense] for it in adapters], len(sizes.outputs(dense))
        matrices = zip(*(jnp.split(it["a"], count, -1) for it in own), strict=True)
        return {
            "a": jnp.concatenate([part for parts in matrices for part in parts], -1),
            "b": jnp.concatenate([it["b"] for it in own], -2),
        }

    return {"blocks": {dense: pair(dense) for dense in DENSES}}


def select(adapter: Tree, gates: Float[np.ndarray, " rank"]) -> Tree:
    """With each rank scaled by its gate, and without those whose gate is 0."""
    kept = gates != 0

    def pair(a: Array, b: Array) -> Tree:
        columns = np.tile(kept, a.shape[-1] // len(kept))
        return {"a": a[..., columns], "b": b[:, kept] * gates[kept, None]}

    return {"blocks": {dense: pair(**it) for dense, it in adapter["blocks"].items()}}


def block_diagonal(
    b: Float[Array, "*layers rank outputs"], widths: Sequence[int]
) -> Float[Array, "*layers matrices_x_rank outputs"]:
    """Each of the matrices that lie side by side in a kernel has its own columns of `a`."""
    owner = np.repeat(np.arange(len(widths)), widths)
    return jnp.concatenate([b * (owner == at) for at in range(len(widths))], axis=-2)


def merge(params: Tree, adapter: Tree, sizes: Architecture) -> Tree:
    """A `Transformer`'s parameters with the adapter added in."""
    blocks = dict(params["blocks"])
    for dense, pair in adapter["blocks"].items():
        b = block_diagonal(pair["b"], sizes.outputs(dense))
        change = jnp.matmul(pair["a"], b, precision=FLOAT32)
        blocks[dense] = {**blocks[dense], "kernel": blocks[dense]["kernel"] + change}
    return {**params, "blocks": blocks}
