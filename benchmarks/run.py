"""Time stylejax beside PyTorch. A ratio above 1 means that stylejax is faster."""

import argparse
import contextlib
import importlib.util
import io
import json
import logging
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

# Run as a script, this file would not find its own package.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import machine
from benchmarks.race import Result
from benchmarks.sizes import SIZES
from benchmarks.table import table
from benchmarks.trials import TRIALS, Trial

log = logging.getLogger("benchmark")


def parse() -> argparse.Namespace:
    names = [name for rows in TRIALS.values() for name in rows]
    usual = [name for name in names if "ollama" not in name or shutil.which("ollama")]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--json", action="store_true", help="print a list with an object for each row")
    add("--only", nargs="+", choices=names, default=usual, metavar="NAME", help=", ".join(names))
    add("--repeats", type=int, default=3, metavar="N", help="time at least N batches (default 3)")
    add("--size", choices=list(SIZES), default="full", help="tiny downloads nothing")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="our config")
    add("--out", type=Path, default=Path("runs/bench"), help="where trained weights are kept")
    add("--since", metavar="COMMIT", help="race that commit too: aaab627, or a later one")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    if not importlib.util.find_spec("torch"):
        parser.error("PyTorch is not installed: pip install '.[peer]'")
    return options


def check_out(commit: str, kept: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder := (kept / commit).resolve(), filter="data")
    return folder


def main() -> int:
    options = parse()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    size, kept = SIZES[options.size], options.out / options.size
    kept.mkdir(parents=True, exist_ok=True)
    setting = {
        "size": options.size,
        "overrides": options.set,
        "since": options.since,
        "machine": machine.describe(),
    }
    results: list[Result] = []
    earlier = check_out(options.since, kept) if options.since else None
    for measure, rows in TRIALS.items():
        if not (names := [name for name in rows if name in options.only]):
            continue
        log.info("Measuring %s.", ", ".join(names))
        try:
            with tempfile.TemporaryDirectory(dir=kept) as scratch, contextlib.ExitStack() as stack:
                trial = Trial(
                    names, size, options.repeats, options.set, kept, Path(scratch), stack, earlier
                )
                results += [{"name": name} | row | setting for name, row in measure(trial).items()]
        except Exception:
            # The other rows take minutes each, and are still worth having.
            log.exception("%s failed.", ", ".join(names))
    if options.json or results:
        sys.stdout.write(f"{json.dumps(results, indent=2) if options.json else table(results)}\n")
    return int(len(results) < len(set(options.only)))


if __name__ == "__main__":
    sys.exit(main())
