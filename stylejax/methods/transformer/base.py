"""The tokeniser, networks and batches of every GPT-2 method."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences, Share, pad
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import Method
from stylejax.methods.transformer import start
from stylejax.methods.transformer.batch import FORWARD, Batch, Gpt2Feed, Passes, last_hop
from stylejax.methods.transformer.config import Gpt2Config
from stylejax.methods.transformer.network import Network
from stylejax.methods.transformer.responder import Responder
from stylejax.models.transformer.decoder import Architecture
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, Mapper, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, Feed, Params, Reads

_ARCHITECTURE = "architecture.json"


class Gpt2Method(Method):
    """It has a network for each name in `passes`. The one called `FORWARD` gives the replies."""

    config: Gpt2Config
    streams: ClassVar[tuple[str, ...]] = ("dialogue", "style")
    optional_streams: ClassVar[tuple[str, ...]] = ("transfer",)
    protocol = "mpdl"
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}
    former_defaults: ClassVar[Settings] = {"model": {"normalise_source": False}}
    passes: ClassVar[Passes]

    def __init__(self, config: Gpt2Config, words: Subwords, architecture: Architecture) -> None:
        self.config, self.words, self.architecture = config, words, architecture
        model = config.model
        self.network = Network(
            Mapper(
                architecture,
                words.end,
                model.wiring,
                model.dropout,
                model.remat,
                model.normalise_source,
            ),
            Rules(words.end, model.length, 0, words.unprintable(architecture.vocabulary_size)),
        )
        self.networks = {each.network: self.network for each in self.passes.values()}
        self.responder = Responder(config.decode, self.network)

    @classmethod
    def check(cls, config: Any) -> None:
        start.check_pretrained(config.model)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return cls(config, *start.tokeniser_and_sizes(config.model, corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        sizes = json.loads((folder / _ARCHITECTURE).read_bytes())
        return cls(config, Subwords.load(folder), Architecture(**sizes))

    def save(self, folder: Path) -> None:
        self.words.save(folder)
        (folder / _ARCHITECTURE).write_text(json.dumps(dataclasses.asdict(self.architecture)))

    def feed(self, corpora: Corpora, split: str, share: Share) -> Feed:
        return Gpt2Feed(self.config, self.words, corpora, split, self.passes, share)

    def init(self, key: PRNGKeyArray) -> Params:
        # The networks start alike, as they do from a pretrained model.
        text, key = in_domain(pad([[0]], 1), CONTEXT), named_key(key, MODEL)
        fresh = {each: each.mapper.init(key, text, text) for each in set(self.networks.values())}
        return {MODEL: {name: fresh[each]["params"] for name, each in self.networks.items()}}

    def warm_start(self, params: Params) -> Params:
        model = self.config.model
        if not (model.pretrained and model.load_weights):
            return params
        loaded = {
            name: start.pretrained_network(model.pretrained, each.mapper, params[MODEL][name])
            for name, each in self.networks.items()
        }
        return params | {MODEL: jax.tree.map(jnp.array, loaded)}

    def likelihoods(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> dict[str, Any]:
        """Each pass's mean log-probability per token, or None where no term reads it."""
        texts = {**batch.rows._asdict(), "nothing": batch.rows.nothing}
        texts |= {self.passes[name].source: last_hop(it) for name, it in batch.rollouts.items()}
        keys = example_keys(key, list(self.passes), batch.example_index) if training else None
        values: dict[str, Any] = dict.fromkeys(self.passes)
        for name, passes in batch.rows.by_network(self.passes, reads).items():
            values |= self.networks[name].likelihoods(
                params[MODEL][name], passes, texts, batch.rooms[name], keys
            )
        return values

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        params, sources = snapshot.params[MODEL][FORWARD], self.encode(contexts)
        return self.decode(self.responder(params, sources, CONTEXT, strength, seed))

    def rewrite(self, params: Any, sentences: Sequence[str], seed: int) -> list[str]:
        """By the network whose parameters are given."""
        length = self.config.model.length
        sources = self.words.encode_sentences(sentences, length)
        for sentence, ids in zip(sentences, sources.unpadded(), strict=True):
            if ids[-1] != self.words.end:
                raise UserError(
                    f"{sentence[:40]!r}... has more than this run's {length} tokens, and its end "
                    "would be lost. Rewrite it in shorter pieces."
                )
        return self.decode(self.responder(params, sources, PLAIN, 1, seed))

    def encode(self, contexts: Sequence[Context]) -> Sentences:
        model = self.config.model
        return self.words.encode_contexts(contexts, model.context_turns, model.length)

    def decode(self, sentences: Sentences) -> list[str]:
        return [self.words.decode(ids) for ids in jax.device_get(sentences).unpadded()]
