"""Low-rank adapters (Hu et al. 2021), as a small tree apart from the weights that they adapt.

For each of a layer's matrices, an adapter has `lora_A` as `[layers, rank, in]` and `lora_B` as
`[layers, rank, out]`. The layer then multiplies by `weight + lora_B.T @ lora_A`. The layers are
stacked because an optimiser and a checkpoint handle a few arrays far faster than hundreds.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, PRNGKeyArray

from stylejax.models.transformer.architecture import Architecture
from stylejax.trees import Tree


def init(key: PRNGKeyArray, sizes: Architecture, rank: int) -> Tree:
    """Returns an adapter that is drawn as PEFT draws it, and at first changes nothing."""
    matrices = sizes.matrices()
    # One draw for all the matrices compiles faster than one for each.
    widths = [inputs for _, inputs in matrices.values()]
    drawn = jax.random.uniform(key, (sizes.layers, rank, sum(widths)), minval=-1)
    return {
        name: {"lora_A": part * inputs**-0.5, "lora_B": jnp.zeros((sizes.layers, rank, outputs))}
        for (name, (outputs, inputs)), part in zip(
            matrices.items(), jax.lax.split(drawn, widths, axis=2), strict=True
        )
    }


def attach(params: Tree, adapter: Tree) -> Tree:
    """Returns a transformer's parameters with each matrix's `lora_A` and `lora_B` beside it."""
    layers = {index: dict(layer) for index, layer in params["layers"].items()}
    for name, pair in adapter.items():
        for half, stack in pair.items():
            for index, matrix in enumerate(jnp.unstack(stack)):
                layers[str(index)][name] = layers[str(index)][name] | {half: matrix}
    return params | {"layers": layers}


def concatenate(adapters: Sequence[Tree]) -> Tree:
    """Returns one adapter that is their sum. Averaging their halves would add cross terms."""
    return jax.tree.map(lambda *halves: jnp.concatenate(halves, axis=1), *adapters)


def select(adapter: Tree, gates: Float[np.ndarray, " rank"]) -> Tree:
    """Scales each rank by its gate, on the host, and leaves out the ranks whose gate is 0."""
    kept = gates != 0
    return {
        name: {
            "lora_A": pair["lora_A"][:, kept],
            "lora_B": (pair["lora_B"] * gates[:, None])[:, kept],
        }
        for name, pair in jax.device_get(adapter).items()
    }
