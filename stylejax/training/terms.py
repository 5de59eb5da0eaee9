"""The named terms of a loss: finding their functions, checking them, and seeing what they read."""

import contextlib
import functools
import hashlib
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from stylejax.config.imports import import_function
from stylejax.config.schema import Ramp, TermConfig
from stylejax.errors import UserError, suggest
from stylejax.training.task import Reads, TermFn

# Starts a config's `fn` for a function that no other process could import.
_GIVEN = "<given in Python>"

_KEY = jax.eval_shape(lambda: jax.random.key(0))


class Term(NamedTuple):
    fn: TermFn
    weight: float | Ramp


def describe_terms(terms: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, TermFn]]:
    """Terms from Python as a config's `loss`, which names each function, and those functions."""
    if not isinstance(terms, Mapping) or not all(isinstance(name, str) for name in terms):
        raise UserError('terms maps each name to a function, as in {"mine": my_term}.')
    loss, functions = {}, {}
    for name, term in terms.items():
        if not (callable(term) or isinstance(term, Mapping)):
            raise UserError(f'term {name} must be a function, or {{"fn": ..., "weight": ...}}.')
        loss[name] = dict(term) if isinstance(term, Mapping) else {"fn": term}
        if callable(loss[name].get("weight")):
            raise UserError(
                f"loss.{name}.weight must be a number or a ramp, such as "
                '{"start": 0, "end": 1, "over": [0.1, 0.4]}, and not a function.'
            )
        if callable(fn := loss[name].get("fn")):
            functions[name], loss[name]["fn"] = fn, _location(fn) or f"{_GIVEN} {_label(fn)}"
    return jax.tree.map(_plain, loss), functions


def resolve_terms(
    built_in: Mapping[str, TermFn],
    loss: Mapping[str, TermConfig],
    functions: Mapping[str, TermFn] | None = None,
) -> dict[str, Term]:
    """The built-in terms, reweighted, replaced or added to by `loss`, less those of weight 0.

    `functions` are those of `loss` that need no importing.
    """
    terms = {}
    for name, config in (dict.fromkeys(built_in, TermConfig()) | dict(loss)).items():
        if config.fn is None and name not in built_in:
            raise UserError(
                f"unknown term loss.{name}. {suggest(name, built_in)} "
                f"A new term needs loss.{name}.fn."
            )
        if config.weight != 0:
            fn = built_in[name] if config.fn is None else (functions or {}).get(name)
            terms[name] = Term(_import(name, str(config.fn)) if fn is None else fn, config.weight)
    if not terms:
        raise UserError("every loss.NAME.weight is 0, so there is nothing to train.")
    return terms


def inspect_term(name: str, fn: TermFn, forward: Any, batch_size: int) -> Reads:
    """The fields of `forward`, a named tuple of shapes, that a term reads. Nothing is computed."""
    reads: set[str] = set()
    try:
        # JAX would not trace `fn` itself a second time, and needs it to be hashable.
        result = jax.eval_shape(lambda *given: fn(*given), _watch(forward, reads), _KEY)
    except Exception as error:
        raise UserError(f"loss.{name} failed{_explain(error)}") from error
    shape = getattr(result, "shape", type(result).__name__)
    if shape not in ((), (batch_size,)):
        raise UserError(
            f"loss.{name} must return a scalar or one value per example, ({batch_size},), "
            f"but it returned {shape}."
        )
    if not any(jnp.issubdtype(result.dtype, real) for real in (jnp.floating, jnp.integer, bool)):
        raise UserError(f"loss.{name} must return real numbers, but it returned {result.dtype}.")
    return frozenset(reads)


def digest_term(name: str, fn: TermFn, forward: Any, reads: Reads) -> str:
    """A hash of what a term and its gradient compute, whatever the names, comments and helpers."""

    def term(read: dict[str, Any], key: Array) -> Any:
        def value(read: dict[str, Any]) -> Array:
            return jnp.mean(fn(forward._replace(**read), key), dtype=float)

        found, slopes = jax.value_and_grad(value, allow_int=True)(read)
        return found, [it for it in jax.tree.leaves(slopes) if it.dtype != jax.dtypes.float0]

    try:
        traced = jax.jit(term).trace({field: getattr(forward, field) for field in reads}, _KEY)
        program = traced.lower(lowering_platforms=("cpu",)).as_text()
    except Exception as error:
        raise UserError(f"loss.{name} failed{_explain(error)}") from error
    return hashlib.sha256(f"{sorted(reads)} {program}".encode()).hexdigest()[:16]


def _watch(forward: Any, reads: set[str]) -> Any:
    """A copy that notes each field taken from it.

    The traced graph cannot tell: a field that gives only its shape is not in it, and a `jax.jit`
    inside the term takes them all.
    """

    class Watched(type(forward)):  # type: ignore[misc]
        def __getattribute__(self, name: str) -> Any:
            reads.update({name}.intersection(forward._fields))
            return super().__getattribute__(name)

        def __getitem__(self, at: Any) -> Any:
            reads.update(forward._fields)
            return super().__getitem__(at)

        def __iter__(self) -> Iterator[Any]:
            reads.update(forward._fields)
            return super().__iter__()

    Watched.__name__ = type(forward).__name__
    return Watched(*forward)


def _explain(error: Exception) -> str:
    """With the last line of the user's own code that ran, since a command shows no traceback."""
    others = __file__, *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(others)]
    place = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}," if own else ""
    text = f"{place} with {type(error).__name__}: {error}"
    if isinstance(error, AttributeError) and (fields := getattr(error.obj, "_fields", None)):
        return f"{text}. {suggest(str(error.name), fields)}"
    return text


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray | jax.Array) else value


def _location(fn: Any) -> str | None:
    """Only if importing it gives this very function, and not, say, the one that it wraps."""
    with contextlib.suppress(AttributeError, KeyError):
        found = functools.reduce(getattr, fn.__qualname__.split("."), sys.modules[fn.__module__])
        if found is fn and fn.__module__ != "__main__":
            return f"{fn.__module__}:{fn.__qualname__}"
    return None


def _label(fn: Any) -> str:
    """The same in every process. With a partial's plain arguments, a resume notices new ones."""
    if not isinstance(fn, functools.partial):
        return getattr(fn, "__name__", type(fn).__name__)

    def shown(value: Any) -> str:
        return repr(value) if isinstance(value, int | float | str | None) else "..."

    keywords = [f"{key}={shown(_plain(value))}" for key, value in sorted(fn.keywords.items())]
    return f"{_label(fn.func)}({', '.join([*map(shown, fn.args), *keywords])})"


def _import(name: str, location: str) -> TermFn:
    if location.startswith(_GIVEN):
        raise UserError(
            f"loss.{name}.fn was given in Python, and cannot be imported. "
            f'Give it again, as in stylejax.train(..., terms={{"{name}": ...}}).'
        )
    return import_function(location, f"loss.{name}.fn")
