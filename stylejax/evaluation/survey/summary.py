"""What raters' answers add up to. The tests take a context, not an answer, as one observation."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from stylejax.evaluation.survey.answers import BOTH, Answers
from stylejax.evaluation.survey.sheets import DESIGNS, Key


def summarise(key: Key, answers: Mapping[tuple[str, str], Answers]) -> list[dict[str, Any]]:
    """Returns a row for each system and aspect that has answers. What they cannot tell is None."""
    rows, first = [], key.systems[0]
    for system, aspect in itertools.product(key.systems, (*DESIGNS[key.design].aspects, BOTH)):
        if not (own := answers.get((system, aspect))):
            continue
        if key.design == "pairwise":
            row = {"system": first, "against": system, "aspect": aspect} | _preferences(own)
        else:
            baseline = {} if system == first else answers.get((first, aspect), {})
            row = {"system": system, "aspect": aspect} | _ratings(own, baseline, key.design)
        rows.append(row | {"contexts": len(own), "answers": sum(map(len, own.values()))})
    return rows


def alpha(units: Iterable[Collection[float]], nominal: bool) -> float | None:
    """Returns Krippendorff's alpha, at which 1 is full agreement between raters and 0 is chance."""

    def disagreement(values: Collection[float]) -> float:
        """Sums the distances of all ordered pairs, and divides by one less than the count."""
        count = len(values)
        if nominal:
            return (count**2 - sum(same**2 for same in Counter(values).values())) / (count - 1)
        return 2 * count * float(np.var(list(values), ddof=1))

    paired = [unit for unit in units if len(unit) > 1]
    pooled = [value for unit in paired for value in unit]
    if len(set(pooled)) < 2:
        return None
    return 1 - sum(map(disagreement, paired)) / disagreement(pooled)


def _preferences(answers: Answers) -> dict[str, Any]:
    values = np.concatenate(list(answers.values()))
    agreeing = [max(Counter(unit).values()) / len(unit) for unit in answers.values() if unit[1:]]

    def share(happened: Any) -> float | None:
        return 100 * float(np.mean(happened)) if len(happened) else None

    return {
        "win": share(values > 0),
        "tie": share(values == 0),
        "lose": share(values < 0),
        "p": _p_value([np.mean(some) for some in answers.values()]),
        "majority": share(np.array(agreeing) > 0.5),
        "four_fifths": share(np.array(agreeing) >= 0.8),
        "alpha": alpha(answers.values(), nominal=True),
    }


def _ratings(answers: Answers, baseline: Answers, design: str) -> dict[str, Any]:
    means = {context: np.mean(some) for context, some in answers.items()}
    differences = [mean - np.mean(baseline[at]) for at, mean in means.items() if at in baseline]
    return {
        "mean" if design == "ratings" else "percent": float(np.mean(list(means.values()))),
        "error": float(stats.sem(list(means.values()))) if len(means) > 1 else None,
        "p": _p_value(differences),
        "alpha": alpha(answers.values(), nominal=False),
    }


def _p_value(differences: Sequence[Any]) -> float | None:
    """Tests whether their mean is 0, by a two-sided t-test. That needs them to vary."""
    if len(differences) < 2 or np.ptp(differences) < 1e-9:
        return None
    return float(stats.ttest_1samp(differences, 0).pvalue)
