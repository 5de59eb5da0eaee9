"""A fine-tuned BERT, the judge of both papers."""

import dataclasses
import functools
import hashlib
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float, Int
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from stylejax.config.judge import BERT_EXAMPLES, JudgeConfig
from stylejax.data.batching.batches import Sentences, pad
from stylejax.decoding.devices import map_devices
from stylejax.errors import UserError
from stylejax.evaluation.judges.base import Judge, Labelled
from stylejax.models.ngram import sigmoid
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.encoder import BertClassifier, pretrained_classifier
from stylejax.models.transformer.hub import ENCODERS, Pretrained
from stylejax.runs import migrations

_WEIGHTS, _TOKENISER = "weights.safetensors", "tokenizer.json"

# What one jitted call judges at most.
_ROWS, _TOKENS = 64, 768
_HELD_OUT_MOST = 4000
_WARMUP, _WEIGHT_DECAY = 0.1, 0.01
_REPORTS = 20

log = logging.getLogger(__name__)


class BertJudge(Judge):
    kind = "bert"

    def __init__(
        self, sizes: Architecture, params: Any, tokeniser: Tokenizer, length: int, lowercase: bool
    ) -> None:
        self.model, self.params, self.tokeniser = BertClassifier(sizes), params, tokeniser
        self.length, self.lowercase = length, lowercase
        # Text that spells a special token stays text.
        tokeniser.encode_special_tokens = True
        tokeniser.no_padding()
        tokeniser.enable_truncation(length)
        self._apply = jax.jit(self.model.apply, static_argnums=2)
        self._known: dict[str, float] = {}

    @classmethod
    def check(cls, config: JudgeConfig) -> None:
        name, length = config.pretrained, config.judge.length
        if length > (positions := Backbone(_source(config).config).architecture.positions):
            raise UserError(f"judge.length is {length}, and {name} has {positions} positions.")

    @classmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        source, random = _source(config), np.random.default_rng(config.seed)
        sizes, tokeniser = (
            Backbone(source.config).architecture,
            source.tokeniser().backend_tokenizer,
        )
        params = jax.device_put(pretrained_classifier(source, random))
        judge = cls(sizes, params, tokeniser, config.judge.length, config.data.lowercase)
        judge._train(config, splits["train"].capped(config.judge.examples or BERT_EXAMPLES), random)
        test = splits["test"].capped(_HELD_OUT_MOST)
        judge.accuracy = float(np.mean((judge.weigh(test.texts) > 0.5) == test.styled))
        return judge

    @classmethod
    def read(cls, manifest: dict[str, Any], folder: Path) -> Self:
        manifest, tensors = migrations.judge(manifest, load_file(folder / _WEIGHTS))
        params = jax.device_put(unflatten_dict(tensors, sep="/"))
        tokeniser = Tokenizer.from_buffer((folder / _TOKENISER).read_bytes())
        sizes = Architecture(**manifest["architecture"])
        judge = cls(sizes, params, tokeniser, manifest["length"], manifest["lowercase"])
        judge.accuracy, judge.signature = manifest["accuracy"], manifest["signature"]
        return judge

    def write(self, folder: Path) -> dict[str, Any]:
        save_file(flatten_dict(jax.device_get(self.params), sep="/"), folder / _WEIGHTS)
        (folder / _TOKENISER).write_text(self.tokeniser.to_str(), encoding="utf-8")
        return {
            "architecture": dataclasses.asdict(self.model.architecture),
            "length": self.length,
            "lowercase": self.lowercase,
            "accuracy": self.accuracy,
            "signature": self.signature,
        }

    @functools.cached_property
    def signature(self) -> str:
        digest = hashlib.sha256(f"{self.length} {self.lowercase}".encode())
        for leaf in jax.tree.leaves(self.params):
            digest.update(np.asarray(leaf).tobytes())
        return f"bert-{digest.hexdigest()[:8]}"

    def weigh(self, normalised: Sequence[str]) -> Float[np.ndarray, " texts"]:
        """A report asks about the same texts many times, so verdicts are remembered."""
        new = [text for text in dict.fromkeys(normalised) if text not in self._known]
        logits = map_devices(self._logits, self.params, self._encode(new))
        self._known.update(zip(new, sigmoid(np.array(logits)), strict=True))
        return np.array([self._known[text] for text in normalised])

    def _logits(self, params: Any, texts: Sequence[list[int]]) -> list[float]:
        logits: list[float] = []
        for rows in _fill(texts):
            chunk = pad([*rows, *[[]] * (_ROWS - len(rows))], self.length)
            logits += self._apply({"params": params}, chunk, _TOKENS).tolist()[: len(rows)]
        return logits

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [row.ids for row in self.tokeniser.encode_batch(texts)]

    def _train(self, config: JudgeConfig, train: Labelled, random: np.random.Generator) -> None:
        options, rows = config.judge, self._encode(train.texts)
        texts = pad(rows, max(map(len, rows)))
        size = min(options.batch_size, len(rows))
        batches = np.vstack([_deal(texts.lengths, size, random) for _ in range(options.epochs)])
        capacity, steps = int(texts.lengths[batches].sum(-1).max()), len(batches)
        warmup, peak = math.ceil(_WARMUP * steps), options.learning_rate
        optimiser = optax.chain(
            optax.clip_by_global_norm(1.0),
            optax.adamw(
                lambda done: peak * jax.lax.min((done + 1) / warmup, 1 - done / steps),
                weight_decay=_WEIGHT_DECAY,
            ),
        )

        def loss(params: Any, batch: Sentences, styled: Array) -> Array:
            logits = self.model.apply({"params": params}, batch, capacity)
            return optax.sigmoid_binary_cross_entropy(logits, styled).mean()

        @functools.partial(jax.jit, donate_argnums=(0, 1))
        def update(params: Any, state: Any, *batch: Any) -> tuple[Any, Any, Array]:
            value, gradient = jax.value_and_grad(loss)(params, *batch)
            changes, state = optimiser.update(gradient, state, params)
            return optax.apply_updates(params, changes), state, value

        log.info("Fine-tuning %s on %d texts, in %d steps.", config.pretrained, len(rows), steps)
        state, losses, every = jax.jit(optimiser.init)(self.params), [], math.ceil(steps / _REPORTS)
        for step, batch in enumerate(batches, 1):
            taken = texts.take(batch), train.styled[batch]
            self.params, state, value = update(self.params, state, *taken)
            losses.append(float(value))
            if not math.isfinite(losses[-1]):
                raise UserError("the judge's loss stopped being finite. Lower judge.learning_rate.")
            if step % every == 0:
                log.info("Step %d of %d: loss %.3f", step, steps, np.mean(losses[-every:]))


def _source(config: JudgeConfig) -> Pretrained:
    return Pretrained(config.pretrained, "judge.pretrained", ENCODERS)


def _deal(
    lengths: Int[np.ndarray, " texts"], size: int, random: np.random.Generator
) -> Int[np.ndarray, "batches size"]:
    """An epoch's batches. Each has a text from every band of lengths, so all are about as full."""
    kept = random.permutation(len(lengths))[: len(lengths) // size * size]
    bands = kept[np.argsort(lengths[kept], kind="stable")].reshape(size, -1)
    return random.permuted(bands, axis=1).T


def _fill(rows: Sequence[list[int]]) -> Iterator[list[list[int]]]:
    chunk: list[list[int]] = []
    for row in rows:
        if len(chunk) == _ROWS or sum(map(len, chunk)) + len(row) > _TOKENS:
            yield chunk
            chunk = []
        chunk.append(row)
    if chunk:
        yield chunk
