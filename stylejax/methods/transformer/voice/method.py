"""`voice`: the chat model decides what to say, and an adapter for each voice decides how.

A voice's rewriter learns first. It then restyles the untouched model's answers, and the voice,
which starts as that rewriter, learns to give those replies in one pass.
"""

import dataclasses
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray

from stylejax import storage
from stylejax.config.files import Settings
from stylejax.data.batching.batches import HostShard
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.documents import Rewrite, Sentence, restyle
from stylejax.data.text.names import Hashed, Names
from stylejax.errors import UserError
from stylejax.keys import named_key
from stylejax.methods.base import Batch, Method
from stylejax.methods.protocols import Example, Export, Show
from stylejax.methods.responder import Responder
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.assets import LAYER_PATHS, TransformerAssets
from stylejax.methods.transformer.export.chat import peft_adapter
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice import batch, examples, objective
from stylejax.methods.transformer.voice.asides import Asides, blend_asides, find_asides
from stylejax.methods.transformer.voice.base import ChatMethod
from stylejax.methods.transformer.voice.batch import DISTILLATION, REWRITING
from stylejax.methods.transformer.voice.config import VoiceMethodConfig
from stylejax.methods.transformer.voice.meaning import MeaningFilter
from stylejax.methods.transformer.voice.pairs import Paraphraser
from stylejax.methods.transformer.voice.repetition import Variation
from stylejax.methods.transformer.voice.replies import restyled_examples
from stylejax.methods.transformer.voice.rewriter import INSTRUCTION, Rewriter
from stylejax.methods.transformer.voice.writing import Writer
from stylejax.models.softmax import log_probability
from stylejax.models.transformer import lora, seq2seq
from stylejax.models.transformer.model import init
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import FROZEN, MODEL, DataLoader, Params, Reads, TrainingStage
from stylejax.trees import Tree

# Each stage trains these. A voice is its rewriter plus its `changes`, which start at zero.
_TRAINS = {REWRITING: "rewriters", DISTILLATION: "changes"}

# A rewriter learns from pairs that differ only a little, so strength 1 scales its adapter by this.
_PUSH = 1.2

# A few steps can make an aside ten times as likely, so the last weights have the tic of the last
# batches. The voice is their mean over this share of its steps.
_AVERAGED = 2 / 3

_STYLE = "style.json"


