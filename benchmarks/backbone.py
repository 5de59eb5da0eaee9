"""The time and memory of one backbone: `python -m benchmarks.backbone [KEY=VALUE]...`.

It times a LoRA step of the `voice` preset's first stage, on Shakespeare's pairs, and 16 greedy
replies of `prompted` at strength 0, in float32. The default backbone is SmolLM2-135M-Instruct. Each
row has a process of its own, and its first call is not timed.
"""

import contextlib
import dataclasses
import itertools
import logging
import tempfile
from typing import Any
from unittest import mock

import click
from tabulate import tabulate

import stylejax
from benchmarks import internals, machine
from benchmarks.ours import timed
from benchmarks.worker import in_a_process
from stylejax.memory import keep_freed_memory
from stylejax.models.transformer.packing import PackedBatch
from stylejax.models.transformer.seq2seq import Capacity, Seq2Seq
from stylejax.workflows.train import Training

_DEFAULT = "model.pretrained=HuggingFaceTB/SmolLM2-135M-Instruct"
# With pairs given, and no meaning to check, the model writes nothing before its first steps.
_TRAINING = (
    "data={style: shakespeare, transfer: shakespeare}",
    "model.meaning.least=0",
    "train={precision: float32, log_every: 1}",
)
_REPLYING = (
    "data={dialogue: dailydialog, style: holmes}",
    "model.context_length=256",
    "decode={strategy: greedy, max_length: 48}",
)
_FAR_LIMITS = "model.context_length=2048", "decode.max_length=256"


def without(trick: str) -> contextlib.AbstractContextManager[Any]:
    """Returns a patch under which the transformer does without that trick, if any."""
    hidden = Seq2Seq.hidden

    def pack_apart(self: Seq2Seq, texts: Any, domain: Any, slots: int) -> PackedBatch:
        return PackedBatch.of(texts, slots)

    def roomier(self: Seq2Seq, source: Any, target: Any, capacity: Capacity) -> Any:
        rows, width = target.sentences.tokens.shape
        if trick == "packing":
            padded = dataclasses.replace(
                capacity, both=rows * capacity.longest, targets=rows * width
            )
            return hidden(self, source, target, None, padded)
        with mock.patch.object(Seq2Seq, "_pack", pack_apart):
            return hidden(self, source, target, None, dataclasses.replace(capacity, mappings=rows))

    return mock.patch.object(Seq2Seq, "hidden", roomier) if trick else contextlib.nullcontext()


def step(keys: list[str], trick: str = "") -> tuple[float, float]:
    keep_freed_memory()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, without(trick):
        training = Training("voice", [*_TRAINING, *keys], scratch)
        with contextlib.closing(training.steps()) as reports:
            steps = (report for report in reports if report.step)
            seconds = [timed(lambda: next(steps)).seconds for _ in range(3)]
    return min(seconds[1:]), machine.peak_gib()


def replies(keys: list[str]) -> tuple[float, float]:
    keep_freed_memory()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        run = stylejax.train("prompted", [*_REPLYING, *keys], out=scratch)
        pairs = (pair for pair in internals.held_out_pairs(run) if len(pair.context) == 1)
        contexts = [pair.context for pair in itertools.islice(pairs, 16)]
        seconds = [timed(lambda: run.respond(contexts, strength=0)).seconds for _ in range(2)]
    return seconds[1], machine.peak_gib()


@click.command(help=__doc__)
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--variants", is_flag=True, help="Also time them without each trick, and far limits.")
def main(overrides: tuple[str, ...], variants: bool) -> None:
    keys = [_DEFAULT, *overrides]
    jobs: dict[str, Any] = {"A step": (step, keys), "16 replies": (replies, keys)}
    if variants:
        jobs |= {
            "A step, without packing": (step, keys, "packing"),
            "A step, without the shared opening": (step, keys, "opening"),
            "16 replies, with limits of 2,048 and 256": (replies, [*keys, *_FAR_LIMITS]),
        }
    rows = [[name, *in_a_process(*job)] for name, job in jobs.items()]
    click.echo(tabulate(rows, ["", "Seconds", "Peak GiB"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
