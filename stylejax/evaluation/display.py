"""One evaluation's scores, for the terminal and as a plot."""

import re
from collections.abc import Iterable
from pathlib import Path

from tabulate import tabulate

from stylejax.evaluation.metrics.overlap import find_protocol
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.saved import Evaluation

# Each metric's decimal places, in the order that they are shown.
DIGITS = {
    "style_intensity": 1,
    "style_accuracy": 1,
    "bleu": 2,
    "bleu_1": 2,
    "bleu_2": 2,
    "bleu_3": 3,
    "bleu_4": 3,
    "bleu_shuffled": 3,
    "mean": 3,
    "chrf": 2,
    "dist_1": 4,
    "dist_2": 4,
    "distinct": 1,
    "echo_rate": 3,
    "copy_rate": 3,
    "empty_rate": 3,
    "length": 1,
}


def digits(key: str) -> int:
    return DIGITS[key.partition("/")[0]]


def table(evaluation: Evaluation) -> str:
    rows = {f"strength {strength:g}": row for strength, row in evaluation.scores.items()}
    keys = _keys(next(iter(rows.values())))
    rows |= evaluation.model_free
    return tabulate(
        [[name, *(row[key] for key in keys)] for name, row in rows.items()],
        ["", *(key if len(key) < 9 else re.sub("[_/]", "\n", key) for key in keys)],
        floatfmt=["", *(f".{digits(key)}f" for key in keys)],
    )


def listing(scores: Scores) -> str:
    def cells(key: str) -> list[str]:
        values = [scores[key], *scores["intervals"].get(key, ())]
        value, *ends = (f"{number:.{digits(key)}f}" for number in values)
        return [key, value, " to ".join(ends)]

    rows = [cells(key) for key in _keys(scores)]
    return tabulate(rows, ["metric", "score", "95% interval"], disable_numparse=True)


def _keys(scores: Iterable[str]) -> list[str]:
    """A metric that several judges give is shown once for each."""
    keys = []
    for metric in DIGITS:
        each = [key for key in scores if key.startswith(f"{metric}/")]
        keys += each if len(each) > 1 else [metric] * (metric in scores)
    return keys


def plot_trade_off(evaluation: Evaluation, path: Path) -> None:
    """Style against BLEU, a point per strength."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    rows = [row for _, row in sorted(evaluation.scores.items())]
    bleu = find_protocol(evaluation.settings["protocol"]).bleu
    style = [row["style_intensity"] for row in rows]
    axes.plot(style, [row[bleu] for row in rows], "o-", label="the model, by strength")
    shuffled = [row["bleu_shuffled"] for row in rows]
    axes.plot(style, shuffled, ".--", color="grey", label="its replies, shuffled")
    for row in rows:
        point = row["style_intensity"], row[bleu]
        axes.annotate(f"{row['strength']:g}", point, xytext=(5, 5), textcoords="offset points")
    for (name, row), marker in zip(evaluation.model_free.items(), "s^D", strict=False):
        axes.plot(row["style_intensity"], row[bleu], marker, label=name, clip_on=False)
    axes.margins(y=0.12)
    axes.set(xlabel="style intensity", ylabel=bleu, xlim=(0, 105), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    figure.savefig(path, dpi=130)
