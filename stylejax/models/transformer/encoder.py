"""BERT (Devlin et al. 2019) over padded rows, and a head that gives each text one logit."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.layout import lay_out
from stylejax.models.transformer.architecture import INITIAL_STD, Architecture
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.stack import Transformer
from stylejax.precision import matmul
from stylejax.trees import Tree


def encode(
    bert: Transformer,
    texts: Sentences,
    capacity: int | None = None,
    segments: Int[Array, "rows columns"] | None = None,
) -> Float[Array, "rows columns width"]:
    """The last layer's states. `capacity` is at least the number of real tokens."""
    layout = lay_out(texts.real(), capacity)
    embedded = bert.embed(
        layout.to_list(texts.tokens), 0 if segments is None else layout.to_list(segments)
    )
    return layout.to_rows(bert(embedded, layout)[0])


class BertClassifier(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, texts: Sentences, capacity: int | None = None) -> Float[Array, " rows"]:
        first = encode(Transformer(self.architecture, name="backbone"), texts, capacity)[:, 0]
        pooler = nn.Dense(self.architecture.width, dot_general=matmul, name="pooler")
        return nn.Dense(1, dot_general=matmul, name="head")(jnp.tanh(pooler(first)))[:, 0]


def pretrained_classifier(source: Pretrained, random: np.random.Generator) -> Tree:
    """Parameters for `BertClassifier`. The head is new, and so is the pooler if it is missing."""
    sizes, stored = source.family.architecture(source.config), source.tensors(source.family)

    def fresh(width: int) -> Tree:
        kernel = INITIAL_STD * random.standard_normal((sizes.width, width), np.float32)
        return {"kernel": kernel, "bias": np.zeros(width, np.float32)}

    pooler = fresh(sizes.width)
    if "pooler.dense.weight" in stored:
        pooler = {
            "kernel": stored["pooler.dense.weight"]().T,
            "bias": stored["pooler.dense.bias"](),
        }
    return {"backbone": source.weights(source.family, sizes), "pooler": pooler, "head": fresh(1)}
