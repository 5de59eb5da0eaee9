"""The named terms of a loss: finding their functions, checking them, and seeing what they read."""

import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
from jax.extend.core import Var

from stylejax.config.schema import Ramp, TermConfig
from stylejax.errors import UserError, suggest
from stylejax.training.task import Reads, TermFn


class Term(NamedTuple):
    fn: TermFn
    weight: float | Ramp


def describe_terms(terms: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, TermFn]]:
    """Terms from Python as a config's `loss`, which names each function, and those functions."""
    if not isinstance(terms, Mapping):
        raise UserError('terms maps each name to a function, as in {"mine": my_term}.')
    loss, functions = {}, {}
    for name, term in terms.items():
        loss[name] = dict(term) if isinstance(term, Mapping) else {"fn": term}
        if callable(fn := loss[name].get("fn")):
            functions[name] = fn
            named = fn if hasattr(fn, "__qualname__") else type(fn)
            loss[name]["fn"] = f"{named.__module__}:{named.__qualname__}"
        elif not isinstance(term, Mapping):
            raise UserError(f'term {name} must be a function, or {{"fn": ..., "weight": ...}}.')
    return loss, functions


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
            fn = fn or _import(name, str(config.fn))
            terms[name] = Term(fn, config.weight)
    if not terms:
        raise UserError("every loss.NAME.weight is 0, so there is nothing to train.")
    return terms


def inspect_term(name: str, fn: TermFn, forward: Any, batch_size: int) -> Reads:
    """The fields of `forward`, a named tuple of shapes, that a term reads. Nothing is computed."""
    try:
        traced, result = jax.make_jaxpr(fn, return_shape=True)(forward, jax.random.key(0))
    except Exception as error:
        raise UserError(f"loss.{name} failed with {type(error).__name__}: {error}") from error
    if (shape := getattr(result, "shape", type(result).__name__)) not in ((), (batch_size,)):
        raise UserError(
            f"loss.{name} must return a scalar or one value per example, ({batch_size},), "
            f"but it returned {shape}."
        )
    graph = traced.jaxpr
    inputs = [*graph.outvars, *(var for equation in graph.eqns for var in equation.invars)]
    used = {var for var in inputs if isinstance(var, Var)}
    # The graph's inputs are the leaves of `forward`, and then the key.
    leaves = zip(jax.tree.leaves_with_path(forward), graph.invars, strict=False)
    return frozenset(path[0].name for (path, _), var in leaves if var in used)


def _import(name: str, location: str) -> TermFn:
    sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(location)
    except Exception as error:
        raise UserError(
            f"loss.{name}.fn: cannot import {location} ({type(error).__name__}: {error}). "
            "Give it as module:function, from the working folder or an installed package."
        ) from error
    finally:
        sys.path.remove(str(Path.cwd()))
