"""The prompt, networks and batches of every transformer method."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import HostShard, Sentences
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.decoding.sampling import blend
from stylejax.decoding.search import FIRST, Rules, Step
from stylejax.errors import UserError
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import Method
from stylejax.methods.strategies import Search
from stylejax.methods.transformer import start
from stylejax.methods.transformer.batch import (
    FORWARD,
    Batch,
    Passes,
    TransformerFeed,
    by_network,
    last_hop,
)
from stylejax.methods.transformer.config import TransformerConfig
from stylejax.methods.transformer.network import Network
from stylejax.methods.transformer.prompts import Prompt
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Seq2Seq, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, Feed, Params, Reads
from stylejax.trees import Tree

# Rows per jitted call: each step reads all the weights, however few rows share them.
_ROWS = 64


class TransformerMethod(Method):
    """It has a network for each name in `passes`. The one called `FORWARD` gives the replies."""

    config: TransformerConfig
    streams: ClassVar[tuple[str, ...]] = ("dialogue", "style")
    optional_streams: ClassVar[tuple[str, ...]] = ("transfer",)
    protocol = "mpdl"
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}
    passes: ClassVar[Passes]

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
        self.search = Search(config.decode, self.rules, FIRST, _ROWS)

    def module(self, name: str) -> Seq2Seq:
        """The network of that name."""
        model, form = self.config.model, self.prompt.format
        return Seq2Seq(
            self.backbone.architecture,
            self.prompt.end,
            model.wiring,
            tuple(form.opening),
            tuple(form.closing),
            model.dropout,
            model.remat,
            model.normalise_source,
            model.length + 1,
        )

    @classmethod
    def locate(cls, config: Any) -> Any:
        """A run with an adapter must find its backbone from any working folder."""
        model = config.model
        if model.lora.rank and (folder := Path(model.pretrained).expanduser()).is_dir():
            model = dataclasses.replace(model, pretrained=str(folder.resolve()))
        return dataclasses.replace(config, model=model)

    @classmethod
    def check(cls, config: Any) -> None:
        start.check_pretrained(config.model)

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

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> Feed:
        return TransformerFeed(self.config, self.prompt, corpora, split, self.passes, shard)

    def init(self, key: PRNGKeyArray) -> Params:
        # The networks start alike, as they do from a pretrained model.
        return {MODEL: {name: it.init(named_key(key, MODEL)) for name, it in self.networks.items()}}

    def pretrained(self) -> Tree | None:
        name = self.config.model.pretrained
        return self.backbone.weights(name) if name and self.config.model.load_weights else None

    def warm_start(self, params: Params, pretrained: Tree) -> Params:
        fresh = params[MODEL].items()
        return params | {
            MODEL: {at: self.networks[at].warm_start(it, pretrained) for at, it in fresh}
        }

    def likelihoods(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> dict[str, Any]:
        """Each pass's mean log-probability per token, or None where no term reads it."""
        texts = {**batch.rows._asdict(), "nothing": batch.rows.nothing}
        texts |= {self.passes[name].source: last_hop(it) for name, it in batch.rollouts.items()}
        keys = example_keys(key, list(self.passes), batch.example_index) if training else None
        values: dict[str, Any] = dict.fromkeys(self.passes)
        for name, passes in by_network(self.passes, reads, batch.rows.plain is not None).items():
            values |= self.networks[name].likelihoods(params, passes, texts, batch.capacity, keys)
        return values

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        sources = self.prompt.contexts(contexts)
        return self.prompt.texts(
            self.write(snapshot.params, FORWARD, sources, CONTEXT, strength, seed)
        )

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
        return self.prompt.texts(self.write(params, network, sources, PLAIN, 1, seed))

    def write(
        self,
        params: Params,
        network: str,
        sources: Sentences,
        domain: int,
        strength: float,
        seed: int,
    ) -> Sentences:
        """`domain` is that of the sources. Strengths 0 and 1 take one pass, and others two."""
        voices = _Voices(self.networks[network], domain, blended=strength not in (0, 1))
        return self.search(voices, params, sources, strength, self.config.decode.temperature, seed)


@dataclasses.dataclass(frozen=True)
class _Voices:
    """Starts a search in one of a network's two voices, or in a blend of them."""

    network: Network
    domain: int
    blended: bool

    def __call__(
        self, params: Params, sources: Sentences, strength: ScalarLike
    ) -> tuple[Step, Any]:
        source, rows = in_domain(sources, self.domain), len(sources.lengths)
        if not self.blended:
            voices = jnp.full(rows, jnp.where(strength == 0, PLAIN, STYLED), jnp.int32)
            return self.network.start(params, source, voices)
        doubled = jax.tree.map(lambda part: jnp.repeat(part, 2, axis=0), source)
        step, state = self.network.start(
            params, doubled, jnp.tile(jnp.array([PLAIN, STYLED]), rows)
        )
        return blend(step, strength), state
