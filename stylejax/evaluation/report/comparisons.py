"""The tables of a report."""

import itertools
import re
from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np

from stylejax.evaluation.metrics.bootstrap import RESAMPLES, interval
from stylejax.evaluation.metrics.keys import digits
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.report.published import Row, Section, published
from stylejax.evaluation.report.significance import difference
from stylejax.evaluation.report.systems import CURVES, Comparison, System, Trial, sample
from stylejax.evaluation.report.tables import Cell, Number, Table
from stylejax.evaluation.saved import REFERENCES

_WEIGHED = "relevance", "relevance_shuffled", "style_intensity", "dist_2", "distinct", "echo_rate"
# Less is better of the first, and neither more nor less of the second.
_FAULTS = "echo_rate", "copy_rate", "stray_name_rate", "empty_rate"
_UNRANKED = "bleu_shuffled", "relevance_shuffled", "length"
_SPREADS = (
    "A figure is the mean over seeds, ± their standard deviation if there are several. Brackets "
    "hold a 95% bootstrap interval over the test contexts."
)
_CONTEXTS_SHOWN = 10


def tables(comparison: Comparison) -> list[Table]:
    """Returns the tables that have measured rows, each with any published rows below those."""
    made = [_results(comparison, style) for style in comparison.evaluations]
    made.append(_for_a_paper(comparison, "paper", "Main results", comparison.main))
    made.append(_for_a_paper(comparison, "paper-ablations", "Ablation study", comparison.ablations))
    made += [make(comparison) for make in (_ablations, _significance, _probes)]
    made += [_data_size(comparison, stream) for stream in CURVES]
    made += [make(comparison) for make in (_cost, _choices, _replies)]
    return [each._replace(note=f"{each.note} {comparison.note}".strip()) for each in made if each]


def _for_a_paper(
    comparison: Comparison, name: str, title: str, systems: Sequence[System]
) -> Table | None:
    """Returns a row for each system, with the best in bold and marks of tests against the first."""
    if not systems:
        return None
    headings, metrics, contexts = ["System"], [], comparison.settings["n"]
    rows: list[list[Cell]] = [[system.label] for system in systems]
    for column in comparison.columns:
        metric = column.removeprefix("-")
        if not all(_has(system.seeds, metric) for system in systems):
            continue
        sign = -1 if column != metric or metric in _FAULTS else int(metric not in _UNRANKED)
        samples = [sample(system.seeds, metric, system.strength) for system in systems]
        # Figures that print alike are equally good.
        merits = [sign * round(fmean(each.seeds), digits(metric)) for each in samples]
        for row, own, merit in zip(rows, samples, merits, strict=True):
            best = min(merits) < merit == max(merits)
            is_tested = sign != 0 and own is not samples[0]
            marked = is_tested and difference(own, samples[0], contexts).p < 0.05
            row.append(_mean(own.seeds, digits(metric))._replace(bold=best, marked=marked))
        headings.append(_heading(metric) + {1: " ↑", 0: "", -1: " ↓"}[sign])
        metrics.append(metric)
    heading, free = _model_free(comparison, [1], metrics)
    below = [[row.get(key) for key in ("system", *metrics)] for row in free]
    note = (
        "Means over seeds, ± their standard deviation if there are several. The best is in bold. "
        f"† marks a difference from {systems[0].label} at an uncorrected p < 0.05, by a paired "
        f"bootstrap over {contexts:,} contexts, with Welch's t-test over any seeds."
    )
    return Table(name, title, note, headings, [("", rows), (heading, below)], floats=True)


def _heading(metric: str) -> str:
    """Returns a metric's name as a paper prints it, such as BLEU-4 or Style accuracy (SVM)."""
    name, _, judge = metric.partition("/")
    words = re.sub(r"_(?=\d)", "-", name).replace("_", " ").capitalize()
    return re.sub(r"^Bleu\b", "BLEU", words) + f" ({judge.upper()})" * bool(judge)


