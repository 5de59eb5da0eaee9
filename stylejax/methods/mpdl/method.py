"""MPDL as the trainer and the commands see it."""

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from stylejax.data.batches import Sentences, pad
from stylejax.data.records import Context
from stylejax.data.sources import Corpora
from stylejax.data.subwords import Subwords
from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.keys import named_key
from stylejax.losses.dual import discrimination
from stylejax.methods.base import Method
from stylejax.methods.mpdl import objective, start
from stylejax.methods.mpdl.batch import FORWARD, NETWORKS, PASSES, Batch, MpdlFeed
from stylejax.methods.mpdl.config import MpdlConfig
from stylejax.methods.mpdl.networks import Networks
from stylejax.methods.mpdl.responder import Responder
from stylejax.methods.mpdl.rollouts import LOOPS, roll_out
from stylejax.models.discriminator import Discriminator
from stylejax.models.gpt2 import Architecture
from stylejax.models.mapper import CONTEXT, PLAIN, Mapper, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, Feed, Metrics, Params, Reads, SideTask, TermFn

_ARCHITECTURE = "architecture.json"
_ROLLOUTS_SHOWN = 3


class MpdlMethod(Method):
    config: MpdlConfig
    config_type = MpdlConfig
    streams = ("dialogue", "style")
    optional_streams = ("transfer",)
    optional = frozenset(PASSES)

    # The loss falls whenever the discriminators grow harsher, so it cannot rank checkpoints.
    selection = "unweighted_loss"

    def __init__(self, config: MpdlConfig, words: Subwords, architecture: Architecture) -> None:
        self.config, self.words, self.architecture = config, words, architecture
        model = config.model
        self.networks = Networks(
            Mapper(architecture, words.end, model.conditioning, model.dropout, model.remat),
            Discriminator(model.discriminator_width),
            Rules(words.end, model.length, 0, words.unprintable(architecture.vocabulary_size)),
        )
        self.responder = Responder(config.decode, self.networks)
        self._roll_out = jax.jit(roll_out, static_argnums=(0, 1, 2))

    @classmethod
    def terms(cls, config: Any) -> Mapping[str, TermFn]:
        terms = [
            objective.dialogue,
            objective.transfer,
            objective.dual_style,
            objective.dual_context,
        ]
        unused = not config.data.transfer and "transfer" not in config.loss
        return {fn.__name__: fn for fn in terms if not (unused and fn is objective.transfer)}

    @classmethod
    def check(cls, config: Any) -> None:
        start.check_pretrained(config)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return cls(config, *start.tokeniser_and_sizes(config, corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        sizes = json.loads((folder / _ARCHITECTURE).read_bytes())
        return cls(config, Subwords.load(folder), Architecture(**sizes))

    def save(self, folder: Path) -> None:
        self.words.save(folder)
        (folder / _ARCHITECTURE).write_text(json.dumps(dataclasses.asdict(self.architecture)))

    def feed(self, corpora: Corpora, split: str) -> Feed:
        return MpdlFeed(self.config, self.words, corpora, split)

    def init(self, key: PRNGKeyArray) -> Params:
        text, summary = in_domain(pad([[0]], 1), CONTEXT), jnp.zeros((1, self.architecture.width))
        # The two networks start alike, as they do from a pretrained model.
        network = self.networks.mapper.init(named_key(key, MODEL), text, text)["params"]
        return {MODEL: dict.fromkeys(NETWORKS, network)} | {
            group: self.networks.discriminator.init(named_key(key, group), summary)["params"]
            for group in self.side_tasks()
        }

    def warm_start(self, params: Params) -> Params:
        if not (self.config.model.pretrained and self.config.model.load_weights):
            return params
        network = start.pretrained_network(self.config, self.architecture, params[MODEL][FORWARD])
        return params | {MODEL: {name: jax.tree.map(jnp.array, network) for name in NETWORKS}}

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.MpdlForward:
        model = self.config.model
        return objective.forward(self.networks, model, params, batch, key, reads, training)

    def side_tasks(self) -> dict[str, SideTask]:
        rate = self.config.model.discriminator_learning_rate
        return {
            loop.discriminator: SideTask(functools.partial(self._discriminate, name), rate)
            for name, loop in LOOPS.items()
            if self.config.model.discriminators
        }

    def measure(self, fwd: objective.MpdlForward) -> Metrics:
        computed = {name: getattr(fwd, name) for name in PASSES if getattr(fwd, name) is not None}
        weights = {name: each.rollout.weight for name, each in computed.items() if name in LOOPS}
        losses = {
            name: -(each.log_likelihood if name in LOOPS else each).mean()
            for name, each in computed.items()
        }
        return {
            **{f"weight/{name}": weight.mean() for name, weight in weights.items()},
            **{f"mapping/{name}": loss for name, loss in losses.items()},
            self.selection: sum(losses.values(), jnp.zeros(())),
        }

    def illustrate(self, params: Params, feed: Feed, reads: Reads) -> list[dict[str, Any]]:
        batch, key, shown = feed(0, frozenset()), jax.random.key(self.config.seed), []
        for name in sorted(reads.intersection(LOOPS)):
            rollout = self._roll_out(name, self.networks, self.config.model, params, batch, key)
            hops = getattr(batch.rows, PASSES[name].target), rollout.middle, rollout.text
            routes = zip(*(self._decode(hop) for hop in hops if hop is not None), strict=True)
            shown += [
                {"term": name, "weight": round(weight, 3), "route": list(route)}
                for weight, route in zip(rollout.weight.tolist(), routes, strict=True)
            ][:_ROLLOUTS_SHOWN]
        return shown

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        model, params = self.config.model, snapshot.params[MODEL][FORWARD]
        sources = self.words.encode_contexts(contexts, model.context_turns, model.length)
        return self._decode(self.responder(params, sources, CONTEXT, strength, seed))

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        term = self.config.loss.get("transfer")
        if not self.config.data.transfer or (term and term.weight == 0):
            raise UserError("this run did not learn to rewrite. Train one on data.transfer pairs.")
        length, params = self.config.model.length, snapshot.params[MODEL][FORWARD]
        sources = self.words.encode_sentences(sentences, length)
        for sentence, ids in zip(sentences, sources.unpadded(), strict=True):
            if ids[-1] != self.words.end:
                raise UserError(
                    f"{sentence[:40]!r}... has more than this run's {length} tokens, and its end "
                    "would be lost. Rewrite it in shorter pieces."
                )
        return self._decode(self.responder(params, sources, PLAIN, 1, seed))

    def _decode(self, sentences: Sentences) -> list[str]:
        return [self.words.decode(ids) for ids in jax.device_get(sentences).unpadded()]

    def _discriminate(self, name: str, params: Any, fwd: objective.MpdlForward) -> Metrics:
        """Nothing, until the dual term that it weights is in force."""
        if (dual := getattr(fwd, name)) is None:
            return {}
        real, synthetic = (self.networks.judge(params, some) for some in dual.rollout.examples)
        return {
            "loss": discrimination(real, synthetic),
            "accuracy": ((real > 0).mean() + (synthetic <= 0).mean()) / 2,
        }
