"""MPDL as the trainer and the commands see it."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.errors import UserError
from stylejax.keys import example_keys, named_key
from stylejax.losses.dual import discrimination
from stylejax.methods.base import Export, Representation
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Batch, Rows
from stylejax.methods.transformer.export.domains import prefix_model
from stylejax.methods.transformer.mpdl import objective
from stylejax.methods.transformer.mpdl.config import MpdlConfig
from stylejax.methods.transformer.mpdl.objective import NEXT_TOKENS, PASSES, Dual, MpdlForward
from stylejax.methods.transformer.mpdl.rollouts import LOOPS, judge, roll_out, weigh
from stylejax.models.discriminator import Discriminator
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Metrics, Params, Reads, SideTask, TermFn
from stylejax.trees import Tree

_ROLLOUTS_SHOWN = 3


class MpdlMethod(TransformerMethod):
    config: MpdlConfig
    config_type = MpdlConfig
    title = "MPDL"
    built_in = (
        objective.dialogue,
        objective.transfer,
        objective.dual_style,
        objective.dual_context,
    )
    passes = PASSES
    optional = frozenset([NEXT_TOKENS])
    rolled_out = frozenset(LOOPS)

    # The loss falls whenever the discriminators grow harsher, so it cannot rank checkpoints.
    selection = "unweighted_loss"

    @classmethod
    def terms(cls, config: Any) -> Mapping[str, TermFn]:
        terms = dict(super().terms(config))
        if not config.data.transfer and "transfer" not in config.loss:
            del terms["transfer"]
        return terms

    def init(self, key: PRNGKeyArray) -> Params:
        discriminator = Discriminator(self.config.model.discriminator_width)
        summary = jnp.zeros((1, self.backbone.architecture.width))
        return super().init(key) | {
            group: discriminator.init(named_key(key, group), summary)["params"]
            for group in self.side_tasks()
        }

    def roll_out(self, name: str, params: Params, rows: Rows, keys: PRNGKeyArray) -> Sentences:
        loop, top_k = LOOPS[name], self.config.model.rollout_top_k
        model = self.networks[loop.sampler].bind(params)
        return roll_out(loop, model, self.rules, top_k, rows, keys)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> MpdlForward:
        fields = self.fields(params, batch, key, reads, training)
        fields[NEXT_TOKENS] = None
        for name, hops in batch.rollouts.items():
            rollout = weigh(LOOPS[name], self.networks, self.config.model, params, batch.rows, hops)
            fields[name] = Dual(rollout, fields[name])
        if NEXT_TOKENS in reads:
            name = "response_from_context"
            keys = example_keys(key, [name], batch.example_index)[name] if training else None
            pair = in_domain(batch.rows.context, CONTEXT), in_domain(batch.rows.response, PLAIN)
            fields[NEXT_TOKENS] = self.networks[FORWARD].bind(params).predict(*pair, keys)
        return MpdlForward(**fields)

    def side_tasks(self) -> dict[str, SideTask]:
        rate = self.config.model.discriminator_learning_rate
        return {
            loop.discriminator: SideTask(functools.partial(self._discriminate, name), rate, name)
            for name, loop in LOOPS.items()
            if self.config.model.discriminators
        }

    def measure(self, fwd: MpdlForward) -> Metrics:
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

    def illustrate(self, fwd: MpdlForward) -> list[dict[str, Any]]:
        shown = []
        for name in sorted(name for name in LOOPS if getattr(fwd, name) is not None):
            rollout = getattr(fwd, name).rollout
            hops = getattr(fwd.rows, PASSES[name].target), rollout.middle, rollout.text
            routes = zip(*(self.prompt.texts(hop) for hop in hops if hop is not None), strict=True)
            shown += [
                {"term": name, "weight": round(weight, 3), "route": list(route)}
                for weight, route in zip(rollout.weight.tolist(), routes, strict=True)
            ][:_ROLLOUTS_SHOWN]
        return shown

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        term = self.config.loss.get("transfer")
        if not self.config.data.transfer or (term and term.weight == 0):
            raise UserError("this run did not learn to rewrite. Train one on data.transfer pairs.")
        return self.rewrite(snapshot.params, FORWARD, sentences, seed)

    def export(self, snapshot: Snapshot) -> Export | None:
        return prefix_model(self, snapshot)

    def represent(self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]) -> Representation:
        encoded = {name: self.prompt.sentences(some) for name, some in texts.items()}
        return Representation({at: self.pool(snapshot.params, it) for at, it in encoded.items()})

    def _discriminate(self, name: str, params: Tree, fwd: MpdlForward) -> Metrics:
        examples = getattr(fwd, name).rollout.examples
        real, synthetic = (judge(self.config.model, params, some) for some in examples)
        return {
            "loss": discrimination(real, synthetic),
            "accuracy": ((real > 0).mean() + (synthetic <= 0).mean()) / 2,
        }
