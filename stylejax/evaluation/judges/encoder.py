"""The BERT inside a judge: its tokeniser and files, and how it is fine-tuned and run."""

import dataclasses
import functools
import hashlib
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer
from tqdm import tqdm

from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import TrainConfig
from stylejax.data.batching.batches import Sentences, pad
from stylejax.decoding.devices import map_devices
from stylejax.errors import UserError
from stylejax.keys import named_key
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.hub import ENCODERS, Pretrained
from stylejax.precision import precision
from stylejax.runs import migrations
from stylejax.training import optimisers
from stylejax.trees import Tree

_WEIGHTS, _TOKENISER = "weights.safetensors", "tokenizer.json"

# One jitted call reads at most so many texts and tokens.
_ROWS, _TOKENS = 64, 768
# The loss is shown so many times in a training.
_REPORTS = 20

log = logging.getLogger(__name__)


def source_of(config: JudgeConfig) -> Pretrained:
    """Returns the pretrained BERT, having checked that it has room for `judge.length` tokens."""
    name, length = config.pretrained, config.options.length
    source = Pretrained(name, "judge.pretrained", ENCODERS)
    if length > (positions := source.family.architecture(source.config).positions):
        raise UserError(f"judge.length is {length}, and {name} has {positions} positions.")
    return source


class Encoder:
    """A BERT with a head, which reads texts of up to `length` tokens.

    A subclass names its `network`, a Flax module that maps texts and their `capacity`, a bound on
    the number of real tokens, to a row for each text. It is trained and run in `precision`.
    """

    network: ClassVar[Any]

    def __init__(
        self, sizes: Architecture, params: Tree, tokeniser: Tokenizer, length: int, precision: str
    ) -> None:
        self.model, self.params = self.network(sizes), params
        self.tokeniser, self.length, self.precision = tokeniser, length, precision
        # Text that spells a special token stays text.
        tokeniser.encode_special_tokens = True
        tokeniser.no_padding()
        tokeniser.no_truncation()
        self._apply = jax.jit(self.model.apply, static_argnums=2)
        # A report asks about the same texts many times, so their outputs are kept.
        self.outputs: dict[str, np.ndarray] = {}

    @classmethod
    def start(cls, source: Pretrained, params: Tree, config: JudgeConfig) -> Self:
        sizes, tokeniser = source.family.architecture(source.config), source.tokeniser()
        options = config.options.length, config.judge.precision
        return cls(sizes, params, tokeniser.backend_tokenizer, *options)

    @classmethod
    def read(cls, folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
        """Returns a judge's manifest in today's format, with its `encoder` added."""
        manifest, tensors = migrations.judge(manifest, load_file(folder / _WEIGHTS))
        params = jax.device_put(unflatten_dict(tensors, sep="/"))
        tokeniser = Tokenizer.from_buffer((folder / _TOKENISER).read_bytes())
        sizes = Architecture(**manifest["architecture"] | {"attention": ()})
        options = manifest["length"], manifest.get("precision", "float32")
        return manifest | {"encoder": cls(sizes, params, tokeniser, *options)}

    def write(self, folder: Path) -> dict[str, Any]:
        """Writes the weights and the tokeniser, and returns its entries of the manifest."""
        save_file(flatten_dict(jax.device_get(self.params), sep="/"), folder / _WEIGHTS)
        (folder / _TOKENISER).write_text(self.tokeniser.to_str(), encoding="utf-8")
        sizes = dataclasses.asdict(self.model.architecture)
        return {"architecture": sizes, "length": self.length, "precision": self.precision}

    def digest(self, settings: str) -> str:
        """Returns a hash of the weights, and of whatever other `settings` decide a verdict."""
        digest = hashlib.sha256(f"{self.length} {settings}".encode())
        for leaf in jax.tree.leaves(self.params):
            digest.update(np.asarray(leaf).tobytes())
        return digest.hexdigest()[:8]

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        return [self.shorten(row.ids, self.length) for row in self.tokeniser.encode_batch(texts)]

    @staticmethod
    def shorten(row: list[int], length: int) -> list[int]:
        """Keeps a row's first tokens, and the special one that ends it."""
        return [*row[:-1][: length - 1], row[-1]]

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Returns the network's output for each text."""
        new = [text for text in dict.fromkeys(texts) if text not in self.outputs]
        with precision(self.precision):
            outputs = map_devices(self._run, self.params, self.tokenise(new))
        self.outputs.update(zip(new, outputs, strict=True))
        return [self.outputs[text] for text in texts]

    def fine_tune(
        self, config: JudgeConfig, *, steps: int, capacity: int, batch: Any, loss: Any
    ) -> None:
        """Trains all the weights, and first initialises any that the pretrained model lacks.

        `batch(index)` gives a step's texts followed by any labels, and `loss` takes the network's
        outputs followed by those labels.
        """
        log.info("Fine-tuning %s in %d steps.", config.pretrained, steps)
        train = TrainConfig(steps, schedule="linear", warmup=0.1, weight_decay=0.01)
        schedule = optimisers.learning_rate(config.options.learning_rate, train)
        optimiser = optimisers.adamw(train, schedule)

        @jax.jit
        def init(key: jax.Array, pretrained: Tree) -> tuple[Tree, optax.OptState]:
            params = self.model.init(key, pad([[0]], 1))["params"] | pretrained
            return params, optimiser.init(params)

        def objective(params: Tree, texts: Sentences, *labels: Any) -> jax.Array:
            with precision(self.precision):
                return loss(self.model.apply({"params": params}, texts, capacity), *labels)

        @functools.partial(jax.jit, donate_argnums=(0, 1))
        def update(params: Tree, moments: optax.OptState, *batch: Any) -> Any:
            value, gradients = jax.value_and_grad(objective)(params, *batch)
            changes, moments = optimiser.update(gradients, moments, params)
            return optax.apply_updates(params, changes), moments, value

        self.params, moments = init(named_key(jax.random.key(config.seed), "init"), self.params)
        losses: list[jax.Array] = []
        for step in (bar := tqdm(range(1, steps + 1), unit="step", disable=None)):
            self.params, moments, value = update(self.params, moments, *batch(step - 1))
            # The next batch is made while this step runs, but the host gets no further ahead.
            jax.block_until_ready(losses[-1:])
            losses.append(value)
            if step % math.ceil(steps / _REPORTS) and step < steps:
                continue
            mean, losses = np.mean(jax.device_get(losses)), []
            if not math.isfinite(mean):
                raise UserError("the judge's loss stopped being finite. Lower judge.learning_rate.")
            bar.set_postfix_str(f"loss={mean:.3f}", refresh=False)
            if bar.disable:
                log.info("Step %d of %d: loss %.3f", step, steps, mean)

    def _run(self, params: Tree, rows: Sequence[list[int]]) -> list[np.ndarray]:
        outputs: list[np.ndarray] = []
        while chunk := list(rows[len(outputs) : len(outputs) + _ROWS]):
            count = (np.cumsum(list(map(len, chunk))) <= _TOKENS).sum()
            texts = pad(chunk[:count] + [[]] * (_ROWS - count), self.length)
            outputs.extend(np.asarray(self._apply({"params": params}, texts, _TOKENS))[:count])
        return outputs
