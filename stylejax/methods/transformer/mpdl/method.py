"""MPDL as the trainer and the commands see it: its keys, its rollouts and its discriminators."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from stylejax.config.schema import Positive, Size
from stylejax.data.batching.batches import Sentences
from stylejax.decoding.sampling import sampler
from stylejax.decoding.search import decode
from stylejax.errors import UserError
from stylejax.keys import example_keys, named_key
from stylejax.losses.dual import confidence, discrimination
from stylejax.methods.base import Batch
from stylejax.methods.protocols import Representation
from stylejax.methods.strategies import TopK
from stylejax.methods.transformer.batch import DOMAIN_OF, FORWARD, Seq2SeqRows, last_hop
from stylejax.methods.transformer.config import Seq2SeqConfig, Seq2SeqModelConfig
from stylejax.methods.transformer.export.domains import prefix_model
from stylejax.methods.transformer.mpdl import objective
from stylejax.methods.transformer.mpdl.objective import CYCLES, PASSES, MpdlForward, Rollout
from stylejax.methods.transformer.responder import pool
from stylejax.methods.transformer.seq2seq import Seq2SeqMethod
from stylejax.models.discriminator import Discriminator
from stylejax.models.transformer.seq2seq import FIRST, PLAIN, Text, in_domain, stack
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Metrics, Params, Reads, SideTask, TermFn
from stylejax.trees import Tree

_NEXT_TOKENS = "response_log_probabilities"
_ROLLOUTS_SHOWN = 3


@dataclass(frozen=True)
class MpdlModelConfig(Seq2SeqModelConfig):
    """Where the paper gives a value, it is the default."""

    rollout_top_k: TopK = 20
    discriminators: bool = True
    discriminator_width: Size = 256
    discriminator_learning_rate: Positive = 3e-4
    negatives: Literal["rollouts", "printed"] = "rollouts"

    def __post_init__(self) -> None:
        super().__post_init__()
        # Their size and rate stay allowed, so that this ablation is one key on any preset.
        if not self.discriminators:
            self.refuse("model", ["negatives"], "without model.discriminators")


@dataclass(frozen=True)
class MpdlConfig(Seq2SeqConfig):
    model: MpdlModelConfig = MpdlModelConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        term = self.loss.get("transfer")
        if not self.data.transfer and term and term.weight != 0 and not term.fn:
            raise ValueError("loss.transfer needs pairs to learn from. Set data.transfer.")


class MpdlMethod(Seq2SeqMethod):
    config: MpdlConfig
    config_type = MpdlConfig
    title = "MPDL"
    built_in = objective.TERMS
    passes = PASSES
    optional = frozenset([_NEXT_TOKENS])
    rolled_out = frozenset(CYCLES)
    export = prefix_model

    # The loss falls whenever the discriminators grow harsher, so it cannot rank checkpoints.
    selection = "unweighted_loss"

    @classmethod
    def terms(cls, config: Any) -> Mapping[str, TermFn]:
        pairs = config.data.transfer or "transfer" in config.loss
        return {term.__name__: term for term in cls.built_in if pairs or term != objective.transfer}

    @property
    def discriminator(self) -> Any:
        return Discriminator(self.config.model.discriminator_width)

    def init(self, key: PRNGKeyArray) -> Params:
        summary = jnp.zeros((1, self.assets.backbone.architecture.width))
        return super().init(key) | {
            group: self.discriminator.init(named_key(key, group), summary)["params"]
            for group in self.side_tasks()
        }

    def roll_out(self, name: str, params: Params, rows: Any, keys: PRNGKeyArray) -> Sentences:
        """Samples a source for the term's target, by way of the plain voice (Eq. 1-3)."""
        model, top_k = self.bind(params, CYCLES[name].sampler), self.config.model.rollout_top_k

        def hop(source: Text, domain: Array) -> tuple[Text, Sentences]:
            choose = sampler(jax.vmap(jax.random.fold_in, (0, None))(keys, domain), top_k=top_k)
            domain, first = (jnp.full_like(source.domain, value) for value in (domain, FIRST))
            sampled, _ = decode(model.step, model.start(source, domain), first, rules, choose)
            return Text(sampled, domain), sampled

        # The two hops are scanned, so that they are compiled once.
        rules, route = self.assets.rules, jnp.array([PLAIN, DOMAIN_OF[PASSES[name].source]])
        _, hops = jax.lax.scan(hop, rows.text(CYCLES[name].start), route[int(rows.plain is None) :])
        return jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), hops)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> MpdlForward:
        fields = super().forward(params, batch, key, reads, training)._asdict()
        fields[_NEXT_TOKENS], rows = None, batch.rows
        for name, hops in batch.rollouts.items():
            fields[name] = objective.Dual(self._weigh(name, params, rows, hops), fields[name])
        if _NEXT_TOKENS in reads:
            name, model = "response_from_context", self.bind(params, FORWARD)
            keys = example_keys(key, [name], batch.example_index)[name] if training else None
            fields[_NEXT_TOKENS] = model.predict(rows.text("context"), rows.text("response"), keys)
        return MpdlForward(**fields)

    def side_tasks(self) -> dict[str, SideTask]:
        rate = self.config.model.discriminator_learning_rate
        return {
            cycle.discriminator: SideTask(functools.partial(self._discriminate, name), rate, name)
            for name, cycle in CYCLES.items()
            if self.config.model.discriminators
        }

    def measure(self, fwd: MpdlForward) -> Metrics:
        weights, losses = {}, {}
        for name in PASSES:
            if (field := getattr(fwd, name)) is not None:
                if name in CYCLES:
                    weights[f"weight/{name}"] = field.rollout.weight.mean()
                    field = field.log_likelihood
                losses[f"mapping/{name}"] = -field.mean()
        return weights | losses | {self.selection: sum(losses.values(), jnp.zeros(()))}

    def illustrate(self, fwd: MpdlForward) -> list[dict[str, Any]]:
        shown = []
        for name in sorted(name for name in CYCLES if getattr(fwd, name) is not None):
            rollout, texts = getattr(fwd, name).rollout, self.assets.prompt.texts
            hops = getattr(fwd.rows, PASSES[name].target), rollout.middle, rollout.text
            routes = zip(*(texts(hop) for hop in hops if hop is not None), strict=True)
            shown += [
                {"term": name, "weight": round(weight, 3), "route": list(route)}
                for weight, route in zip(rollout.weight.tolist(), routes, strict=True)
            ][:_ROLLOUTS_SHOWN]
        return shown

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        term = self.config.loss.get("transfer")
        if not self.config.data.transfer or (term and term.weight == 0):
            raise UserError("this run did not learn to rewrite. Train one on data.transfer pairs.")
        return self.rewrite(snapshot, FORWARD, sentences, seed)

    def represent(self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]) -> Representation:
        network = self.module(FORWARD), self.weights(snapshot.params, FORWARD)
        cut = {domain: self.assets.prompt.sentences(some) for domain, some in texts.items()}
        return Representation({domain: pool(*network, cut[domain]).content for domain in cut})

    def _weigh(self, name: str, params: Params, rows: Seq2SeqRows, hops: Sentences) -> Rollout:
        """Has a discriminator score what `roll_out` sampled (Eq. 7). No gradient passes here."""
        params, cycle = jax.lax.stop_gradient(params), CYCLES[name]
        learner = self.bind(params, PASSES[name].network)
        text = in_domain(last_hop(hops), DOMAIN_OF[PASSES[name].source])
        middle = None if rows.plain is None else hops.take(jnp.s_[:, 0])
        empty = text.sentences.tokens[:, 0] == learner.end
        if not self.config.model.discriminators:
            return Rollout(middle, text.sentences, jnp.where(empty, 0.0, 1.0), None)
        real, synthetic = jnp.split(learner.summarise(stack([rows.text(cycle.real), text])), 2)
        logits = self.discriminator.apply({"params": params[cycle.discriminator]}, synthetic)
        if self.config.model.negatives == "printed":
            synthetic = self.bind(params, cycle.sampler).summarise(rows.text("response"))
        return Rollout(middle, text.sentences, confidence(logits, empty), (real, synthetic))

    def _discriminate(self, name: str, params: Tree, fwd: MpdlForward) -> Metrics:
        examples = getattr(fwd, name).rollout.examples
        real, synthetic = (self.discriminator.apply({"params": params}, some) for some in examples)
        loss = discrimination(real, synthetic)
        return {"loss": loss, "accuracy": ((real > 0).mean() + (synthetic <= 0).mean()) / 2}
