"""BERT (Devlin et al. 2019) over padded rows, and a head that classifies a text or a pair."""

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

# These are a classifier's two dense layers, as BERT and as RoBERTa name them.
_DENSE = {"pooler.dense": "pooler", "classifier": "head"}
_DENSE |= {"classifier.dense": "pooler", "classifier.out_proj": "head"}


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
    """Gives each text, or pair of texts, a logit for each label. One label has no axis."""

    architecture: Architecture
    labels: int = 1

    @nn.compact
    def __call__(self, texts: Sentences, capacity: int | None = None) -> Float[Array, "rows ..."]:
        # A pair's last token also ends its first text. Only BERT has a type for the second.
        ends = texts.tokens == jnp.take_along_axis(texts.tokens, texts.lengths[:, None] - 1, 1)
        types = (ends.cumsum(1) - ends).clip(0, min(1, self.architecture.token_types - 1))
        first = encode(self, texts, capacity, types)[:, 0]
        pooler = nn.Dense(self.architecture.width, dot_general=matmul, name="pooler")
        logits = nn.Dense(self.labels, dot_general=matmul, name="head")(jnp.tanh(pooler(first)))
        return logits if self.labels > 1 else logits[:, 0]


def pretrained_classifier(source: Pretrained, random: np.random.Generator) -> Tree:
    """Returns a `BertClassifier`'s parameters. The head is new, as is any missing pooler."""
    sizes = source.family.architecture(source.config)

    def fresh(width: int) -> Tree:
        kernel = INITIAL_STD * random.standard_normal((sizes.width, width), np.float32)
        return {"kernel": kernel, "bias": np.zeros(width, np.float32)}

    return {"pooler": fresh(sizes.width)} | stored_classifier(source) | {"head": fresh(1)}


def stored_classifier(source: Pretrained) -> Tree:
    """Returns a checkpoint's `backbone`, with its `pooler` and its `head` if it has those."""
    sizes, stored = source.family.architecture(source.config), source.tensors(source.family)
    params = {"backbone": source.weights(source.family, sizes)}
    for name, ours in _DENSE.items():
        if weight := stored.get(f"{name}.weight"):
            bias = stored[f"{name}.bias"]
            params[ours] = {"kernel": np.asarray(weight).T, "bias": np.asarray(bias)}
    return params
