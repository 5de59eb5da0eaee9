"""A fine-tuned BERT, the style judge of both papers."""

import functools
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import Config
from stylejax.data.batching.batches import Sentences, pad
from stylejax.evaluation.judges.base import Judge, Labelled
from stylejax.evaluation.judges.encoder import Encoder, FineTuning, source_of
from stylejax.models.ngram import sigmoid
from stylejax.models.transformer.encoder import BertClassifier, pretrained_classifier
from stylejax.training.task import Params, Reads, TermFn

_HELD_OUT_MOST = 4000

log = logging.getLogger(__name__)


class BertJudge(Judge):
    kind = "bert"

    def __init__(self, encoder: Encoder, lowercase: bool) -> None:
        self.encoder, self.lowercase = encoder, lowercase
        self._known: dict[str, float] = {}

    @classmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        source, random = source_of(config), np.random.default_rng(config.seed)
        params = pretrained_classifier(source, random)
        encoder = Encoder.start(BertClassifier, source, params, config)
        _Classifying(encoder, config, splits["train"].capped(config.options.examples), random).run()
        judge, test = cls(encoder, config.data.lowercase), splits["test"].capped(_HELD_OUT_MOST)
        judge.accuracy = float(np.mean((judge.weigh(test.texts) > 0.5) == test.styled))
        return judge

    @classmethod
    def read(cls, manifest: dict[str, Any], folder: Path) -> Self:
        encoder, manifest = Encoder.read(BertClassifier, manifest, folder)
        judge = cls(encoder, manifest["lowercase"])
        judge.accuracy, judge.signature = manifest["accuracy"], manifest["signature"]
        return judge

    def write(self, folder: Path) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("lowercase", "accuracy", "signature")}
        return self.encoder.write(folder) | own

    @functools.cached_property
    def signature(self) -> str:
        return f"bert-{self.encoder.digest(str(self.lowercase))}"

    def weigh(self, normalised: Sequence[str]) -> Float[np.ndarray, " texts"]:
        """A report asks about the same texts many times, so verdicts are remembered."""
        new = [text for text in dict.fromkeys(normalised) if text not in self._known]
        logits = np.array(self.encoder(_first_tokens(self.encoder, new)), float)
        self._known.update(zip(new, sigmoid(logits), strict=True))
        return np.array([self._known[text] for text in normalised])


class _Verdicts(NamedTuple):
    logits: Float[Array, " batch"]
    styled: Bool[Array, " batch"]


class _Classifying(FineTuning):
    def __init__(
        self, encoder: Encoder, config: JudgeConfig, train: Labelled, random: np.random.Generator
    ) -> None:
        options, rows = config.options, _first_tokens(encoder, train.texts)
        self._texts, self._styled = pad(rows, max(map(len, rows))), train.styled
        size, lengths = min(options.batch_size, len(rows)), self._texts.lengths
        self._batches = np.vstack([_deal(lengths, size, random) for _ in range(options.epochs)])
        self.capacity, steps = int(lengths[self._batches].sum(-1).max()), len(self._batches)
        super().__init__(encoder, config, steps, size)
        log.info("Fine-tuning %s on %d texts, in %d steps.", config.pretrained, len(rows), steps)

    @classmethod
    def terms(cls, config: Config) -> Mapping[str, TermFn]:
        return {"style": lambda verdicts, key: optax.sigmoid_binary_cross_entropy(*verdicts)}

    def batch(self, index: int) -> tuple[Sentences, np.ndarray]:
        return self._texts.take(self._batches[index]), self._styled[self._batches[index]]

    def forward(
        self, params: Params, batch: Any, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> _Verdicts:
        texts, styled = batch
        return _Verdicts(self.outputs(params, texts), styled)


def _first_tokens(encoder: Encoder, texts: Sequence[str]) -> list[list[int]]:
    return [[*row[:-1][: encoder.length - 1], row[-1]] for row in encoder.tokenise(texts)]


def _deal(
    lengths: Int[np.ndarray, " texts"], size: int, random: np.random.Generator
) -> Int[np.ndarray, "batches size"]:
    """An epoch's batches. Each has a text from every band of lengths, so all are about as full."""
    kept = random.permutation(len(lengths))[: len(lengths) // size * size]
    bands = kept[np.argsort(lengths[kept], kind="stable")].reshape(size, -1)
    return random.permuted(bands, axis=1).T
