"""What a 7B backbone needs on each device, by the compiler's count: `python -m benchmarks.memory`.

An accelerator's programs are compiled for simulated CPU devices. The backbone is never allocated.
"""

import dataclasses
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

import click
import jax
from tabulate import tabulate

from stylejax.methods.protocols import Example
from stylejax.methods.transformer.voice.method import Voice
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.families import llama
from stylejax.training.devices import Devices
from stylejax.training.step import Trainer
from stylejax.training.terms import resolve_terms
from stylejax.trees import Place, Tree, count
from stylejax.workflows.train import Training

# Qwen2.5-7B's. Its vocabulary makes it the larger of the usual 7B models.
SIZES = {
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "vocab_size": 152064,
    "tie_word_embeddings": False,
}
KEYS = "data.dialogue=sample", "data.style=sample", "model={pretrained: null, meaning: {least: 0}}"


class Unallocated(Voice):
    def pretrained(self, place: Place) -> Tree:
        devices, dtype = Devices(self.config.train), self.config.train.precision

        def unallocated(shape: tuple[int, ...]) -> jax.ShapeDtypeStruct:
            held = jax.ShapeDtypeStruct(shape, dtype if len(shape) == 2 else "float32")
            return held.update(sharding=devices.shardings(held))

        shapes = self.assets.backbone.architecture.shapes()
        return jax.tree.map(unallocated, shapes, is_leaf=lambda part: isinstance(part, tuple))


def programs(overrides: list[str], sizes: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The compiler's memory analysis of the update of each of `voice`'s stages, by name."""
    with (
        mock.patch("jax.default_backend", return_value="gpu"),
        tempfile.TemporaryDirectory() as scratch,
    ):
        small: Any = Training("voice", [*KEYS, *overrides], scratch)
        config, backbone = small.config, Backbone(llama.config_for(1, 2048, 8, 1, 1) | sizes)
        method = Unallocated(config, dataclasses.replace(small.method.assets, backbone=backbone))
        method.freezes = True
        trainer = Trainer(method, resolve_terms(method.terms(config), config.loss), small.feed)
        click.echo(f"{count(trainer.frozen):,} frozen parameters.", err=True)
        # Every example is as long as one may be.
        long = "word " * 2 * config.model.length
        small.method.stage_examples = [
            Example(1 + voice, (long,), long) for voice in range(len(config.shares))
        ]
        for stage, step in small.stage_ends().items():
            small.method.stage, weights = stage, trainer.weights(step)
            parts = trainer.devices.place(small.feed(step - 1, trainer.reads(weights)))
            given: Any = trainer.shapes, parts, trainer.inputs(step, weights, {})
            yield stage, trainer.compiled.lower(*given).compile().memory_analysis()  # type: ignore[attr-defined]


@click.command(help=__doc__)
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--devices", default=8, show_default=True)
def main(overrides: tuple[str, ...], devices: int) -> None:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", devices)
    rows = []
    for name, found in programs(["train.shard=true", "model.remat=true", *overrides], SIZES):
        held = found.argument_size_in_bytes + found.output_size_in_bytes - found.alias_size_in_bytes
        sizes = held, found.temp_size_in_bytes, held + found.temp_size_in_bytes
        rows.append([name, *(size / 2**30 for size in sizes)])
    click.echo(tabulate(rows, ["Stage", "Held, GiB", "Working", "In all"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
