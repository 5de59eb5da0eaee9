"""Keeping a step's working memory for the next step."""

import ctypes
import platform

# glibc's M_ARENA_MAX, M_MMAP_MAX and M_TRIM_THRESHOLD.
_SETTINGS = {-8: 1, -4: 0, -1: 2**31 - 1}


def keep_freed_memory() -> None:
    """XLA frees a step's buffers, and glibc hands large ones back to the kernel, which must then
    clear every page again for the next step. It applies to threads that have yet to start."""
    if platform.libc_ver()[0] == "glibc":
        for setting in _SETTINGS.items():
            ctypes.CDLL(None).mallopt(*setting)
