"""Scores as a table and as a plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tabulate import tabulate

from stylejax.evaluation.metrics import Scores

# The keys that a table shows, in order, with each one's heading and format.
_COLUMNS = {
    "style_intensity": ("style\nintensity", ".1f"),
    "style_accuracy": ("style\naccuracy", ".1f"),
    "bleu": ("bleu", ".2f"),
    "bleu_1": ("bleu_1", ".2f"),
    "bleu_2": ("bleu_2", ".2f"),
    "bleu_3": ("bleu_3", ".3f"),
    "bleu_4": ("bleu_4", ".3f"),
    "bleu_shuffled": ("bleu\nshuffled", ".2f"),
    "mean": ("mean", ".3f"),
    "chrf": ("chrf", ".1f"),
    "dist_1": ("dist_1", ".3f"),
    "dist_2": ("dist_2", ".3f"),
    "distinct": ("distinct", ".1f"),
    "echo_rate": ("echo\nrate", ".3f"),
    "copy_rate": ("copy\nrate", ".3f"),
    "empty_rate": ("empty\nrate", ".3f"),
    "length": ("length", ".1f"),
}


def table(by_strength: Sequence[Scores], model_free: Mapping[str, Scores]) -> str:
    rows = {f"strength {row['strength']:g}": row for row in by_strength} | dict(model_free)
    keys = [key for key in _COLUMNS if key in by_strength[0]]
    return tabulate(
        [[name, *(row[key] for key in keys)] for name, row in rows.items()],
        ["", *(_COLUMNS[key][0] for key in keys)],
        floatfmt=["", *(_COLUMNS[key][1] for key in keys)],
    )


def plot_trade_off(
    by_strength: Sequence[Scores], model_free: Mapping[str, Scores], bleu: str, path: Path
) -> None:
    """Style against BLEU, a point per strength."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    rows = sorted(by_strength, key=lambda row: row["strength"])
    style = [row["style_intensity"] for row in rows]
    axes.plot(style, [row[bleu] for row in rows], "o-", label="the model, by strength")
    shuffled = [row["bleu_shuffled"] for row in rows]
    axes.plot(style, shuffled, ".--", color="grey", label="its replies, shuffled")
    for row in rows:
        point = row["style_intensity"], row[bleu]
        axes.annotate(f"{row['strength']:g}", point, xytext=(5, 5), textcoords="offset points")
    for (name, row), marker in zip(model_free.items(), "s^D", strict=False):
        axes.plot(row["style_intensity"], row[bleu], marker, label=name, clip_on=False)
    axes.margins(y=0.12)
    axes.set(xlabel="style intensity", ylabel=bleu, xlim=(0, 105), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    figure.savefig(path, dpi=130)
