"""BERT (Devlin et al. 2019) over padded rows, and a head that gives each text one logit."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stylejax.data.batching.batches import Sentences
from stylejax.models.transformer.architecture import INITIAL_STD, Architecture
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.model import Transformer, init
from stylejax.models.transformer.packing import PackedBatch
from stylejax.precision import matmul
from stylejax.trees import Tree


def encode(
    module: nn.Module,
    texts: Sentences,
    capacity: int | None = None,
    token_types: Int[Array, "rows time"] | None = None,
) -> Float[Array, "rows time width"]:
    """Returns the last layer's states, by the `architecture` and the `backbone` of that module.

    `capacity` is at least the number of real tokens.
    """
    sizes, batch = module.architecture, PackedBatch.of(texts, capacity)
    if module.is_initializing():
        module.put_variable("params", "backbone", init(module.make_rng("params"), sizes))
    bert = Transformer(sizes, module.get_variable("params", "backbone"))
    types = 0 if token_types is None else batch.pack(token_types)
    return batch.unpack(bert(bert.embed(batch.pack(texts.tokens), types), batch)[0])


class BertClassifier(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, texts: Sentences, capacity: int | None = None) -> Float[Array, " rows"]:
        first = encode(self, texts, capacity)[:, 0]
        pooler = nn.Dense(self.architecture.width, dot_general=matmul, name="pooler")
        return nn.Dense(1, dot_general=matmul, name="head")(jnp.tanh(pooler(first)))[:, 0]


def pretrained_classifier(source: Pretrained, random: np.random.Generator) -> Tree:
    """Returns a `BertClassifier`'s parameters. The head is new, as is any missing pooler."""
    sizes, stored = source.family.architecture(source.config), source.tensors(source.family)

    def fresh(width: int) -> Tree:
        kernel = INITIAL_STD * random.standard_normal((sizes.width, width), np.float32)
        return {"kernel": kernel, "bias": np.zeros(width, np.float32)}

    pooler = fresh(sizes.width)
    if "pooler.dense.weight" in stored:
        pooler = {
            "kernel": np.asarray(stored["pooler.dense.weight"]).T,
            "bias": np.asarray(stored["pooler.dense.bias"]),
        }
    return {"backbone": source.weights(source.family, sizes), "pooler": pooler, "head": fresh(1)}
