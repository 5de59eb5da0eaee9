"""A side in a process of its own, so that its memory and its threads are its own too."""

import multiprocessing
import os
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Self

from benchmarks import machine

_side: Any = None


class Worker:
    """Calling a method here calls it on an instance of `kind`, a `module:class`, and waits."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def __enter__(self) -> Self:
        self._pool.submit(_create, self._kind).result()
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._pool.submit(_call, method, *arguments).result()

    def peak_gib(self) -> float:
        return self._pool.submit(machine.peak_gib).result()


def _create(kind: str) -> None:
    global _side
    # Standard output is for results alone.
    os.dup2(2, 1)
    # JAX would otherwise take most of a GPU's memory before the peer has any.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _side = pkgutil.resolve_name(kind)()


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_side, method)(*arguments)
