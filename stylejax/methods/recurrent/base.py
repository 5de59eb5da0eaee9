"""The network and packed batches of every recurrent method."""

import abc
import functools
from collections.abc import Sequence
from typing import Any, ClassVar

import jax
import numpy as np

from stylejax.data.batching.batches import HostShard, Sentences, map_chunks
from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.words import Vocabulary
from stylejax.decoding.search import Step
from stylejax.methods.base import Encoding
from stylejax.methods.recurrent.batch import Plan, RecurrentLoader
from stylejax.methods.recurrent.config import RecurrentConfig
from stylejax.methods.scoring import uncut
from stylejax.methods.words import WordMethod
from stylejax.models.recurrent.latent import LatentModel
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, DataLoader, Params, Reads
from stylejax.trees import Tree

_CHUNK = 256


class RecurrentMethod(WordMethod):
    config: RecurrentConfig
    protocol = "latent"

    # The network's method that gives a text its latent.
    encoder: ClassVar[str] = "encode_sentence"

    def __init__(self, config: RecurrentConfig, words: Vocabulary) -> None:
        super().__init__(config, words)
        sizes = config.model
        self.model = LatentModel(
            vocabulary_size=len(words),
            embedding_size=sizes.embedding_size,
            width=sizes.width,
            layers=sizes.layers,
            cell=sizes.cell,
            dropout=sizes.dropout,
            word_dropout=sizes.word_dropout,
            tie_output=sizes.tie_output,
            latent_every_step=sizes.latent_every_step,
        )
        self._encode = jax.jit(self._encode_chunk)

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        return RecurrentLoader(self.config, self.tokenise(corpora, split), self.plan, shard)

    @abc.abstractmethod
    def plan(self, reads: Reads) -> Plan:
        """Returns the packings that `forward` needs."""

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        sentences = uncut(self.words, texts, self.config.model.response_length)
        latents = self.latents(snapshot.params, sentences)
        return Encoding(*np.split(latents, [self.config.model.content_size], axis=1))

    def latents(self, params: Params, sentences: Sentences) -> np.ndarray:
        encode = functools.partial(self._encode, params[MODEL])
        return map_chunks(encode, _CHUNK, sentences.lengths, sentences)

    def _encode_chunk(self, params: Tree, sentences: Sentences) -> Any:
        return self.model.apply({"params": params}, sentences, method=self.encoder)


def decoder_step(model: LatentModel, params: Tree) -> Step:
    return functools.partial(model.apply, {"params": params}, method="step")
