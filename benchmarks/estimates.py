"""A dry run beside the real one: `python -m benchmarks.estimates CONFIG [KEY=VALUE]...`.

Each is a command of its own, with an empty compile cache. Memory is measured for a CPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.machine import GIB, RESIDENT_UNIT


@click.command(help=__doc__)
@click.argument("arguments", nargs=-1, required=True, metavar="CONFIG [KEY=VALUE]...")
@click.option("--out", help="Keep the real run in this new folder.")
def main(arguments: tuple[str, ...], out: str | None) -> None:
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
    command = [str(Path(sys.executable).with_name("stylejax")), "train", *arguments]
    with tempfile.TemporaryDirectory() as scratch:
        out = out or scratch
        dry = json.loads(subprocess.check_output([*command, "--out", out, "--dry-run", "--json"]))
        began = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([*command, "--out", out]).pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise click.ClickException("the real run failed.")
    rows = [
        ["Seconds", dry["estimated_seconds"], seconds],
        ["GiB", dry["memory_bytes"] / GIB, usage.ru_maxrss * RESIDENT_UNIT / GIB],
    ]
    click.echo(tabulate(rows, ["", "Dry run", "Real"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
