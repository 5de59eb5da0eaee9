"""A user's own metrics: `fn(contexts, responses, references)` gives a number per reply."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from stylejax.config.imports import import_function
from stylejax.errors import UserError
from stylejax.evaluation.metrics.bootstrap import Tally, ratio
from stylejax.evaluation.metrics.keys import DIGITS, LABELS

Metric = Callable[[list[list[str]], list[str], list[list[str]]], Any]


def load_metrics(given: Iterable[str | Metric]) -> dict[str, Metric]:
    """By name. Each is a function, or `module:function`."""
    if isinstance(given, str) or callable(given):
        raise UserError("metrics is a list of functions. For a single one, pass [function].")
    metrics: dict[str, Metric] = {}
    for each in given:
        if isinstance(each, str):
            fn, name = import_function(each, "--metric"), each.replace(":", ".").split(".")[-1]
        else:
            named = each.func if isinstance(each, functools.partial) else each
            fn, name = each, getattr(named, "__name__", type(named).__name__)
        if name in metrics or name in (*DIGITS, *LABELS):
            raise UserError(
                f"--metric: there is already a score named {name}. Rename the function."
            )
        metrics[name] = fn
    return metrics


def measure(
    name: str,
    fn: Metric,
    contexts: Sequence[Sequence[str]],
    replies: Sequence[str],
    references: Sequence[Sequence[str]],
) -> Tally:
    """The function gets lists of its own, so whatever it does to them moves no other score."""
    try:
        values = fn(list(map(list, contexts)), list(replies), list(map(list, references)))
        numbers = np.asarray(list(values) if isinstance(values, Iterable) else values)
    except Exception as error:
        raise UserError(f"the metric {name} failed with {type(error).__name__}: {error}") from error
    if numbers.shape != (len(replies),) or numbers.dtype.kind not in "biuf":
        raise UserError(
            f"the metric {name} must return a number for each of the {len(replies):,} replies, "
            f"but it returned {numbers.dtype} of shape {numbers.shape}."
        )
    if len(odd := np.flatnonzero(~np.isfinite(numbers))):
        raise UserError(f"the metric {name} gave {numbers[odd[0]]} for {replies[odd[0]]!r}.")
    return ratio(name, numbers)
