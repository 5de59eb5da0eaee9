"""What raters' answers add up to. The tests take a context, not an answer, as one observation."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from stylejax.evaluation.survey.answers import Answer
from stylejax.evaluation.survey.sheets import DESIGNS, Key

# By context, each rater's answer.
Verdicts = dict[int, list[float]]


def summarise(key: Key, answers: Sequence[Answer]) -> list[dict[str, Any]]:
    """A row for each system and aspect that has answers. What they cannot tell is None."""
    verdicts: dict[tuple[str, str], Verdicts] = {}
    for it in answers:
        verdicts.setdefault((it.system, it.aspect), {}).setdefault(it.context, []).append(it.value)
    rows, first = [], key.systems[0]
    for system, aspect in itertools.product(key.systems, DESIGNS[key.design].aspects):
        if not (some := verdicts.get((system, aspect))):
            continue
        if key.design == "pairwise":
            row = {"system": first, "against": system, "aspect": aspect} | _preferences(some)
        else:
            baseline = {} if system == first else verdicts.get((first, aspect), {})
            row = {"system": system, "aspect": aspect} | _ratings(some, baseline)
        rows.append(row | {"contexts": len(some), "answers": sum(map(len, some.values()))})
    return rows


def alpha(units: Iterable[Collection[float]], nominal: bool) -> float | None:
    """Krippendorff's alpha: 1 is full agreement between raters, and 0 is chance."""

    def disagreement(values: Collection[float]) -> float:
        """Summed over the ordered pairs of values, per other value that each one has."""
        count = len(values)
        if nominal:
            return (count**2 - sum(same**2 for same in Counter(values).values())) / (count - 1)
        return 2 * count * float(np.var(list(values), ddof=1))

    paired = [unit for unit in units if len(unit) > 1]
    pooled = [value for unit in paired for value in unit]
    if len(set(pooled)) < 2:
        return None
    return 1 - sum(map(disagreement, paired)) / disagreement(pooled)


def _preferences(verdicts: Verdicts) -> dict[str, Any]:
    values = np.concatenate(list(verdicts.values()))
    agreeing = [max(Counter(it).values()) / len(it) for it in verdicts.values() if len(it) > 1]

    def share(happened: Any) -> float | None:
        return 100 * float(np.mean(happened)) if len(happened) else None

    return {
        "win": share(values > 0),
        "tie": share(values == 0),
        "lose": share(values < 0),
        "p": _p_value([np.mean(some) for some in verdicts.values()]),
        "majority": share(np.array(agreeing) > 0.5),
        "four_fifths": share(np.array(agreeing) >= 0.8),
        "alpha": alpha(verdicts.values(), nominal=True),
    }


def _ratings(verdicts: Verdicts, baseline: Verdicts) -> dict[str, Any]:
    means = {context: np.mean(some) for context, some in verdicts.items()}
    differences = [mean - np.mean(baseline[at]) for at, mean in means.items() if at in baseline]
    return {
        "mean": float(np.mean(list(means.values()))),
        "error": float(stats.sem(list(means.values()))) if len(means) > 1 else None,
        "p": _p_value(differences),
        "alpha": alpha(verdicts.values(), nominal=False),
    }


def _p_value(differences: Sequence[Any]) -> float | None:
    """A two-sided t-test of their mean being 0, which needs them to vary."""
    if len(differences) < 2 or np.ptp(differences) < 1e-9:
        return None
    return float(stats.ttest_1samp(differences, 0).pvalue)
