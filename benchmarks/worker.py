"""A side in a process of its own, so that its memory and its threads are its own too."""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Self

import benchmarks
from benchmarks import machine
from benchmarks.exchange import Timed

_side: Any = None


class Worker:
    """Calling a method here calls it on an instance of `kind`, a `module:class`, and waits.

    Given another `checkout`, that one's product and benchmark code are used.
    """

    def __init__(self, kind: str, checkout: Path | None = None) -> None:
        self._kind, self._checkout = kind, checkout
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def __enter__(self) -> Self:
        self._pool.submit(_create, self._kind, self._checkout).result()
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._pool.submit(_call, method, *arguments).result()

    def peak_gib(self) -> float:
        return self._pool.submit(machine.peak_gib).result()


class Command:
    """A side that starts afresh for each job, which is its last argument."""

    def __init__(self, *arguments: str | Path) -> None:
        self._arguments = arguments

    def run(self, job: str) -> Timed:
        began, root = time.perf_counter(), Path(__file__).parents[1]
        printed = subprocess.check_output([*self._arguments, job], cwd=root, text=True)
        return Timed(time.perf_counter() - began, printed.strip())

    def inputs(self, job: str) -> str:
        return job


def in_a_process(job: Callable[..., Any], *arguments: Any) -> Any:
    """A child's peak memory starts from its parent's, so the parent should do no work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def _create(kind: str, checkout: Path | None) -> None:
    global _side
    # Standard output is for results alone.
    os.dup2(2, 1)
    # JAX would otherwise take most of a GPU's memory before the peer has any.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if checkout:
        sys.path.insert(0, str(checkout))
        benchmarks.__path__.insert(0, str(checkout / "benchmarks"))
    _side = pkgutil.resolve_name(kind)()


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_side, method)(*arguments)