def _results(comparison: Comparison, style: int) -> Table | None:
    both, rows = len(comparison.evaluations) > 1, []
    for system in comparison.main:
        strengths = sorted(system.seeds[0].evaluations[style].scores)
        # Where the plain voice has a table of its own, it is left out of this one.
        for strength in [each for each in strengths if each or not both] or strengths:
            label = f"{system.label}, {strength:g}" if strength or strengths[1:] else system.label
            rows.append({"system": label} | _scores(comparison, system.seeds, strength, [style]))
    writers = "Model-written" if comparison.settings["test"] == "sample" else "Human"
    others = [_model_free(comparison, [style], comparison.metrics)]
    if references := comparison.evaluations[style].baselines.get(REFERENCES):
        own: Row = {"system": writers} | _numbers([references], comparison.metrics)
        others.append(("The test set's replies", [own]))
    voice = "styled" if style else "plain"
    title = f"Results for the {voice} voice" if both else "Results"
    note = f"A number after a system's name is its strength. {_SPREADS}"
    return _table(comparison, f"results-{voice}", title, note, rows, *others)


def _ablations(comparison: Comparison) -> Table | None:
    # An accuracy is each voice's own, but an intensity is always that of the styled one.
    styles = list(comparison.evaluations) if comparison.protocol.style == "style_accuracy" else [1]
    rows = [
        {"system": system.label} | _scores(comparison, system.seeds, system.strength, styles)
        for system in comparison.ablations
    ]
    note = f"{'The mean of the two voices' if styles[1:] else 'In the styled voice'}. {_SPREADS}"
    free = _model_free(comparison, styles, comparison.metrics)
    return _table(comparison, "ablations", "Ablations", note, rows, free)


def _significance(comparison: Comparison) -> Table | None:
    pairs, rows = [*itertools.combinations(comparison.main, 2)], []
    for pair in [*pairs, *itertools.product(comparison.ablations[:1], comparison.ablations[1:])]:
        row: Row = {"system": pair[0].name, "minus": pair[1].name}
        for metric in comparison.headlines:
            one, other = (sample(system.seeds, metric, system.strength) for system in pair)
            found = difference(one, other, comparison.settings["n"])
            row[metric] = Number(found.value, digits(metric), None, found.interval)
            row[f"p, {metric}"] = Number(found.p, 3)
        rows.append(row)
    note = (
        f"Differences in the styled voice, over {RESAMPLES:,} paired resamples of the test "
        "contexts. Where either system has several seeds, their variation counts too, by Welch's "
        "t-test. Where neither has, the luck of training is left out. Each p is two-sided, and is "
        "not corrected for the number of tests. A number after a system's name is its strength."
    )
    return _table(comparison, "significance", "Paired bootstrap tests", note, rows)


def _probes(comparison: Comparison) -> Table | None:
    rows: list[Row] = [
        {
            "system": system.label,
            "whole latent": _mean([seed["whole"] for seed in probes], 3),
            "style part": _mean([seed["style"] for seed in probes], 3),
            "change (%)": _mean([100 * (seed["style"] / seed["whole"] - 1) for seed in probes], 2),
            "content part": _mean([seed["content"] for seed in probes], 3),
        }
        for system in comparison.main
        if all(probes := [trial.analysis["probes"] for trial in system.seeds])
    ]
    note = (
        "A logistic regression's validation accuracy at telling style sentences from responses, "
        "given their frozen latents. Chance is 0.5."
    )
    return _table(comparison, "probes", "Latent probes", note, rows)


def _data_size(comparison: Comparison, stream: str) -> Table | None:
    rows = []
    for system in comparison.systems:
        for pairs, seeds in system.curve(stream).items():
            row: Row = {"system": system.label, f"{stream} pairs": Number(pairs, 0)}
            rows.append(row | _scores(comparison, seeds, system.strength, [1]))
    note = f"In the styled voice. {_SPREADS}"
    return _table(comparison, CURVES[stream], f"Fewer {stream} pairs", note, rows)


