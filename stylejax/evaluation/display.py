"""Tables of scores for the terminal. Each ends with the signature of its scores."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from stylejax.evaluation.metrics.keys import DIGITS, LABELS, digits
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.saved import Evaluation


def table(evaluation: Evaluation) -> str:
    """Returns a row for each strength and baseline, and a column for each metric.

    Rewrites have few strengths, and so get a column for each, with room for the intervals.
    """
    rows = {f"strength {strength:g}": row for strength, row in evaluation.scores.items()}
    rows |= {f"{name}, unseen": row["unseen"] for name, row in rows.items() if "unseen" in row}
    rows |= evaluation.baselines
    if "task" in evaluation.settings:
        return side_by_side([row | {"system": name} for name, row in rows.items()])
    # The references have a row instead.
    keys = [key for key in _keys(evaluation.rows[0]) if key != "relevance_references"]
    text = tabulate(
        [[name, *map(row.get, keys)] for name, row in rows.items()],
        ["", *(key if len(key) < 9 else re.sub("[_/]", "\n", key) for key in keys)],
        floatfmt=["", *(f".{digits(key)}f" for key in keys)],
    )
    return _signed(text, evaluation.settings["n"], *evaluation.signatures)


def side_by_side(systems: Sequence[Scores]) -> str:
    """Returns a column for each system, with 95% intervals and any p-values against the first."""

    def cell(scores: Scores, key: str) -> str:
        value, *ends = (f"{x:.{digits(key)}f}" for x in [scores[key], *scores["intervals"][key]])
        p_value = f" p={scores['p'][key]:.3f}" if scores.get("p") else ""
        return f"{value} ({' to '.join(ends)}){p_value}"

    rows = [
        [key, *(cell(it, key) if key in it else "" for it in systems)] for key in _keys(systems[0])
    ]
    names = [scores.get("system", "score (95% interval)") for scores in systems]
    text = tabulate(rows, ["metric", *names], disable_numparse=True)
    return _signed(text, systems[0]["n"], systems[0]["signature"])


def _signed(text: str, contexts: int, *signatures: str) -> str:
    return text + "".join(f"\nn:{contexts}|{signature}" for signature in signatures)


def _keys(scores: Iterable[str]) -> list[str]:
    """A metric that several judges give is shown once for each. A user's own come last."""
    keys = []
    for metric in DIGITS:
        by_judge = [key for key in scores if key.startswith(f"{metric}/")]
        keys += by_judge if len(by_judge) > 1 else [metric] * (metric in scores)
    return keys + [key for key in scores if key.partition("/")[0] not in (*DIGITS, *LABELS)]
