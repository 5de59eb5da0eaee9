"""The prompt, networks and batches of every transformer method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from jaxtyping import PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.data.batching.batches import HostShard, Sentences, row_hashes
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import Encoding, Method, named_tuple
from stylejax.methods.scoring import Likelihoods, uncut
from stylejax.methods.transformer import start
from stylejax.methods.transformer.batch import (
    DOMAIN_OF,
    FORWARD,
    Batch,
    Pass,
    Passes,
    TransformerFeed,
    by_network,
    last_hop,
)
from stylejax.methods.transformer.config import TransformerConfig
from stylejax.methods.transformer.network import Network
from stylejax.methods.transformer.prompts import Prompt
from stylejax.methods.transformer.responder import Decoder, Responder, pool
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, Seq2Seq, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, DataLoader, Forward, Params, Reads
from stylejax.trees import Place, Tree

# Fields of every forward pass, each a pass of its own through the network that replies.
STATES: Passes = {
    "response_states": Pass(FORWARD, "context", "response"),
    "stylistic_states": Pass(FORWARD, "nothing", "stylistic"),
}


class TransformerMethod(Method):
    """It has a network for each name in `passes`. The one called `FORWARD` gives the replies."""

    config: TransformerConfig
    optional_streams: ClassVar[tuple[str, ...]] = ("transfer",)
    protocol = "mpdl"
    layer_paths = start.LAYER_PATHS
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}
    passes: ClassVar[Passes] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.optional = cls.optional.union(cls.passes, STATES)

    def __init__(self, config: TransformerConfig, prompt: Prompt, backbone: Backbone) -> None:
        self.config, self.prompt, self.backbone = config, prompt, backbone
        model, sizes = config.model, backbone.architecture
        self.freezes = model.lora.rank > 0
        self.networks = {
            name: Network(name, self.module(name), model.lora.rank)
            for name, _, _ in self.passes.values()
        }
        banned = prompt.words.unprintable(sizes.vocabulary_size)
        self.rules = Rules(prompt.end, model.length, 0, banned)

    def module(self, name: str) -> Seq2Seq:
        """The network of that name."""
        model, form = self.config.model, self.prompt.format
        return Seq2Seq(
            self.backbone.architecture,
            self.prompt.end,
            model.wiring,
            model.dropout,
            tuple(form.opening),
            tuple(form.closing),
            model.remat,
            model.normalise_source,
        )

    @classmethod
    def locate(cls, config: Any) -> Any:
        return start.locate(config) if config.model.lora.rank else config

    @classmethod
    def check(cls, config: Any) -> None:
        if (model := config.model).pretrained:
            start.check_pretrained(model.pretrained, model.positions(), model.load_weights)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        prompt = start.fit_prompt(config.model, corpora)
        return cls(config, prompt, start.fit_backbone(config.model, prompt))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        prompt = Prompt.load(folder, config.model.context_turns, config.model.length)
        return cls(config, prompt, Backbone.load(folder))

    def save(self, folder: Path) -> None:
        self.prompt.save(folder)
        self.backbone.save(folder)

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        return TransformerFeed(self.config, self.prompt, corpora, split, self.passes, shard)

    def init(self, key: PRNGKeyArray) -> Params:
        # The networks start alike, as they do from a pretrained model.
        return {MODEL: {name: it.init(named_key(key, MODEL)) for name, it in self.networks.items()}}

    def pretrained(self, place: Place) -> Tree | None:
        name = self.config.model.pretrained
        wanted = name and self.config.model.load_weights
        return self.backbone.weights(str(name), place) if wanted else None

    def warm_start(self, params: Params, pretrained: Tree) -> Params:
        fresh = params[MODEL].items()
        return params | {
            MODEL: {at: self.networks[at].warm_start(it, pretrained) for at, it in fresh}
        }

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        fields = self.fields(params, batch, key, reads, training)
        return named_tuple("Forward", *fields)(**fields)

    def fields(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> dict[str, Any]:
        """The rows, each pass's mean log-probability per token, and the hidden states.

        Those that no term reads are None.
        """
        texts = {**batch.rows._asdict(), "nothing": batch.rows.nothing}
        texts |= {self.passes[name].source: last_hop(it) for name, it in batch.rollouts.items()}
        names = [*self.passes, *STATES]
        noisy = [name for name in names if name in self.passes or name in reads]
        keys = example_keys(key, noisy, batch.example_index) if training else {}
        values: dict[str, Any] = {"rows": batch.rows} | dict.fromkeys(names)
        for name, passes in by_network(self.passes, reads, batch.rows.plain is not None).items():
            values |= self.networks[name].likelihoods(params, passes, texts, batch.capacity, keys)
        for name, (network, *ends) in STATES.items():
            if name in reads:
                source, target = (in_domain(texts[end], DOMAIN_OF[end]) for end in ends)
                values[name] = (
                    self.networks[network].bind(params).states(source, target, keys.get(name))
                )
        return values

    def responder(self, params: Params, strength: float) -> Responder:
        """Returns what replies to contexts at that strength."""
        return self.writer(params, FORWARD, CONTEXT, strength)

    def writer(self, params: Params, name: str, domain: int, strength: float) -> Responder:
        """Returns a network's responder to sources in that domain.

        Strengths 0 and 1 take one pass for each token, and the others take two.
        """
        network = self.networks[name]
        decoder = Decoder(network.module, domain, blended=strength not in (0, 1))
        return Responder(network.module, decoder, network.weights(params), strength)

    def write(self, responder: Responder, sources: Sentences, seed: int) -> Sentences:
        return responder.write(sources, self.config.decode, self.rules, seed, row_hashes(sources))

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        responder = self.responder(snapshot.params, strength)
        return self.prompt.texts(self.write(responder, self.prompt.contexts(contexts), seed))

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        sources = self.prompt.contexts(contexts)
        targets = self._uncut(responses, sources.lengths - 1)
        return self.responder(snapshot.params, strength).score(sources, targets)

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        pooled = self.pool(snapshot.params, self._uncut(texts, 0))
        return Encoding(pooled, pooled[:, :0])

    def pool(self, params: Params, sentences: Sentences) -> np.ndarray:
        network = self.networks[FORWARD]
        return pool(network.module, network.weights(params), sentences)

    def _uncut(self, texts: Sequence[str], source_lengths: np.ndarray | int) -> Sentences:
        sentences, form = uncut(self.prompt, texts, self.prompt.length), self.prompt.format
        prefix = source_lengths * (self.config.model.wiring == "prefix")
        room = self.backbone.architecture.positions - len(form.opening) - len(form.closing) - prefix
        if (over := sentences.lengths - 1 - room).max() > 0:
            raise UserError(
                f"{texts[over.argmax()][:40]!r}... is too long for this model's positions, by "
                f"{over.max()} of its tokens. Shorten it."
            )
        return sentences

    def rewrite(
        self, params: Params, network: str, sentences: Sequence[str], seed: int
    ) -> list[str]:
        sources = self.prompt.sentences(sentences)
        for sentence, ids in zip(sentences, sources.unpadded(), strict=True):
            if ids[-1] != self.prompt.end:
                raise UserError(
                    f"{sentence[:40]!r}... has more than this run's {self.prompt.length} tokens, "
                    "and its end would be lost. Rewrite it in shorter pieces."
                )
        return self.prompt.texts(self.write(self.writer(params, network, PLAIN, 1), sources, seed))
