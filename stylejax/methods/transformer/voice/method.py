"""`voice`: a plain adapter that learns to converse, and on top of it an adapter for each voice."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.data.batching.batches import HostShard, Sentences
from stylejax.data.batching.layout import Layout, lay_out
from stylejax.data.loader import Corpora
from stylejax.decoding.sampling import sampler
from stylejax.decoding.search import decode
from stylejax.keys import named_key
from stylejax.methods.base import Export
from stylejax.methods.transformer.export.chat import peft_adapter
from stylejax.methods.transformer.voice import objective
from stylejax.methods.transformer.voice.base import ChatMethod, Speaker
from stylejax.methods.transformer.voice.batch import (
    DIALOGUE,
    DISTILLATION,
    SPEECH,
    Batch,
    Rows,
    VoiceFeed,
    stage_steps,
)
from stylejax.methods.transformer.voice.config import VoiceConfig
from stylejax.methods.transformer.voice.objective import VoiceForward
from stylejax.models.softmax import log_probability
from stylejax.models.transformer import lora
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.causal import Weights
from stylejax.models.transformer.seq2seq import States
from stylejax.models.transformer.stack import Transformer
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import FROZEN, MODEL, DataLoader, Params, Reads, TrainingStage
from stylejax.trees import Tree

# What each stage trains. A voice is its expert plus its `changes`, so it starts as that expert.
# Only a run with no pretrained model has a `backbone` of its own.
_TRAINS = {DIALOGUE: ("plain",), SPEECH: ("experts",), DISTILLATION: ("changes",)}

_ROLLOUT_TOP_K = 20


class Voice(ChatMethod):
    config: VoiceConfig
    config_type = VoiceConfig
    built_in = (objective.dialogue, objective.speech, objective.distillation)
    optional: ClassVar[Reads] = frozenset({"response_states", "divergence"})
    rolled_out: ClassVar[Reads] = frozenset({"divergence"})
    # The teacher is still learning in the first two stages, so their losses do not compare.
    selection = None

    @classmethod
    def complete(cls, config: Any, given: Settings) -> Any:
        config = super().complete(config, given)
        if "steps" in given.get("train", {}):
            return config
        train = dataclasses.replace(config.train, steps=sum(config.stage_lengths))
        return dataclasses.replace(config, train=train)

    def stages(self) -> dict[str, TrainingStage]:
        trains = _TRAINS if self.freezes else _TRAINS | {DIALOGUE: ("plain", "backbone")}
        return {
            name: TrainingStage(steps, trains[name], (name,))
            for name, steps in stage_steps(self.config).items()
        }

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        return VoiceFeed(self.config, self.prompt, corpora, split, shard)

    def init(self, key: PRNGKeyArray) -> Params:
        sizes, rank = self.backbone.architecture, self.config.model.lora.rank
        experts = lora.init(named_key(key, "experts"), sizes, rank * len(self.config.voices))
        own = {
            "plain": lora.init(named_key(key, "plain"), sizes, rank),
            "experts": experts,
            "changes": jax.tree.map(jnp.zeros_like, experts),
        }
        if not self.freezes:
            own["backbone"] = dict(Transformer(sizes).init(key, method="create")["params"])
        return {MODEL: own}

    def warm_start(self, params: Params, pretrained: Tree) -> Params:
        return params

    def roll_out(self, name: str, params: Params, rows: Rows, keys: PRNGKeyArray) -> Sentences:
        model, form = self.config.model, self.prompt.format
        weights = self._weights(params, DISTILLATION)
        begun = self.causal(form).start(weights, rows.voice, rows.context, model.length + 1)
        first = jnp.full(len(keys), form.closing[-1], jnp.int32)
        rules = dataclasses.replace(self.rules, max_length=model.length, min_length=1)
        choose = sampler(keys, model.rollout_temperature, _ROLLOUT_TOP_K)
        found = decode(*begun, first, rules, choose).sentences
        return found.take(np.s_[:, None])

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> VoiceForward:
        rows, stage = batch.rows, batch.stage
        teaching = stage.name == DISTILLATION and "divergence" in reads
        if teaching:
            rows = rows._replace(text=batch.rollouts["divergence"].take(np.s_[:, 0]))
        weights = self._weights(params, stage.name)
        layout = lay_out(rows.text.real(), stage.capacity)
        states = self._states(weights, rows, stage.name != SPEECH, layout, stage.capacity)
        logits = weights.logits(states, layout)
        likelihood = layout.row_means(log_probability(logits, layout.to_list(rows.text.tokens), 0))
        divergence, hidden = jnp.zeros_like(likelihood), None
        if teaching:
            wanted = self._teacher(jax.lax.stop_gradient(params), rows, layout, stage.capacity)
            divergence = layout.row_means(objective.divergence(wanted, jax.nn.log_softmax(logits)))
        if "response_states" in reads:
            hidden = States.of(states, layout, rows.voice)
        return VoiceForward(rows, likelihood, hidden, divergence if "divergence" in reads else None)

    def speaker(self, params: Params, strength: float) -> Speaker:
        shares = [1, *(strength * share for share in self.config.shares.values())]
        gates = np.repeat(np.array([shares], np.float32), self.config.model.lora.rank, axis=1)
        return Speaker(
            self.chat, self.prompt, self._weights(params, DISTILLATION)._replace(gates=gates)
        )

    def export_adapter(self, snapshot: Snapshot, base: str) -> Export:
        return peft_adapter(self, self.speaker(snapshot.params, self.config.decode.strength), base)

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        other, own = super().without_other_voices(params)[0], params[MODEL]
        kept = np.repeat(np.array([*self.config.shares.values()]) > 0, self.config.model.lora.rank)
        voices = {part: lora.select(own[part], kept) for part in ("experts", "changes")}
        return other, params | {MODEL: own | voices}

    def _weights(self, params: Params, stage: str) -> Weights:
        """As that stage knows them. A row's blend is its voice."""
        own, rank = params[MODEL], self.config.model.lora.rank
        backbone = params[FROZEN] if self.freezes else own["backbone"]
        if stage == DIALOGUE:
            return Weights(backbone, own["plain"], jnp.ones((1, rank)))
        parts = [own["experts"], own["changes"]] if stage == DISTILLATION else [own["experts"]]
        gates = np.eye(1 + len(self.config.voices), dtype=np.float32)
        gates[:, 0] = 1
        adapter = _beside(self.backbone.architecture, own["plain"], parts)
        return Weights(backbone, adapter, jnp.repeat(gates, rank, axis=1))

    def _states(
        self, weights: Weights, rows: Rows, with_context: bool, layout: Layout, capacity: int | None
    ) -> Float[Array, "tokens width"]:
        model = self.causal(self.prompt.format, silent=not with_context)
        model = dataclasses.replace(model, remat=self.config.model.remat)
        context = rows.context if with_context else None
        return model.states(weights, rows.voice, context, rows.text, layout, capacity)

    def _teacher(self, params: Params, rows: Rows, layout: Layout, capacity: int) -> Array:
        model, plain = self.config.model, rows._replace(voice=0 * rows.voice)
        answering = self._states(self._weights(params, DIALOGUE), plain, True, layout, capacity)
        both = jax.tree.map(lambda *each: jnp.concatenate(each), plain, rows)
        doubled, experts = lay_out(both.text.real()), self._weights(params, SPEECH)
        silent = doubled.to_rows(self._states(experts, both, False, doubled, len(doubled.row)))
        unasked, expert = map(layout.to_list, jnp.split(silent, 2))
        free = objective.freedom(experts.logits(answering, layout), rows.recalls[layout.row])
        guided, natural = (
            experts.logits(objective.guide(answering, unasked, expert, *pulls), layout)
            for pulls in ((free * model.guidance, model.context_guidance), (free, 0))
        )
        return objective.teach(guided, natural, rows, layout, self.prompt.end)


@functools.partial(jax.jit, static_argnums=0)
def _beside(sizes: Architecture, plain: Tree, parts: Sequence[Tree]) -> Tree:
    return lora.concatenate([plain, jax.tree.map(lambda *each: sum(each), *parts)], sizes)
