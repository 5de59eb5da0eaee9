"""The BERT inside a judge: its tokeniser and files, and how it is fine-tuned and run."""

import dataclasses
import hashlib
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Float, PRNGKeyArray
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer
from tqdm import tqdm

from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import Config, Precision, TrainConfig
from stylejax.data.batching.batches import Sentences, pad
from stylejax.decoding.devices import map_devices
from stylejax.errors import UserError
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.hub import ENCODERS, Pretrained
from stylejax.precision import precision
from stylejax.runs import migrations
from stylejax.training.step import Trainer
from stylejax.training.task import MODEL, Params, Reads, Task
from stylejax.training.terms import resolve_terms
from stylejax.trees import Place, Tree

_WEIGHTS, _TOKENISER = "weights.safetensors", "tokenizer.json"
_OPTIONS = "length", "precision"

# What one jitted call judges at most.
_ROWS, _TOKENS = 64, 768
_REPORTS = 20

# A Flax module, which maps texts and a capacity to an array with a row for each.
Model = Callable[[Architecture], nn.Module]

log = logging.getLogger(__name__)


def source_of(config: JudgeConfig) -> Pretrained:
    name, length = config.pretrained, config.options.length
    source = Pretrained(name, "judge.pretrained", ENCODERS)
    if length > (positions := source.family.architecture(source.config).positions):
        raise UserError(f"judge.length is {length}, and {name} has {positions} positions.")
    return source


class Encoder:
    """It judges in the `precision` that it was trained in."""

    def __init__(
        self,
        model: Model,
        sizes: Architecture,
        params: Tree,
        tokeniser: Tokenizer,
        length: int,
        precision: Precision = "float32",
    ) -> None:
        self.model, self.sizes, self.params = model(sizes), sizes, params
        self.tokeniser, self.length, self.precision = tokeniser, length, precision
        # Text that spells a special token stays text.
        tokeniser.encode_special_tokens = True
        tokeniser.no_padding()
        tokeniser.no_truncation()
        self._apply = jax.jit(self.model.apply, static_argnums=2)

    @classmethod
    def start(cls, model: Model, source: Pretrained, params: Tree, config: JudgeConfig) -> Self:
        sizes, tokeniser = source.family.architecture(source.config), source.tokeniser()
        options = config.options.length, config.judge.precision
        return cls(model, sizes, params, tokeniser.backend_tokenizer, *options)

    @classmethod
    def read(
        cls, model: Model, manifest: dict[str, Any], folder: Path
    ) -> tuple[Self, dict[str, Any]]:
        """With it comes the manifest, in today's format."""
        manifest, tensors = migrations.judge(manifest, load_file(folder / _WEIGHTS))
        params = jax.device_put(unflatten_dict(tensors, sep="/"))
        tokeniser = Tokenizer.from_buffer((folder / _TOKENISER).read_bytes())
        sizes = Architecture(**manifest["architecture"] | {"attention": ()})
        options = {key: manifest[key] for key in manifest.keys() & _OPTIONS}
        return cls(model, sizes, params, tokeniser, **options), manifest

    def write(self, folder: Path) -> dict[str, Any]:
        save_file(flatten_dict(jax.device_get(self.params), sep="/"), folder / _WEIGHTS)
        (folder / _TOKENISER).write_text(self.tokeniser.to_str(), encoding="utf-8")
        options = {key: getattr(self, key) for key in _OPTIONS}
        return {"architecture": dataclasses.asdict(self.sizes)} | options

    def digest(self, settings: str) -> str:
        digest = hashlib.sha256(f"{self.length} {settings}".encode())
        for leaf in jax.tree.leaves(self.params):
            digest.update(np.asarray(leaf).tobytes())
        return digest.hexdigest()[:8]

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        """Whole, with a special token at each end."""
        return [row.ids for row in self.tokeniser.encode_batch(texts)]

    def __call__(self, rows: Sequence[list[int]]) -> list[Float[np.ndarray, "..."]]:
        """The model's output for each row, of at most `length` tokens."""
        with precision(self.precision):
            return map_devices(self._outputs, self.params, rows)

    def _outputs(self, params: Tree, rows: Sequence[list[int]]) -> list[np.ndarray]:
        outputs: list[np.ndarray] = []
        for some in _fill(rows):
            chunk = pad([*some, *[[]] * (_ROWS - len(some))], self.length)
            outputs.extend(np.asarray(self._apply({"params": params}, chunk, _TOKENS))[: len(some)])
        return outputs


class FineTuning(Task):
    """A judge's training. `capacity` is the most real tokens in a batch."""

    capacity: int

    def __init__(self, encoder: Encoder, config: JudgeConfig, steps: int, size: int) -> None:
        self.encoder = encoder
        train = TrainConfig(
            steps=steps,
            batch_size=size,
            learning_rate=config.options.learning_rate,
            schedule="linear",
            warmup=0.1,
            weight_decay=0.01,
            precision=encoder.precision,
            devices=1,
        )
        self.config = Config("judge", config.seed, train=train)

    def batch(self, index: int) -> Any:
        """What `forward` is given."""
        raise NotImplementedError

    def init(self, key: PRNGKeyArray) -> Params:
        return {MODEL: self.encoder.model.init(key, pad([[0]], 1))["params"]}

    def pretrained(self, place: Place) -> Tree:
        return self.encoder.params

    def warm_start(self, params: Params, pretrained: Tree) -> Params:
        return {MODEL: params[MODEL] | pretrained}

    def outputs(self, params: Params, texts: Sentences) -> Any:
        return self.encoder.model.apply({"params": params[MODEL]}, texts, self.capacity)

    def run(self) -> None:
        """Leave the trained parameters in the encoder."""

        def feed(index: int, reads: Reads = frozenset()) -> Any:
            return jax.tree.map(lambda leaf: leaf[None], self.batch(index))

        trainer = Trainer(self, resolve_terms(self.terms(self.config), {}), feed)
        state, steps = trainer.init(), self.config.train.steps
        losses: list[jax.Array] = []
        every = math.ceil(steps / _REPORTS)
        bar = tqdm(range(1, steps + 1), unit="step", disable=None)
        for step in bar:
            batch = trainer.devices.place(feed(step - 1))
            state, metrics = trainer.update(state, batch, {}, step, trainer.weights(step))
            jax.block_until_ready(losses[-1:])
            losses.append(metrics["loss"])
            if step % every and step < steps:
                continue
            loss, losses = np.mean(jax.device_get(losses)), []
            if not math.isfinite(loss):
                raise UserError("the judge's loss stopped being finite. Lower judge.learning_rate.")
            bar.set_postfix_str(f"loss={loss:.3f}", refresh=False)
            if bar.disable:
                log.info("Step %d of %d: loss %.3f", step, steps, loss)
        self.encoder.params = trainer.devices.local(state.params[MODEL])


def _fill(rows: Sequence[list[int]]) -> Iterator[list[list[int]]]:
    chunk: list[list[int]] = []
    for row in rows:
        if len(chunk) == _ROWS or sum(map(len, chunk)) + len(row) > _TOKENS:
            yield chunk
            chunk = []
        chunk.append(row)
    if chunk:
        yield chunk
