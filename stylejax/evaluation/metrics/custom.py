"""A user's own metrics: `fn(contexts, responses, references)` gives a number per reply."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from stylejax.config.files import listed
from stylejax.config.imports import import_function
from stylejax.errors import UserError
from stylejax.evaluation.metrics.bootstrap import Tally, ratio
from stylejax.evaluation.metrics.keys import DIGITS, LABELS

Metric = Callable[[list[list[str]], list[str], list[list[str]]], Any]

# Several texts for each context: its turns, or its references.
Texts = Sequence[Sequence[str]]


def load_metrics(given: Iterable[str | Metric] | Mapping[str, Metric]) -> dict[str, Metric]:
    """Returns the metrics by name. Each is given as a function, or as `module:function`."""
    named: Iterable[tuple[str, Metric]]
    if isinstance(given, Mapping):
        named = given.items()
    else:
        named = map(_named, listed(given, "metrics", "functions"))
    metrics = dict[str, Metric]()
    for name, fn in named:
        if name in (*metrics, *DIGITS, *LABELS):
            raise UserError(
                f"--metric: there is already a score named {name}. Rename the function."
            )
        metrics[name] = fn
    return metrics


def measure(
    name: str, fn: Metric, contexts: Texts, replies: Sequence[str], references: Texts
) -> Tally:
    """Calls a metric on lists of its own, so that whatever it does to them moves no other score."""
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


def _named(metric: str | Metric) -> tuple[str, Metric]:
    if isinstance(metric, str):
        return metric.replace(":", ".").split(".")[-1], import_function(metric, "--metric")
    inner = metric.func if isinstance(metric, functools.partial) else metric
    return getattr(inner, "__name__", type(inner).__name__), metric
