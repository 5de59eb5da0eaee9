"""Keeping a step's working memory for the next, measuring it, and running out of it."""

import contextlib
import ctypes
import platform
import resource
import sys
from collections.abc import Iterator

from stylejax.errors import UserError

# glibc's M_ARENA_MAX, M_MMAP_MAX and M_TRIM_THRESHOLD.
_SETTINGS = {-8: 1, -4: 0, -1: 2**31 - 1}


def keep_freed_memory() -> None:
    """XLA frees a step's buffers, and glibc hands large ones back to the kernel, which must then
    clear every page again for the next step. It applies to threads that have yet to start."""
    if platform.libc_ver()[0] == "glibc":
        for setting in _SETTINGS.items():
            ctypes.CDLL(None).mallopt(*setting)


def release_freed_memory() -> None:
    """Before another program runs, whose buffers may not fit the holes that the last one left."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def peak_resident_bytes() -> int:
    """Of this process so far. An accelerator's memory is not in it."""
    unit = 1 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@contextlib.contextmanager
def if_out_of_memory(advice: str) -> Iterator[None]:
    try:
        yield
    # XLA's error is one of the last two, by where it is noticed.
    except (MemoryError, RuntimeError, ValueError) as error:
        said = str(error).partition("\n")[0]
        known = "RESOURCE_EXHAUSTED" in said or "out of memory" in said.lower()
        if not (known or isinstance(error, MemoryError)):
            raise
        raise UserError(f"out of memory. {advice}" + f" ({said[:200]})" * bool(said)) from error
