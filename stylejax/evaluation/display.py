"""Scores, for the terminal and as a plot."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabulate import tabulate

from stylejax.evaluation.metrics.keys import DIGITS, LABELS, digits
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.saved import Evaluation


def table(evaluation: Evaluation) -> str:
    scores = evaluation.scores.items()
    rows = {f"strength {strength:g}": row for strength, row in scores}
    # The references have a row instead.
    keys = [key for key in _keys(next(iter(rows.values()))) if key != "relevance_references"]
    rows |= {f"strength {it:g}, unseen": row["unseen"] for it, row in scores if "unseen" in row}
    rows |= evaluation.model_free | {"the references": evaluation.references}
    return tabulate(
        [[name, *map(row.get, keys)] for name, row in rows.items()],
        ["", *(key if len(key) < 9 else re.sub("[_/]", "\n", key) for key in keys)],
        floatfmt=["", *(f".{digits(key)}f" for key in keys)],
    )


def listing(scores: Scores) -> str:
    rows = [[key, *_figures(scores, key)] for key in _keys(scores)]
    return tabulate(rows, ["metric", "score", "95% interval"], disable_numparse=True)


def side_by_side(systems: Sequence[Scores]) -> str:
    """A column for each system, with its 95% intervals, and p-values against the first."""

    def cell(scores: Scores, key: str) -> str:
        value, ends = _figures(scores, key)
        return f"{value} ({ends})" + (f" p={scores['p'][key]:.3f}" if scores["p"] else "")

    rows = [[key, *(cell(scores, key) for scores in systems)] for key in _keys(systems[0])]
    return tabulate(rows, ["metric", *(it["system"] for it in systems)], disable_numparse=True)


def _figures(scores: Scores, key: str) -> tuple[str, str]:
    value, *ends = (f"{it:.{digits(key)}f}" for it in [scores[key], *scores["intervals"][key]])
    return value, " to ".join(ends)


def _keys(scores: Iterable[str]) -> list[str]:
    """A metric that several judges give is shown once for each. A user's own come last."""
    keys = []
    for metric in DIGITS:
        each = [key for key in scores if key.startswith(f"{metric}/")]
        keys += each if len(each) > 1 else [metric] * (metric in scores)
    return keys + [key for key in scores if key.partition("/")[0] not in (*DIGITS, *LABELS)]


def plot_trade_off(evaluation: Evaluation, path: Path) -> None:
    """Style against relevance or, with no judge of that, against BLEU. A point per strength."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    rows = [row for _, row in sorted(evaluation.scores.items())]
    fit, chance = find_protocol(evaluation.settings["protocol"]).bleu, "bleu_shuffled"
    if "relevance" in rows[0]:
        fit, chance = "relevance", "relevance_shuffled"
    style = [row["style_intensity"] for row in rows]
    axes.plot(style, [row[fit] for row in rows], "o-", label="the model, by strength")
    axes.plot(style, [row[chance] for row in rows], ".--", c="grey", label="its replies, shuffled")
    for row in rows:
        point = row["style_intensity"], row[fit]
        axes.annotate(f"{row['strength']:g}", point, xytext=(5, 5), textcoords="offset points")
    for (name, row), marker in zip(evaluation.landmarks(fit).items(), "s^D*", strict=False):
        axes.plot(row["style_intensity"], row[fit], marker, label=name, clip_on=False)
    axes.margins(y=0.12)
    axes.set(xlabel="style intensity", ylabel=fit, xlim=(0, 105), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    figure.savefig(path, dpi=130)
