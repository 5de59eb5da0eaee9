"""Running a user's function on shapes alone: whether it works, what it reads, what it computes."""

import contextlib
import hashlib
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax

from stylejax.errors import UserError, suggest

KEY = jax.eval_shape(lambda: jax.random.key(0))


@contextlib.contextmanager
def blaming(key: str, call: str = "") -> Iterator[None]:
    """Reports any failure as that of the setting `key`. `call` shows how its function is called."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        hint = f" It is called as {call}." * bool(call)
        raise UserError(f"{key} failed{_explain(error)}{hint}") from error


def digest(fn: Callable[..., object], *shapes: object, label: object = "") -> str:
    """Returns a hash of what `fn` computes, whatever its names, comments and helpers."""
    program = jax.jit(fn).trace(*shapes).lower(lowering_platforms=("cpu",)).as_text()
    return hashlib.sha256(f"{label} {program}".encode()).hexdigest()[:16]


def watch(forward: Any, reads: set[str]) -> Any:
    """Returns a copy of a named tuple, which adds to `reads` each field that is taken from it.

    The traced graph cannot tell: a field that gives only its shape is not in it, and a `jax.jit`
    inside the term takes them all.
    """

    class Watched(type(forward)):  # type: ignore[misc]
        def __getattribute__(self, name: str) -> Any:
            reads.update({name}.intersection(forward._fields))
            return super().__getattribute__(name)

        def __getitem__(self, index: Any) -> Any:
            reads.update(forward._fields)
            return super().__getitem__(index)

        def __iter__(self) -> Iterator[Any]:
            reads.update(forward._fields)
            return super().__iter__()

    Watched.__name__ = type(forward).__name__
    return Watched(*forward)


def _explain(error: Exception) -> str:
    """Describes an error with the user's last line that ran, since commands show no traceback."""
    others = str(Path(__file__).parent), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(others)]
    place = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}," if own else ""
    text = f"{place} with {type(error).__name__}: {error}"
    if isinstance(error, AttributeError) and (fields := getattr(error.obj, "_fields", None)):
        return f"{text}. {suggest(str(error.name), fields)}"
    return text
