"""Whether stylejax is right on this machine's GPU or TPU, and how fast: `make accelerator`.

It needs no network. On a CPU, the steps are timed at a small size.
"""

import contextlib
import functools
import itertools
import json
import logging
import os
import signal
import statistics
import string
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import click
import jax
import numpy as np
from safetensors.numpy import load_file
from tabulate import tabulate

import stylejax
from benchmarks.worker import in_a_process
from stylejax.training.task import MODEL
from stylejax.trees import count
from stylejax.workflows.train import Training

DUALS = "loss.dual_style.weight=1 loss.dual_context.weight=1"

# Each takes `STEPS` steps. Among MPDL's 20 likeliest tokens, rounding would change some rollouts,
# so those are greedy. `voice` takes steps of both of its stages, on a frozen `BACKBONE`.
BACKBONE = "backbone"
CHECKED = {
    "quickstart": "model.dropout=0.1",
    "mpdl-tiny": f"model.dropout=0.1 model.conditioning=cross model.rollout_top_k=1 {DUALS}",
    "voice-tiny": f"model.pretrained={BACKBONE} model.stages=[4,2]",
}
SCHEDULE = "train.log_every=2 train.checkpoint_every=4 train.validation_batches=1"
STEPS, UNLOGGED, SAVED = 6, 3, 4
CONTEXTS = ["How are you?", "Where is the station?", "What shall we have for dinner?"]

# A preset's keys for its paper's size, and then for a small one.
TIMED = {
    "latent-paper": (
        "loss.fuse.weight=1",
        "model.vocabulary_size=2000 model.width=64 model.embedding_size=64",
    ),
    "mpdl-paper-tcfc": (
        f"{DUALS} data.test=null data.transfer=pairs.tsv model.pretrained=null "
        "model.vocabulary_size=50257 model.width=768 model.layers=12 model.heads=12",
        "model.vocabulary_size=2000 model.width=48 model.layers=1",
    ),
}

Losses = dict[tuple[int, str], float]


class SameExamples(Training):
    """A `voice` learns from what the backbone's run wrote, since rounding would change its own."""

    def examples_file(self, stage: str) -> Path:
        return Path("pretraining", super().examples_file(stage).name)


def train(folder: str, presets: Iterable[str], steps: int, *keys: str, die: bool = False) -> None:
    """Up to that step. With `die`, the process is then killed."""
    # Such short runs would be warned that their replies are all alike.
    logging.disable(logging.WARNING)
    if folder == "cpu":
        jax.config.update("jax_platforms", "cpu")
    with contextlib.ExitStack() as held:
        for preset in presets:
            given = [*SCHEDULE.split(), *CHECKED[preset].split(), *keys]
            training = SameExamples(preset, given, Path(folder, preset))
            reports = held.enter_context(contextlib.closing(training.steps()))
            for step in range(training.done + 1, steps + 1):
                guard = "disallow_explicit" if step == UNLOGGED else "allow"
                with jax.transfer_guard_device_to_host(guard):
                    next(reports)
            if steps == STEPS:
                # A run that ends here goes on to save itself.
                next(reports, None)
            while die and training.folder.checkpoints.latest() != SAVED:
                time.sleep(0.1)
        if die:
            os.kill(os.getpid(), signal.SIGKILL)


def losses(folder: str, preset: str) -> Losses:
    rows = map(json.loads, Path(folder, preset, "metrics.jsonl").read_text().splitlines())
    return {(row["step"], name): row[name] for row in rows for name in row if "loss" in name}


def largest_difference(found: Losses, expected: Losses) -> float:
    """Relative, but for losses below 1."""
    return max(abs(it - expected[at]) / max(1, abs(expected[at])) for at, it in found.items())


def write_backbone() -> None:
    """Trains a small chat model and exports it, to stand for a pretrained one."""
    logging.disable(logging.WARNING)
    stylejax.export(stylejax.train("voice-tiny", out="pretraining").path, BACKBONE)


def use(name: str, precision: str) -> tuple[list[str], Losses, dict[str, np.ndarray]]:
    """Returns the greedy replies of the device's `voice`, their likelihoods, and its export."""
    if name == "cpu":
        jax.config.update("jax_platforms", "cpu")
    keys = ["decode.strategy=greedy", f"decode.precision={precision}"]
    run = stylejax.load(Path("device", "voice-tiny"), overrides=keys)
    stylejax.export(run.path, f"export-{name}", overrides=keys)
    likelihoods = run.log_likelihood(CONTEXTS, CONTEXTS[::-1], strength=1)
    scores = {(row, "likelihood"): float(value) for row, value in enumerate(likelihoods)}
    return run.respond(CONTEXTS), scores, load_file(f"export-{name}/model.safetensors")