class Voice(ChatMethod, Method):
    config: VoiceMethodConfig
    config_type = VoiceMethodConfig
    optional_streams = ("transfer",)
    layer_paths = LAYER_PATHS
    built_in = (objective.rewriting, objective.distillation)
    optional = frozenset({"response_states"})
    # The two stages' losses do not compare, so the latest checkpoint is the best.
    selection = None

    # These are the style text's language, the names that no rewrite may bring in, and each
    # voice's asides.
    language = "en"
    names: Names | None = None
    asides: Mapping[str, Asides] = MappingProxyType({})
    # Until the first examples are written, these stand in for their shapes.
    stage, stage_examples = REWRITING, list[Example]()

    @classmethod
    def complete(cls, config: Any, given: Settings) -> Any:
        if "steps" in given.get("train", {}):
            return config
        steps = sum(config.model.stages) * len(config.shares)
        return dataclasses.replace(config, train=dataclasses.replace(config.train, steps=steps))

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return super().fit(config, corpora).refit(corpora)

    def refit(self, corpora: Corpora) -> Self:
        self.language, self.asides = corpora.language, {}
        for voice in corpora.voices:
            if found := Names.find(text := corpora.only([voice]).stylistic("train"), self.language):
                self.asides[voice] = find_asides(text, found)
                # The names of a run that this one starts from stay, as its weights know them.
                both = zip(self.names or (Hashed(), Hashed()), found, strict=True)
                self.names = Names(*(Hashed(known | Hashed.of(new)) for known, new in both))
        return self

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        method = super().load(config, folder)
        if not config.model.plain:
            with storage.parsing(folder / _STYLE) as content:
                method.language, method.asides, names = json.loads(content).values()
                method.names = names and Names(*map(Hashed, names))
        return method

    def save(self, folder: Path) -> None:
        super().save(folder)
        names = self.names and list(map(sorted, self.names))
        style = {"language": self.language, "asides": dict(self.asides), "names": names}
        storage.write_json(folder / _STYLE, style)

    def stages(self) -> dict[str, TrainingStage]:
        steps = batch.stage_steps(self.config)
        stages = {name: TrainingStage(steps[name], (_TRAINS[name],), (name,)) for name in steps}
        averaged = round(_AVERAGED * len(steps[DISTILLATION]))
        return stages | {DISTILLATION: stages[DISTILLATION]._replace(averaged=averaged)}

    def plan_examples(self, stage: str, corpora: Corpora) -> list[examples.Chunk]:
        # A sentence encoder that cannot be had should say so before any long work.
        MeaningFilter(self.config.model.meaning, self.assets.prompt.words, self.language)
        plan = examples.plan_pairs if stage == REWRITING else examples.plan_replies
        return list(plan(self.assets, corpora))

    def example_writer(self, stage: str, params: Params) -> Callable[[Any], list[Example | str]]:
        untouched, greedy = Weights(self._backbone(params), {}), SearchConfig(strategy="greedy")
        paraphrase = Paraphraser(self.assets, untouched, self.language)
        model = self.config.model
        told = self.assets.with_preamble([("system", model.instruction or examples.MANNER)])
        limited = told.with_limits(model.length, model.length)
        answer = Writer(chat_responder(limited, greedy, untouched), cached=True)

        @functools.cache
        def restyler_of(voice: int) -> Callable[[list[Example]], list[Example | str]]:
            name = self.config.data.voice_names[voice - 1]
            # The rewriter adds no asides here, since the examples share them out evenly.
            rewriter = self.in_voice(name)._rewriter(params, 1, asides={}, cached=True)
            return functools.partial(
                restyled_examples,
                rewrite=functools.partial(rewriter, seed=self.config.seed),
                asides=self.asides.get(name, {}),
                language=self.language,
                least=model.least_rewritten,
            )

        def write(chunk: examples.Chunk) -> list[Example | str]:
            if chunk.ready:
                return list(chunk.items)
            if stage == REWRITING:
                return examples.write_pairs(paraphrase, chunk)
            return restyler_of(chunk.voice)(examples.write_answers(answer, chunk))

        return write

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> DataLoader:
        if self.config.model.plain:
            raise UserError("model.plain is for the runs of earlier versions, and cannot train.")
        blanks = [Example(1 + voice, ("",), "") for voice in range(len(self.config.shares))]
        assets = functools.cache(self._assets)
        return batch.VoiceLoader(
            lambda: (self.stage, assets(self.stage), self.stage_examples or blanks), split, shard
        )

    def init(self, key: PRNGKeyArray) -> Params:
        sizes, rank = self.assets.backbone.architecture, self.config.model.lora.rank
        rewriters = lora.init(named_key(key, "rewriters"), sizes, rank * len(self.config.shares))
        own = {"rewriters": rewriters, "changes": jax.tree.map(jnp.zeros_like, rewriters)}
        if self.config.model.plain:
            own |= {"plain": lora.init(key, sizes, rank), "experts": own.pop("rewriters")}
        if not self.freezes:
            # A random model stands in, and no stage trains it. At the usual small scale, it would
            # only repeat its last token, and no adapter could make it sure of another.
            own["backbone"] = jax.tree.map(lambda x: 8 * x if x.ndim == 2 else x, init(key, sizes))
        return {MODEL: own}

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.VoiceForward:
        rows, stage, voices = batch.rows, batch.layout, len(self.config.shares)
        weights = self._weights(params, stage.name, np.eye(1 + voices)[:, 1:])
        model = weights.bind(self._assets(stage.name).module(remat=self.config.model.remat))
        source = seq2seq.in_domain(rows.context, seq2seq.CONTEXT)
        target = seq2seq.Text(rows.text, seq2seq.PLAIN + rows.voice)
        hidden, packed = model.hidden(source, target, capacity=stage.capacity)
        each = log_probability(model.logits(hidden), packed.pack(rows.text.tokens), 0)
        states = seq2seq.States.of(hidden, packed, rows.voice) if reads else None
        return objective.VoiceForward(rows, packed.row_means(each), states)

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """A checkpoint of the first stage has only rewriters, and so replies in two passes."""
        return {"two_passes": [1.0]} if self.stage == REWRITING else {}

    def responder(self, snapshot: Snapshot, strength: float) -> Responder:
        if self._needs_two_passes(snapshot, strength):
            raise UserError("this run has only its rewriter so far. Train it to the end first.")
        weights = self._weights(snapshot.params, DISTILLATION, self._blend(strength))
        return chat_responder(self._assets(DISTILLATION), self.config.decode, weights)

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        two_passes = self._needs_two_passes(snapshot, strength)
        replies = super().respond(snapshot, contexts, 0 if two_passes else strength, seed)
        if two_passes:
            rewrite = functools.partial(
                self.rewrite_sentences, snapshot, strength=strength, seed=seed
            )
            replies = restyle(replies, rewrite, self.language)
        pairs = zip(contexts, replies, strict=True)
        return [self._variation(context, strength, seed)(reply) for context, reply in pairs]

    def stream(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int, show: Show
    ) -> str:
        if self._needs_two_passes(snapshot, strength):
            return self.respond(snapshot, [context], strength, seed)[0]
        vary = self._variation(context, strength, seed)
        reply = super().stream(snapshot, context, strength, seed, lambda it: show(vary.so_far(it)))
        return vary(reply)

    def rewrite_sentences(
        self, snapshot: Snapshot, sentences: Sequence[Sentence], strength: float, seed: int
    ) -> list[Rewrite]:
        if self.config.model.plain:
            raise UserError("this run was made before voices had rewriters. Train a new one.")
        asides = blend_asides(self.asides, self.config.shares)
        return self._rewriter(snapshot.params, strength, asides)(sentences, seed)

    def export_adapter(self, snapshot: Snapshot, base: str) -> Export:
        if not (self.config.decode.strength or self.config.model.plain):
            raise UserError("at strength 0 the model is untouched, so there is no adapter.")
        return peft_adapter(self.responder(snapshot, self.config.decode.strength), base)

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        other, own = super().without_other_voices(params)[0], params[MODEL]
        kept = np.repeat(np.array([*self.config.shares.values()]) > 0, self.config.model.lora.rank)
        voices = {part: lora.select(own[part], kept) for part in own.keys() - {"plain", "backbone"}}
        other.asides = {
            name: self.asides[name] for name in self.asides if name in other.config.shares
        }
        return other, params | {MODEL: own | voices}

    def quoted(self, native: bool) -> list[str]:
        return [aside for asides in self.asides.values() for aside in asides if native]

    def _needs_two_passes(self, snapshot: Snapshot, strength: float) -> bool:
        """Says whether a reply is written plainly and then rewritten, as it is early in a run."""
        return bool(strength) and "two_passes" in snapshot.statistics

    def _variation(self, context: Context, strength: float, seed: int) -> Variation:
        """A reply that is not sampled stays the model's own, as an export would give it."""
        varies = strength and self.config.decode.strategy == "sample"
        asides = blend_asides(self.asides, self.config.shares) if varies else {}
        return Variation(asides, context, seed)

    def _rewriter(
        self, params: Params, strength: float, asides: Asides, cached: bool = False
    ) -> Rewriter:
        weights = self._weights(params, REWRITING, self._blend(_PUSH * strength))
        style = self.language, self.names, asides, strength * sum(self.config.shares.values())
        return Rewriter(self._assets(REWRITING), weights, *style, cached)

    def _assets(self, stage: str) -> TransformerAssets:
        """Returns the assets with that stage's system message, if it has one."""
        system = INSTRUCTION if stage == REWRITING else self.config.model.instruction
        return self.assets.with_preamble([("system", system)]) if system else self.assets

    def _backbone(self, params: Params) -> Tree:
        return params[FROZEN] if self.freezes else params[MODEL]["backbone"]

    def _blend(self, strength: float) -> np.ndarray:
        return strength * np.array([list(self.config.shares.values())])

    def _weights(self, params: Params, stage: str, shares: np.ndarray) -> Weights:
        """Returns a stage's adapters, side by side. Each row of `shares` has each voice's scale."""
        own = params[MODEL]
        adapter = own["experts" if "plain" in own else "rewriters"]
        if stage == DISTILLATION:
            adapter = jax.tree.map(jnp.add, adapter, own["changes"])
        if "plain" in own:
            adapter, shares = lora.concatenate([own["plain"], adapter]), np.insert(shares, 0, 1, 1)
        gates = np.repeat(shares.astype(np.float32), self.config.model.lora.rank, axis=1)
        return Weights(self._backbone(params), adapter, gates=gates)
