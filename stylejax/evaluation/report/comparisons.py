"""The tables of a report."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stylejax.evaluation.metrics.bootstrap import RESAMPLES
from stylejax.evaluation.metrics.keys import digits
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.report.published import Section, published
from stylejax.evaluation.report.significance import Sample, difference
from stylejax.evaluation.report.systems import ABLATION, MAIN, Comparison, Result, over_seeds
from stylejax.evaluation.report.tables import Cell, Number, Table
from stylejax.evaluation.saved import REFERENCES

_CHECKS = "bleu_shuffled", "echo_rate", "copy_rate", "stray_name_rate", "empty_rate", "length"
_WEIGHED = "style_intensity", "bleu", "bleu_2", "bleu_shuffled", "dist_2", "distinct", "echo_rate"
_SPREADS = (
    "A figure is the mean over seeds, ± their standard deviation if there are several. Brackets "
    "hold a 95% bootstrap interval over the test contexts."
)
_CONTEXTS_SHOWN = 10


def tables(comparison: Comparison) -> list[Table]:
    """Returns the tables that have measured rows, each with any published rows below those."""
    drafts = [_results(comparison, style) for style in comparison.evaluations]
    others = _ablations, _significance, _probes, _data_size, _cost, _choices
    drafts += [make(comparison) for make in others]
    return [_finish(comparison, draft) for draft in drafts if draft.rows] + [_replies(comparison)]


class _Draft(NamedTuple):
    """A table whose rows are cells by column. `others` are the sections below the systems' rows."""

    name: str
    title: str
    note: str
    rows: list[dict[str, Cell]]
    others: Sequence[Section] = ()


def _results(comparison: Comparison, style: int) -> _Draft:
    both = len(comparison.evaluations) > 1
    rows = []
    for system in comparison.listed(MAIN):
        strengths = system.strengths(style)
        # Where the plain voice has a table of its own, it is left out of this one.
        for strength in [each for each in strengths if each or not both] or strengths:
            label = f"{system.label}, {strength:g}" if strength or strengths[1:] else system.label
            rows.append(_scored(comparison, label, system.result(style, strength)))
    writers = "Model-written" if comparison.settings["test"] == "sample" else "Human"
    references = _numbers(comparison.evaluations[style].baselines[REFERENCES], _metrics(comparison))
    own: Section = "The test set's replies", [{"system": writers, **references}]
    voice = "styled" if style else "plain"
    title = f"Results for the {voice} voice" if both else "Results"
    note = f"A number after a system's name is its strength. {_SPREADS}"
    return _Draft(f"results-{voice}", title, note, rows, [_model_free(comparison, [style]), own])


def _ablations(comparison: Comparison) -> _Draft:
    # An accuracy is each voice's own, but an intensity is always that of the styled one.
    styles = list(comparison.evaluations) if comparison.protocol.style == "style_accuracy" else [1]
    rows = []
    for system in comparison.listed(ABLATION):
        seeds = [
            [(trial.evaluations[style], system.strength if style else 0.0) for style in styles]
            for trial in system.seeds()
        ]
        rows.append(_scored(comparison, system.label, Result(seeds)))
    note = f"{'The mean of the two voices' if styles[1:] else 'In the styled voice'}. {_SPREADS}"
    return _Draft("ablations", "Ablations", note, rows, [_model_free(comparison, styles)])


def _significance(comparison: Comparison) -> _Draft:
    pairs = [*itertools.combinations(comparison.listed(MAIN), 2)]
    pairs += itertools.product(comparison.listed(ABLATION)[:1], comparison.listed(ABLATION)[1:])
    rows = []
    for systems in pairs:
        results = [system.result(1, system.strength) for system in systems]
        row: dict[str, Cell] = {"system": systems[0].name, "minus": systems[1].name}
        for metric in comparison.headlines:
            found = difference(*(Sample(r.values(metric), r.resampled(metric)) for r in results))
            row[metric] = Number(found.value, digits(metric), None, found.interval)
            row[f"p, {metric}"] = Number(found.p, 3)
        rows.append(row)
    note = (
        f"Differences in the styled voice, over {RESAMPLES:,} paired resamples of the test "
        "contexts. Where either system has several seeds, their variation counts too, by Welch's "
        "t-test. Where neither has, the luck of training is left out. Each p is two-sided, and is "
        "not corrected for the number of tests."
    )
    return _Draft("significance", "Paired bootstrap tests", note, rows)


def _probes(comparison: Comparison) -> _Draft:
    rows: list[dict[str, Cell]] = []
    for system in comparison.listed(MAIN):
        if probes := [trial.analysis.probes for trial in system.seeds() if trial.analysis.probes]:
            changes = [100 * (seed["style"] / seed["whole"] - 1) for seed in probes]
            row: dict[str, Cell] = {
                "system": system.label,
                "whole latent": over_seeds([seed["whole"] for seed in probes], 3),
                "style part": over_seeds([seed["style"] for seed in probes], 3),
                "change (%)": over_seeds(changes, 2),
                "content part": over_seeds([seed["content"] for seed in probes], 3),
            }
            rows.append(row)
    note = (
        "A logistic regression's validation accuracy at telling style sentences from responses, "
        "given their frozen latents. Chance is 0.5."
    )
    return _Draft("probes", "Latent probes", note, rows)


