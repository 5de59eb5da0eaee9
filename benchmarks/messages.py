"""How the cost of reading a chat grows: `python -m benchmarks.messages [LAYOUT]...`.

It writes made-up messages, all different, and loads them as `data.dialogue` in a fresh process with
an empty cache: reading, normalising, splitting, checksums and the search for overlap. The chat
never pauses and its speakers take turns, so each context has 64 turns, which costs the most.
"""

import json
import os
import random
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.machine import peak_gib
from benchmarks.worker import in_a_process

LAYOUTS = {"whatsapp": "chat.txt", "telegram": "result.json", "table": "script.csv"}
WORDS = "the goat ate my best hat and then it went to sleep in a café by our gate 🙂"


def write_chat(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(_lines(path.suffix, count))


def _lines(suffix: str, count: int) -> Iterator[str]:
    draw, words = random.Random(0), WORDS.split()
    yield {".json": '{"name": "Chat", "messages": [', ".csv": "character,line\n"}.get(suffix, "")
    for at in range(count):
        sent = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=at)
        speaker, text = ("Orla", "Bram")[at % 2], f"Well, {at} {' '.join(draw.sample(words, 8))}."
        if suffix == ".json":
            message = {"id": at, "type": "message", "date": f"{sent:%Y-%m-%dT%H:%M:%S}"}
            message |= {"date_unixtime": f"{sent.timestamp():.0f}", "from": speaker, "text": text}
            message |= {
                "from_id": f"user{at % 2}",
                "text_entities": [{"type": "plain", "text": text}],
            }
            yield "," * bool(at) + json.dumps(message, indent=1, ensure_ascii=False)
        elif suffix == ".csv":
            yield f'{speaker},"{text}"\n'
        else:
            yield f"{sent:%d/%m/%Y, %H:%M} - {speaker}: {text}\n"
    yield "]}" * (suffix == ".json")


def load(path: Path) -> list[float]:
    from stylejax.config.schema import DataConfig
    from stylejax.data.loader import load_corpora

    start = time.process_time()
    splits = load_corpora(DataConfig(dialogue=str(path)), ["dialogue"])["dialogue"]
    return [sum(map(len, splits.values())), time.process_time() - start, peak_gib()]


@click.command(help=__doc__)
@click.argument("layouts", nargs=-1, type=click.Choice(list(LAYOUTS)))
@click.option("--messages", default=1_000_000, show_default=True, help="And a tenth as many.")
def main(layouts: tuple[str, ...], messages: int) -> None:
    rows = []
    for layout in layouts or LAYOUTS:
        for count in (messages // 10, messages):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["STYLEJAX_CACHE"] = folder
                write_chat(path := Path(folder, LAYOUTS[layout]), count)
                rows.append([layout, count, path.stat().st_size / 2**20, *in_a_process(load, path)])
    names = "layout", "messages", "file MiB", "pairs", "CPU s", "peak GiB"
    click.echo(tabulate(rows, names, floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
