"""The allocator is tuned only where JAX's arrays come from it."""

import importlib
import sys
from unittest import mock

import pytest

from stylejax import memory


@pytest.mark.parametrize(
    ("package", "platforms", "tuned"),
    [
        ("unrelated", "", True),
        ("jax_plugins", "", False),
        ("libtpu", "tpu,cpu", False),
        ("jax_plugins", "cpu", True),
    ],
)
def test_it_is_left_alone_beside_an_accelerator(tmp_path, monkeypatch, package, platforms, tuned):
    (tmp_path / package).mkdir()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    importlib.invalidate_caches()
    monkeypatch.setenv("JAX_PLATFORMS", platforms)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.36"))
    monkeypatch.setattr("ctypes.CDLL", library := mock.Mock())
    uncached = memory._uses_malloc_for_arrays.__wrapped__
    monkeypatch.setattr(memory, "_uses_malloc_for_arrays", uncached)
    memory.keep_freed_memory()
    memory.release_freed_memory()
    assert library().mallopt.called == library().malloc_trim.called == tuned