def _data_size(comparison: Comparison) -> _Draft:
    rows = [
        {"system": None, "dialogue pairs": Number(system.seeds(fraction)[0].pairs, 0)}
        | _scored(comparison, system.label, system.result(1, system.strength, fraction))
        for system in comparison.systems
        if system.fractions[1:]
        for fraction in system.fractions
    ]
    return _Draft("data-size", "Less dialogue data", f"In the styled voice. {_SPREADS}", rows)


def _cost(comparison: Comparison) -> _Draft:
    rows: list[dict[str, Cell]] = []
    for system in comparison.listed(MAIN):
        trials = system.seeds()
        speeds = [trial.speed for trial in trials if trial.speed]
        seconds = [speed["seconds_per_step"] for speed in speeds]
        rows.append(
            {
                "system": system.label,
                "seeds": Number(len(trials), 0),
                "steps": Number(trials[0].log[-1]["step"] if trials[0].log else 0, 0),
                "parameters (millions)": Number(trials[0].parameters / 1e6, 2),
                "seconds per step": over_seeds(seconds, 3) if seconds else None,
                "device": ", ".join(sorted({speed["device"] for speed in speeds})),
            }
        )
    note = (
        "Classifiers and discriminators are not counted. A time is the median of a run's last "
        "steps, with whatever else its machine was doing."
    )
    return _Draft("cost", "Size and speed", note, rows)


def _choices(comparison: Comparison) -> _Draft:
    rows: list[dict[str, Cell]] = [
        {
            "system": system.label,
            "decode": " ".join(each.removeprefix("decode.") for each in setting.overrides),
            **_numbers(setting.scores, _WEIGHED),
            "criterion": Number(setting.criterion, 3),
            "chosen": "yes" * setting.chosen,
        }
        for system in comparison.systems
        for setting in system.tried
    ]
    note = (
        "Each system's first seed, on the dialogue corpus's validation split, with a classifier "
        "that reports nothing else. The criterion is BLEU, times style intensity over 100 "
        "unless the strength is 0."
    )
    return _Draft("choices", "Decoding settings tried", note, rows)


def _replies(comparison: Comparison) -> Table:
    contexts = comparison.evaluations[1].contexts()
    replies = {
        system.name: system.seeds()[0].evaluations[1].replies(system.strength)
        for system in comparison.systems
    }
    shown = np.unique(np.linspace(0, len(contexts) - 1, _CONTEXTS_SHOWN).astype(int))
    sections: list[tuple[str, list[list[Cell]]]] = [
        (contexts[at].replace("\t", " / "), [[name, some[at]] for name, some in replies.items()])
        for at in shown
    ]
    note = "To evenly spaced test contexts, unpicked, from each system's first seed."
    return Table("replies", "Replies", note, ["system", "reply"], sections)


def _metrics(comparison: Comparison) -> list[str]:
    protocol = comparison.protocol
    judged = {protocol.style: comparison.styles}
    keys = [key for name in (*protocol.columns, *_CHECKS) for key in judged.get(name, [name])]
    return ["relevance", "relevance_shuffled"] * comparison.has_relevance + keys


def _scored(comparison: Comparison, label: str, result: Result) -> dict[str, Cell]:
    metrics = filter(result.has, _metrics(comparison))
    numbers = {key: result.number(key, key in comparison.headlines) for key in metrics}
    return {"system": label, **numbers}


def _numbers(scores: Scores, metrics: Sequence[str]) -> dict[str, Number]:
    return {key: Number(scores[key], digits(key)) for key in metrics if key in scores}


def _model_free(comparison: Comparison, styles: Sequence[int]) -> Section:
    """Returns the rows that need no model, averaged over the target styles."""
    baselines = [comparison.evaluations[style].baselines for style in styles]

    def row(name: str) -> dict[str, Cell]:
        keys = [key for key in _metrics(comparison) if key in baselines[0][name]]
        means = {key: np.mean([rows[name][key] for rows in baselines]) for key in keys}
        return {"system": name, **_numbers(means, keys)}

    return "No model", [row(name) for name in baselines[0] if name != REFERENCES]


def _finish(comparison: Comparison, draft: _Draft) -> Table:
    settings = comparison.settings
    others = [*draft.others, *published(settings["protocol"], draft.name, settings["test"])]
    sections = [("Measured" if others else "", draft.rows), *others]
    columns = list(dict.fromkeys(key for _, rows in sections for row in rows for key in row))
    cells = [(head, [[row.get(key) for key in columns] for row in rows]) for head, rows in sections]
    headings = [re.sub("/(.+)", r" (\1)", key) for key in columns]
    return Table(draft.name, draft.title, draft.note, headings, cells)