def _cost(comparison: Comparison) -> Table | None:
    rows = []
    for system in comparison.main:
        first, speeds = system.seeds[0], [trial.speed for trial in system.seeds if trial.speed]
        seconds = [speed["seconds_per_step"] for speed in speeds]
        row: Row = {
            "system": system.label,
            "seeds": Number(len(system.seeds), 0),
            "steps": Number(first.log[-1]["step"] if first.log else 0, 0),
            "parameters (millions)": Number(first.parameters / 1e6, 2),
            "seconds per step": _mean(seconds, 3) if seconds else None,
            "device": ", ".join(sorted({speed["device"] for speed in speeds})),
        }
        rows.append(row)
    note = (
        "Classifiers and discriminators are not counted. A time is the median of a run's last "
        "steps, with whatever else its machine was doing."
    )
    return _table(comparison, "cost", "Size and speed", note, rows)


def _choices(comparison: Comparison) -> Table | None:
    rows: list[Row] = [
        {
            "system": system.label,
            "decode": " ".join(each.removeprefix("decode.") for each in setting.overrides),
            **_numbers([setting.scores], _WEIGHED),
            "criterion": Number(setting.criterion, 3),
            "chosen": "yes" * setting.chosen,
        }
        for system in comparison.systems
        for setting in system.tried
    ]
    note = (
        "Each system's first seed, on the dialogue corpus's validation split, by models that "
        "report nothing else. The criterion is relevance above that of the same replies shuffled, "
        "times style intensity over 100 unless the strength is 0."
    )
    return _table(comparison, "choices", "Decoding settings tried", note, rows)


def _replies(comparison: Comparison) -> Table:
    contexts = comparison.evaluations[1].contexts
    replies = {
        system.name: system.seeds[0].evaluations[1].replies[system.strength]
        for system in comparison.systems
    }
    sections = [
        (contexts[at].replace("\t", " / "), [[name, some[at]] for name, some in replies.items()])
        for at in np.unique(np.linspace(0, len(contexts) - 1, _CONTEXTS_SHOWN).astype(int))
    ]
    note = "To evenly spaced test contexts, unpicked, from each system's first seed."
    return Table("replies", "Replies", note, ["system", "reply"], sections)


def _scores(comparison: Comparison, seeds: list[Trial], strength: float, styles: list[int]) -> Row:
    """Returns a system's cells in a table of results."""
    row: Row = {}
    for metric in comparison.metrics:
        if _has(seeds, metric):
            values, resampled = sample(seeds, metric, strength, styles)
            ends = interval(resampled) if metric in comparison.headlines else None
            row[metric] = _mean(values, digits(metric), ends)
    return row


def _has(seeds: Sequence[Trial], metric: str) -> bool:
    """A metric may not apply, as BLEU needs references and `stray_name_rate` an English style."""
    return all(metric in trial.evaluations[1].scores[trial.strength] for trial in seeds)


def _mean(seeds: Sequence[float], places: int, ends: tuple[float, float] | None = None) -> Number:
    """Returns the mean of the seeds' values, with their standard deviation if there are several."""
    return Number(fmean(seeds), places, stdev(seeds) if len(seeds) > 1 else None, ends)


def _numbers(rows: Sequence[Scores], metrics: Sequence[str]) -> Row:
    """Returns the rows' mean for each of the metrics that they have."""
    keys = [key for key in metrics if key in rows[0]]
    return {key: Number(float(np.mean([row[key] for row in rows])), digits(key)) for key in keys}


def _model_free(comparison: Comparison, styles: Sequence[int], metrics: Sequence[str]) -> Section:
    """Returns the rows that need no model, averaged over the target styles."""
    baselines = [comparison.evaluations[style].baselines for style in styles]
    return "No model", [
        {"system": name} | _numbers([rows[name] for rows in baselines], metrics)
        for name in baselines[0]
        if name != REFERENCES
    ]


def _table(
    comparison: Comparison, name: str, title: str, note: str, measured: list[Row], *others: Section
) -> Table | None:
    """Lays out the `measured` rows, if there are any, above the `others` and the published ones."""
    below = [*others, *published(name, comparison.settings)]
    sections = [("Measured" if below else "", measured), *below]
    columns = list(dict.fromkeys(key for _, rows in sections for row in rows for key in row))
    cells = [(head, [[row.get(key) for key in columns] for row in rows]) for head, rows in sections]
    headings = [re.sub("/(.+)", r" (\1)", key) for key in columns]
    return Table(name, title, note, headings, cells) if measured else None
