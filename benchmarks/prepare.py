"""How the cost of preparing text grows: `python benchmarks/prepare.py`.

It writes corpora of distinct texts made from DailyDialog and Holmes, and prepares each in a fresh
process, first with an empty cache and then with a full one. Imports are not timed.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
from tabulate import tabulate

PAIRS, SENTENCES = 76_000, 50_000
PRESETS = {"latent-small": [], "mpdl-small": ["data.transfer=null", "data.test=null"]}


def write_corpora(folder: Path, scale: int) -> None:
    """Conversations and sentences in which a word of each text is swapped until the text is new."""
    from stylejax.data.corpora import catalogue

    pairs = catalogue.load("dailydialog", "dialogue")["train"]
    following = [*pairs[1:], pairs[0]]
    chats = [
        [*pair.context, pair.response]
        for pair, after in zip(pairs, following, strict=True)
        if len(after.context) == 1
    ]
    sentences = [text for (text,) in catalogue.load("holmes", "style")["train"]]
    vary = _varier([pair.response for pair in pairs])
    with (folder / "dialogue.txt").open("w", encoding="utf-8") as file:
        left, at = scale * PAIRS, 0
        while left:
            turns = chats[at % len(chats)][: left + 1]
            file.write("".join(f"{vary(turn)} __eou__ " for turn in turns) + "\n")
            left, at = left - len(turns) + 1, at + 1
    vary = _varier(sentences)
    with (folder / "style.txt").open("w", encoding="utf-8") as file:
        for at in range(scale * SENTENCES):
            file.write(f"{vary(sentences[at % len(sentences)])}\n")


def _varier(texts: list[str]) -> Callable[[str], str]:
    known = sorted({word for text in texts for word in text.split() if word.isalpha()})
    draw, seen = random.Random(0), set()

    def vary(text: str) -> str:
        words = text.split()
        while True:
            # Some of the words are new ones, as a larger corpus would have.
            word = "".join(draw.choices(known, k=1 + (draw.random() < 0.1)))
            at = draw.randrange(len(words))
            words[at : at + (len(words) > 4)] = [word]
            if (varied := " ".join(words)).lower() not in seen:
                seen.add(varied.lower())
                return varied

    return vary


def measure(preset: str, folder: Path) -> dict[str, float]:
    """What training does with the text before its first step, and then for each step."""
    import sklearn.linear_model  # noqa: F401

    from stylejax.methods import METHODS
    from stylejax.workflows.prepare import load_config, load_corpora

    files = [f"data.{stream}={folder / stream}.txt" for stream in ("dialogue", "style")]
    config = load_config(preset, [*files, *PRESETS[preset]])
    kind = METHODS[config.method]
    kind.check(config)
    wall, cpu = time.perf_counter(), time.process_time()
    corpora = load_corpora(config)
    corpora.checksums()
    method = kind.fit(config, corpora)
    feed, _ = (method.feed(corpora, split) for split in ("train", "validation"))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    batches = []
    for step in range(300):
        start = time.perf_counter()
        feed(step, frozenset(method.optional))
        batches.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gib = peak / 2 ** (30 if sys.platform == "darwin" else 20)
    return {"wall": wall, "cpu": cpu, "gib": gib, "batch": 1000 * statistics.median(batches)}


def _in_a_process(job: str, folder: Path) -> str:
    command = [sys.executable, __file__, "--job", job, str(folder)]
    environment = os.environ | {"STYLEJAX_CACHE": str(folder / f"cache-{job}")}
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, check=True
    ).stdout.decode()


@click.command(help=__doc__)
@click.option("--scale", default=10, show_default=True, help="The larger corpora's size.")
@click.option("--preset", "presets", multiple=True, type=click.Choice(PRESETS), default=[*PRESETS])
@click.option("--job", type=(str, Path), hidden=True)
def main(scale: int, presets: tuple[str, ...], job: tuple[str, Path] | None) -> None:
    if job:
        name, folder = job
        result = measure(name, folder) if name in PRESETS else write_corpora(folder, int(name))
        click.echo(json.dumps(result))
        return
    rows: dict[str, list[list[float]]] = {preset: [] for preset in presets}
    for size in (1, scale):
        with tempfile.TemporaryDirectory() as temporary:
            # A child's peak memory starts from its parent's, so this process stays small.
            _in_a_process(str(size), Path(temporary))
            for preset in presets:
                cold, warm = (json.loads(_in_a_process(preset, Path(temporary))) for _ in range(2))
                row = cold["wall"], cold["cpu"], cold["gib"], warm["wall"], warm["cpu"]
                rows[preset].append([*row, cold["batch"]])
    table = []
    for preset, (small, large) in rows.items():
        ratios = [b / a for a, b in zip(small, large, strict=True)]
        table += [[preset, "1x", *small], [preset, f"{scale}x", *large], [preset, "ratio", *ratios]]
    names = "preset", "data", "wall s", "CPU s", "peak GiB", "cached s", "cached CPU s", "batch ms"
    click.echo(tabulate(table, names, floatfmt=".2f"))


if __name__ == "__main__":
    main()
