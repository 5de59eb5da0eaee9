"""The three stages of `voice`, and their batches."""

import dataclasses
import logging
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Int

from stylejax.data.batching.batches import HostShard, Sentences, draw
from stylejax.data.lengths import fit_corpora
from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.methods.base import Batch
from stylejax.methods.transformer.prompts import Prompt
from stylejax.methods.transformer.voice.config import VoiceMethodConfig
from stylejax.methods.transformer.voice.recall import recall
from stylejax.methods.transformer.voice.speech import impersonal, joined
from stylejax.models.transformer.seq2seq import Capacity
from stylejax.training.task import Reads

# Each stage has the name of its term.
DIALOGUE, SPEECH, DISTILLATION = STAGES = "dialogue", "speech", "distillation"

# These shares of the dialogue are given no context, and say a fact of the user's again.
_SILENT, _RECALL = 0.3, 0.12
# Most replies of fewer words than this are stock phrases, which would suit any context.
_SHORTEST = 5

log = logging.getLogger(__name__)


class VoiceRows(NamedTuple):
    """A `text` that follows its `context`, in a `voice`. 0 is plain, and styles count from 1.

    A text that `recalls` says again a fact that the user gave.
    """

    context: Sentences
    text: Sentences
    voice: Int[Any, " batch"]
    recalls: Bool[Any, " batch"]


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Stage:
    """A stage's name, and a `capacity` that holds any part of its batches."""

    name: str
    capacity: Capacity


def stage_steps(config: VoiceMethodConfig) -> dict[str, range]:
    """Returns each stage's steps, counted from 1. The later two last longer for each voice."""
    ends = np.cumsum([0, *config.stage_lengths])
    edges = (1 + np.round(config.train.steps * ends / ends[-1])).astype(int).tolist()
    return dict(zip(STAGES, map(range, edges, edges[1:]), strict=True))


def stage_at(config: VoiceMethodConfig, step: int) -> str:
    """Returns the stage of a batch, counted from 0. Rollouts may be sampled past the last."""
    stages = stage_steps(config).items()
    return next((name for name, steps in stages if step + 1 in steps), DISTILLATION)


class _Strata:
    """Records by length, in a stratum for each place in a batch.

    So every batch has much the same number of tokens, and the most that it can have is known.
    """

    def __init__(self, name: str, rows: VoiceRows, sizes: np.ndarray, count: int) -> None:
        self.name, self.rows = name, rows
        order = np.argsort(sizes, kind="stable")
        parts = np.array_split(np.repeat(order, -(-count // len(order))), count)
        # The longest goes next to the shortest, so that devices get equal work.
        self._parts = [parts[n // 2 if n % 2 else -1 - n // 2] for n in range(count)]
        self.most = np.array([sizes[part].max() for part in self._parts])

    def take(self, seed: int, place: int, visit: int) -> VoiceRows:
        part = self._parts[place]
        row = part[draw(seed, f"{self.name}/{place}", len(part), 1, visit)]
        return jax.tree.map(lambda leaf: leaf[row], self.rows)


class VoiceLoader:
    """Gives each step's batch, whose `layout` is its `Stage`. Validation is always of the last."""

    def __init__(
        self, config: Any, prompt: Prompt, corpora: Corpora, split: str, shard: HostShard
    ) -> None:
        model, size = config.model, config.train.batch_size
        self._config, self._shard, self._training = config, shard, split == "train"
        reader = dataclasses.replace(prompt, length=model.training_context_length)
        writer = dataclasses.replace(prompt, length=model.length)
        corpora = fit_corpora(corpora, split, count := token_counter(writer), model.length)

        given = corpora["dialogue"][split]
        pairs = [pair for pair in given if len(pair.response.split()) >= _SHORTEST]
        pairs = pairs if 4 * len(pairs) > len(given) else given
        asked = recall(given, int(_RECALL * len(pairs)), config.data.lowercase)
        pairs, recalls = pairs + asked, np.repeat([False, True], [len(pairs), len(asked)])
        context = reader.contexts(pair.context for pair in pairs)
        text = writer.sentences(pair.response for pair in pairs)
        silence = reader.contexts([()])
        silent = np.random.default_rng(0).random(len(pairs)) < _SILENT
        fewer = Sentences(
            np.where(silent[:, None], silence.tokens, context.tokens),
            np.where(silent, silence.lengths, context.lengths),
        )
        rows = VoiceRows(context, text, 0 * text.lengths, recalls)
        plain = _Strata(DIALOGUE, rows._replace(context=fewer), fewer.lengths + text.lengths, size)
        taught = _Strata(DISTILLATION, rows, context.lengths + model.length + 1, size)
        self._strata = {DIALOGUE: [plain], SPEECH: [], DISTILLATION: [taught]}
        for name, splits in corpora.voices.items() if self._training else ():
            sentences = impersonal([record.text for record in splits[split]], corpora.language)
            counts = f"{len(sentences):,}", f"{len(splits[split]) - len(sentences):,}"
            log.info("The voice %s learns from %s sentences. Names rule out %s.", name, *counts)
            texts = joined(sentences, _SHORTEST, count, model.length, corpora.language)
            said = writer.sentences(texts)
            none = 0 * said.lengths
            rows = VoiceRows(silence.take(none), said, none, none.astype(bool))
            self._strata[SPEECH].append(_Strata(name, rows, said.lengths, size))

    def __call__(self, step: int, reads: Reads) -> Batch:
        config = self._config
        stage = stage_at(config, step) if self._training else DISTILLATION
        strata, places = self._strata[stage], np.arange(config.train.batch_size)
        voices = (places + step) % len(config.shares)
        drawn = [
            strata[voice % len(strata)].take(config.seed, place, step // len(strata))
            for place, voice in enumerate(voices)
        ]
        rows = jax.tree.map(lambda *leaves: np.concatenate(leaves), *drawn)
        rows = rows._replace(voice=(1 + voices) * (stage != DIALOGUE))
        most = self._shard.cut(np.max([stratum.most for stratum in strata], 0))
        both, texts = most.sum(1).max(), np.minimum(most, config.model.length + 1).sum(1).max()
        sizes = both, texts, both, most.max(), len(config.shares) if stage != DIALOGUE else 1
        batch = Batch(rows, places, Stage(stage, Capacity(*map(int, sizes))))
        return jax.tree.map(self._shard.own, batch)
