"""A fine-tuned BERT, the style judge of both papers."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import optax
from jaxtyping import Float, Int

from stylejax.config.judge import JudgeConfig
from stylejax.data.batching.batches import pad
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges.base import Labelled, StyleJudge
from stylejax.evaluation.judges.encoder import Encoder, source_of
from stylejax.models.ngram import sigmoid
from stylejax.models.transformer.encoder import BertClassifier, pretrained_classifier

_HELD_OUT_MOST = 4000


class _Classifier(Encoder):
    network = BertClassifier


@dataclasses.dataclass
class BertJudge(StyleJudge):
    kind = "bert"

    encoder: _Classifier
    lowercase: bool
    accuracy: float
    signature: str

    @classmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        source, random = source_of(config), np.random.default_rng(config.seed)
        encoder = _Classifier.start(source, pretrained_classifier(source, random), config)
        options, lowercase = config.options, config.data.lowercase
        train = splits["train"].capped(options.examples)
        rows = encoder.tokenise(train.texts)
        texts, size = pad(rows, max(map(len, rows))), min(options.batch_size, len(rows))
        batches = np.vstack([_epoch(texts.lengths, size, random) for _ in range(options.epochs)])
        encoder.fine_tune(
            config,
            steps=len(batches),
            capacity=int(texts.lengths[batches].sum(-1).max()),
            batch=lambda index: (texts.take(batches[index]), train.styled[batches[index]]),
            loss=lambda logits, styled: optax.sigmoid_binary_cross_entropy(logits, styled).mean(),
        )
        test = splits["test"].capped(_HELD_OUT_MOST)
        accuracy = float(np.mean((np.array(encoder(test.texts)) > 0) == test.styled))
        return cls(encoder, lowercase, accuracy, f"bert-{encoder.digest(str(lowercase))}")

    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        logits = self.encoder([normalise(text, self.lowercase) for text in texts])
        return sigmoid(np.array(logits, float))


def _epoch(
    lengths: Int[np.ndarray, " texts"], size: int, random: np.random.Generator
) -> Int[np.ndarray, "batches size"]:
    """Returns an epoch's batches, each with a text from every band of lengths to even them out."""
    kept = random.permutation(len(lengths))[: len(lengths) // size * size]
    bands = kept[np.argsort(lengths[kept], kind="stable")].reshape(size, -1)
    return random.permuted(bands, axis=1).T
