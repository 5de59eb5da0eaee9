"""`voice`: a plain adapter that learns to converse, and on top of it an adapter for each voice."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.data.batching.batches import HostShard, Sentences
from stylejax.data.loader import Corpora
from stylejax.decoding.sampling import sampler
from stylejax.decoding.search import decode
from stylejax.keys import named_key
from stylejax.methods.base import Batch, Method
from stylejax.methods.protocols import Export
from stylejax.methods.responder import Responder
from stylejax.methods.transformer.assets import LAYER_PATHS
from stylejax.methods.transformer.batch import empty
from stylejax.methods.transformer.export.chat import peft_adapter
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice import batch as batches
from stylejax.methods.transformer.voice import objective
from stylejax.methods.transformer.voice.base import ChatMethod
from stylejax.methods.transformer.voice.batch import DIALOGUE, DISTILLATION, SPEECH, VoiceRows
from stylejax.methods.transformer.voice.config import VoiceMethodConfig
from stylejax.models.softmax import log_probability
from stylejax.models.transformer import lora, seq2seq
from stylejax.models.transformer.model import init
from stylejax.models.transformer.packing import PackedBatch
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, Capacity, Seq2Seq, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import FROZEN, MODEL, DataLoader, Params, Reads, TrainingStage
from stylejax.trees import Tree

# Each stage trains these. A voice is its expert plus its `changes`, so it starts as that expert.
# Only a run with no pretrained model has a `backbone` of its own.
_TRAINS = {DIALOGUE: ("plain",), SPEECH: ("experts",), DISTILLATION: ("changes",)}

_ROLLOUT_TOP_K = 20


class Voice(ChatMethod, Method):
    config: VoiceMethodConfig
    config_type = VoiceMethodConfig
    layer_paths = LAYER_PATHS
    built_in = (objective.dialogue, objective.speech, objective.distillation)
    optional = frozenset({"response_states", "divergence"})
    rolled_out = frozenset({"divergence"})
    # The teacher is still learning in the first two stages, so their losses do not compare.
    selection = None

    @classmethod
    def complete(cls, config: Any, given: Settings) -> Any:
        if "steps" in given.get("train", {}):
            return config
        train = dataclasses.replace(config.train, steps=sum(config.stage_lengths))
        return dataclasses.replace(config, train=train)

    def stages(self) -> dict[str, TrainingStage]:
        trains = _TRAINS if self.freezes else _TRAINS | {DIALOGUE: ("plain", "backbone")}
        return {
            name: TrainingStage(steps, trains[name], (name,))
            for name, steps in batches.stage_steps(self.config).items()
        }

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        return batches.VoiceLoader(self.config, self.assets.prompt, corpora, split, shard)

    def init(self, key: PRNGKeyArray) -> Params:
        sizes, rank = self.assets.backbone.architecture, self.config.model.lora.rank
        experts = lora.init(named_key(key, "experts"), sizes, rank * len(self.config.shares))
        own = {
            "plain": lora.init(named_key(key, "plain"), sizes, rank),
            "experts": experts,
            "changes": jax.tree.map(jnp.zeros_like, experts),
        }
        if not self.freezes:
            own["backbone"] = init(key, sizes)
        return {MODEL: own}

    def roll_out(self, name: str, params: Params, rows: VoiceRows, keys: PRNGKeyArray) -> Sentences:
        model = self.config.model
        bound = self._weights(params, DISTILLATION).bind(self.assets.module())
        begun = bound.step, bound.start(in_domain(rows.context, CONTEXT), PLAIN + rows.voice)
        first = jnp.full(len(keys), seq2seq.FIRST, jnp.int32)
        rules = dataclasses.replace(self.assets.rules, max_length=model.length, min_length=1)
        choose = sampler(keys, model.rollout_temperature, _ROLLOUT_TOP_K)
        return decode(*begun, first, rules, choose).sentences.take(np.s_[:, None])

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.VoiceForward:
        rows, stage = batch.rows, batch.layout
        teaching = stage.name == DISTILLATION and "divergence" in reads
        if teaching:
            rows = rows._replace(text=batch.rollouts["divergence"].take(np.s_[:, 0]))
        model = self._model(params, stage.name)
        states, packed = _hidden(model, rows, stage.name != SPEECH, stage.capacity)
        logits = model.logits(states)
        likelihood = packed.row_means(log_probability(logits, packed.pack(rows.text.tokens), 0))
        divergence, hidden = jnp.zeros_like(likelihood), None
        if teaching:
            wanted = self._teacher(jax.lax.stop_gradient(params), rows, stage.capacity)
            divergence = packed.row_means(objective.divergence(wanted, jax.nn.log_softmax(logits)))
        if "response_states" in reads:
            hidden = seq2seq.States.of(states, packed, rows.voice)
        read = divergence if "divergence" in reads else None
        return objective.VoiceForward(rows, likelihood, hidden, read)

    def responder(self, snapshot: Snapshot, strength: float) -> Responder:
        shares = [1, *(strength * share for share in self.config.shares.values())]
        gates = np.repeat(np.array([shares], np.float32), self.config.model.lora.rank, axis=1)
        weights = self._weights(snapshot.params, DISTILLATION)._replace(gates=gates)
        return chat_responder(self.assets, self.config.decode, weights)

    def export_adapter(self, snapshot: Snapshot, base: str) -> Export:
        return peft_adapter(self.responder(snapshot, self.config.decode.strength), base)

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        other, own = super().without_other_voices(params)[0], params[MODEL]
        kept = np.repeat(np.array([*self.config.shares.values()]) > 0, self.config.model.lora.rank)
        voices = {part: lora.select(own[part], kept) for part in ("experts", "changes")}
        return other, params | {MODEL: own | voices}

    def _weights(self, params: Params, stage: str) -> Weights:
        """Returns the adapters that a stage has, side by side, and each voice's gates."""
        own, rank = params[MODEL], self.config.model.lora.rank
        backbone = params[FROZEN] if self.freezes else own["backbone"]
        if stage == DIALOGUE:
            return Weights(backbone, own["plain"])
        parts = [own["experts"], own["changes"]] if stage == DISTILLATION else [own["experts"]]
        gates = np.eye(1 + len(self.config.shares), dtype=np.float32)
        gates[:, 0] = 1
        return Weights(backbone, _beside(own["plain"], parts), gates=np.repeat(gates, rank, axis=1))

    def _model(self, params: Params, stage: str) -> Seq2Seq:
        assets = self.assets.without_context() if stage == SPEECH else self.assets
        return self._weights(params, stage).bind(assets.module(remat=self.config.model.remat))

    def _teacher(self, params: Params, rows: VoiceRows, capacity: Capacity) -> Array:
        """Returns the guided log-probabilities that the last stage learns."""
        model, plain = self.config.model, rows._replace(voice=0 * rows.voice)
        answering, packed = _hidden(self._model(params, DIALOGUE), plain, True, capacity)
        # The experts' model reads each text twice with no context: plainly, and in its voice.
        both = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), plain, rows)
        experts, tokens = self._model(params, SPEECH), 2 * capacity.targets
        room = Capacity(0, tokens, tokens, model.length + 1, capacity.mappings + 1)
        silent, doubled = _hidden(experts, both, False, room)
        unasked, expert = map(packed.pack, jnp.split(doubled.unpack(silent), 2))
        scale = objective.guidance_scale(
            experts.logits(answering), rows.recalls[packed.segment_ids]
        )
        guided, natural = (
            experts.logits(objective.guide(answering, unasked, expert, *weights))
            for weights in ((scale * model.guidance, model.context_guidance), (scale, 0))
        )
        return objective.teach(guided, natural, rows, packed, self.assets.prompt.end)


def _hidden(
    model: Seq2Seq, rows: VoiceRows, with_context: bool, capacity: Capacity
) -> tuple[Float[Array, "tokens width"], PackedBatch]:
    source = in_domain(rows.context if with_context else empty(len(rows.voice)), CONTEXT)
    return model.hidden(source, seq2seq.Text(rows.text, PLAIN + rows.voice), capacity=capacity)


@jax.jit
def _beside(plain: Tree, parts: Sequence[Tree]) -> Tree:
    return lora.concatenate([plain, jax.tree.map(lambda *leaves: sum(leaves), *parts)])
