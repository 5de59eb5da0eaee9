"""The hardware and libraries that a result belongs to."""

import os
import platform
import re
import resource
import sys
from importlib import metadata
from pathlib import Path

GIB = 2**30
# The bytes in a unit of `ru_maxrss`.
RESIDENT_UNIT = 1 if sys.platform == "darwin" else 2**10


def threads() -> int:
    """The cores that this process may use. XLA takes them all."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def peak_gib() -> float:
    """This process's largest resident size so far. A GPU's memory is not in it."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RESIDENT_UNIT / GIB


def describe() -> dict[str, str | float]:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "cpu": named[1] if named else platform.machine(),
        "threads": threads(),
        # PyTorch's threads wait by spinning, so other work on the machine flatters our ratio.
        "load_before": round(os.getloadavg()[0], 2),
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("jax", "flax", "torch", "transformers")},
    }