def checks() -> Iterator[tuple[str, str, float, float]]:
    """Yields each check's name, what it compares, the largest difference, and the limit of that."""
    in_a_process(write_backbone)
    with ThreadPoolExecutor() as beside:
        on_cpu = beside.submit(in_a_process, train, "cpu", CHECKED, STEPS)
        in_a_process(train, "device", CHECKED, STEPS)
        on_cpu.result()
    with contextlib.suppress(BrokenExecutor):
        in_a_process(functools.partial(train, die=True), "resumed", CHECKED, SAVED + 1)
    if not all(Path("resumed", preset, "checkpoints", str(SAVED)).exists() for preset in CHECKED):
        raise RuntimeError("the process that was to be killed died before it had saved.")
    in_a_process(train, "resumed", CHECKED, STEPS)
    in_a_process(train, "bfloat16", list(CHECKED)[:2], 2, "train.precision=bfloat16")
    in_a_process(train, "bfloat16", ["voice-tiny"], STEPS, "train.precision=bfloat16")
    for name, limit in {"cpu": 1e-3, "resumed": 1e-4, "bfloat16": 5e-2}.items():
        for preset in CHECKED:
            difference = largest_difference(losses(name, preset), losses("device", preset))
            yield name, f"{preset}: losses", difference, limit
    replies, scores, tensors = in_a_process(use, "device", "float32")
    for name, precision, limit in [("cpu", "float32", 1e-3), ("bfloat16", "bfloat16", 5e-2)]:
        theirs = in_a_process(use, name, precision)
        if name == "cpu":
            yield name, "voice-tiny: greedy replies", float(theirs[0] != replies), 0
        yield name, "voice-tiny: likelihoods", largest_difference(theirs[1], scores), limit
        gaps = [np.abs(theirs[2][key] - tensor).max() for key, tensor in tensors.items()]
        yield name, "voice-tiny: exported weights", float(max(gaps)), 1e-6


def write_text() -> None:
    """Made-up words by Zipf's law, in sentences of about DailyDialog's length."""
    random, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    words = ["".join(it) for it in random.choice(letters, (100_000, 6))]

    def sentence() -> str:
        ranks = len(words) ** random.random(min(29, 3 + int(random.gamma(2, 5))))
        return " ".join(words[int(rank)] for rank in ranks) + "."

    for name, columns in {"chat.tsv": 3, "pairs.tsv": 2, "style.txt": 1}.items():
        lines = ("\t".join(sentence() for _ in range(columns)) + "\n" for _ in range(8000))
        Path(name).write_text("".join(lines))


def time_steps(preset: str, precision: str) -> list[object]:
    full, small = TIMED[preset]
    keys = f"data.dialogue=chat.tsv data.style=style.txt train.precision={precision} {full}"
    cpu = jax.default_backend() == "cpu"
    training = Training(preset, f"{keys} {small * cpu}".split(), f"{preset}-{precision}")
    with contextlib.closing(training.steps()) as reports:
        taken = itertools.islice(reports, 5 if cpu else 20)
        first, *later = (it for report in taken for it in report.seconds)
    size, memory = count(training.trainer.shapes.params[MODEL]), jax.devices()[0].memory_stats()
    peak = memory["peak_bytes_in_use"] / 2**30 if memory else None
    name = preset + ", made small" * cpu
    return [name, precision, size / 1e6, first, statistics.median(later), peak]


def devices() -> tuple[int, str]:
    return jax.device_count(), jax.devices()[0].device_kind


def main() -> int:
    """Each part has a process of its own, since one process takes a whole accelerator."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["STYLEJAX_CACHE"] = os.environ["JAX_COMPILATION_CACHE_DIR"] = scratch
        number, kind = in_a_process(devices)
        click.echo(f"{number} x {kind}, jax {jax.__version__}, stylejax {version('stylejax')}\n")
        rows = [(*row, "passed" if row[2] <= row[3] else "FAILED") for row in checks()]
        header = "Against", "Of", "Difference", "Limit", ""
        click.echo(tabulate(rows, header, "github", floatfmt=".1e") + "\n")
        write_text()
        each = itertools.product(TIMED, ["float32"] if kind == "cpu" else ["float32", "bfloat16"])
        times = [in_a_process(time_steps, *it) for it in each]
    names = "Preset", "Precision", "Million parameters", "First step, s", "A step, s", "Peak GiB"
    click.echo(tabulate(times, names, "github", floatfmt=".3g"))
    click.echo(f"\nIt took {time.monotonic() - began:.0f} s.")
    return any(row[-1] != "passed" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
