"""The config keys, the network and the passes that every recurrent method has."""

import abc
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray
from pydantic import Field

from stylejax.config.schema import Rate, Size
from stylejax.data.batching.batches import HostShard, Sentences, concatenate, map_chunks, pad
from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.words import END
from stylejax.decoding.search import Step
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import Batch, Method
from stylejax.methods.protocols import Encoding
from stylejax.methods.recurrent.batch import Plan, RecurrentLoader
from stylejax.methods.words import WordAssets, WordConfig, WordModelConfig
from stylejax.models.recurrent.latent import LatentModel
from stylejax.models.recurrent.layers import Cell
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, DataLoader, Forward, PerExample, Reads
from stylejax.trees import Tree

# A compiled call encodes at most this many texts.
_CHUNK = 256


@dataclasses.dataclass(frozen=True)
class RecurrentModelConfig(WordModelConfig):
    """The defaults are those of Zhu et al. 2021. Each of these keys is a field of `LatentModel`."""

    cell: Cell = "lstm"
    embedding_size: Size = 1000
    width: Size = 1000
    layers: Annotated[int, Field(ge=1, le=16)] = 2
    tie_output: bool = False
    latent_every_step: bool = False
    dropout: Rate = 0.0
    word_dropout: Rate = 0.0

    @property
    def content_size(self) -> int:
        """The size of a latent's content part. The rest is its style part."""
        return self.width


@dataclasses.dataclass(frozen=True)
class RecurrentConfig(WordConfig):
    model: RecurrentModelConfig = RecurrentModelConfig()


def s2s(fwd: Forward, key: PRNGKeyArray) -> PerExample:
    """Eq. 7 of Zhu et al. 2021. Only the latent method dilutes the context's latent."""
    return -fwd.response_from_context


class RecurrentMethod(Method):
    config: RecurrentConfig
    assets: WordAssets
    assets_type = WordAssets
    config_type: ClassVar[type[RecurrentConfig]] = RecurrentConfig
    protocol = "latent"

    # This is the network's method that gives a text its latent.
    encoder: ClassVar[str] = "encode_sentence"

    def __init__(self, config: RecurrentConfig, assets: WordAssets) -> None:
        super().__init__(config, assets)
        sizes = {key: getattr(config.model, key) for key in RecurrentModelConfig.__annotations__}
        self.model = LatentModel(len(assets.words), **sizes)

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        return RecurrentLoader(self.config, self.tokenise(corpora, split), self.plan, shard)

    @abc.abstractmethod
    def plan(self, reads: Reads) -> Plan:
        """Returns the packings that `forward` needs."""

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        latents = self.latents(snapshot.params[MODEL], self.assets.whole(texts))
        return Encoding(*np.split(latents, [self.config.model.content_size], axis=1))

    def latents(self, params: Tree, sentences: Sentences) -> np.ndarray:
        encode = functools.partial(_encode_chunk, self.model, self.encoder, params)
        return map_chunks(encode, _CHUNK, sentences.lengths, sentences)


def fresh_params(module: Any, key: PRNGKeyArray, name: str, method: Any = None) -> Tree:
    """Returns random parameters for those parts of a module that `method` uses on a text."""
    return module.init(named_key(key, name), pad([[END]], 1), method=method)["params"]


def encode_rows(model: Any, batch: Batch, key: PRNGKeyArray, training: bool) -> list[Array]:
    """Returns the latents that a bound `model` gives the contexts, responses and style sentences."""
    rows, packings = batch.rows, batch.layout
    keys = example_keys(key, rows._fields, batch.example_index) if training else {}
    sentences = concatenate([rows.response, rows.stylistic])
    dropout = jnp.concatenate([keys["response"], keys["stylistic"]]) if training else None
    contexts = model.encode_context(rows.context, packings["context"], keys.get("context"))
    latents = model.encode_sentence(sentences, packings["sentence"], dropout)
    return [contexts, *jnp.split(latents, 2)]


def decode_rows(
    model: Any, batch: Batch, latents: Mapping[str, Array], keys: Mapping[str, PRNGKeyArray]
) -> dict[str, PerExample]:
    """Returns the likelihoods of several decoder passes, which run as one packed batch.

    A pass is named `FIELD_from_SOMETHING`, for the field of the rows that it decodes from its
    latents. Any `keys`, by pass, add dropout.
    """
    likelihoods = model.log_likelihood(
        jnp.concatenate(list(latents.values())),
        concatenate([getattr(batch.rows, decoded_field(name)) for name in latents]),
        batch.layout["decoder"],
        jnp.concatenate([keys[name] for name in latents]) if keys else None,
    )
    return dict(zip(latents, likelihoods.reshape(len(latents), -1), strict=True))


def decoded_field(name: str) -> str:
    return name.partition("_from_")[0]


def start_decoder(model: LatentModel, params: Tree, latents: Array) -> tuple[Step, Any]:
    """Returns the decoder's step function, and its first state."""
    apply: Any = functools.partial(model.apply, {"params": params})
    return functools.partial(apply, method="step"), apply(latents, method="start")


@functools.partial(jax.jit, static_argnums=(0, 1))
def _encode_chunk(model: LatentModel, encoder: str, params: Tree, sentences: Sentences) -> Any:
    return model.apply({"params": params}, sentences, method=encoder)
