"""The tables of a report."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from stylejax.evaluation.metrics.bootstrap import RESAMPLES
from stylejax.evaluation.metrics.keys import digits
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.report.published import Section, published
from stylejax.evaluation.report.significance import Sample, difference
from stylejax.evaluation.report.systems import ABLATION, MAIN, Comparison, Result, over_seeds
from stylejax.evaluation.report.tables import Cell, Number, Table
from stylejax.evaluation.saved import Evaluation

_CHECKS = "bleu_shuffled", "echo_rate", "copy_rate", "stray_name_rate", "empty_rate", "length"
_WEIGHED = "style_intensity", "bleu", "bleu_2", "bleu_shuffled", "dist_2", "distinct", "echo_rate"
_SPREADS = (
    "A figure is the mean over seeds, ± their standard deviation if there are several. Brackets "
    "hold a 95% bootstrap interval over the test contexts."
)
_CONTEXTS_SHOWN = 10


def tables(comparison: Comparison) -> Iterator[Table]:
    made = [
        *(_results(comparison, style) for style in comparison.evaluations),
        *(make(comparison) for make in (_ablations, _significance, _probes, _data_size, _cost)),
        _choices(comparison),
        _replies(comparison),
    ]
    return filter(None, made)


def _results(comparison: Comparison, style: int) -> Table | None:
    both = len(comparison.evaluations) > 1
    rows = []
    for system in comparison.listed(MAIN):
        strengths = system.strengths(style)
        # Where the plain voice has a table of its own, it is left out of this one.
        for strength in [it for it in strengths if it or not both] or strengths:
            label = f"{system.label}, {strength:g}" if strength or strengths[1:] else system.label
            rows.append(_scored(comparison, label, system.result(style, strength)))
    evaluation = comparison.evaluations[style]
    writers = "Model-written" if comparison.settings["test"] == "sample" else "Human"
    others = [
        _free(comparison, [evaluation]),
        ("The test set's replies", [_fixed(comparison, writers, evaluation.references)]),
    ]
    voice = "styled" if style else "plain"
    title = f"Results for the {voice} voice" if both else "Results"
    note = f"A number after a system's name is its strength. {_SPREADS}"
    return _table(comparison, f"results-{voice}", title, note, rows, others)


def _ablations(comparison: Comparison) -> Table | None:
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
    evaluations = [comparison.evaluations[style] for style in styles]
    return _table(
        comparison, "ablations", "Ablations", note, rows, [_free(comparison, evaluations)]
    )


def _significance(comparison: Comparison) -> Table | None:
    pairs = [*itertools.combinations(comparison.listed(MAIN), 2)]
    pairs += itertools.product(comparison.listed(ABLATION)[:1], comparison.listed(ABLATION)[1:])
    rows = []
    for systems in pairs:
        results = [system.result(1, system.strength) for system in systems]
        names = [f"{it.label}, {it.strength:g}" if it.strength else it.label for it in systems]
        row: dict[str, Cell] = {"system": names[0], "minus": names[1]}
        for metric in comparison.headlines:
            found = difference(*(Sample(it.values(metric), it.resampled(metric)) for it in results))
            row[metric] = Number(found.value, digits(metric), None, found.interval)
            row[f"p, {metric}"] = Number(found.p, 3)
        rows.append(row)
    note = (
        f"Differences in the styled voice, over {RESAMPLES:,} paired resamples of the test "
        "contexts. Where either system has several seeds, their variation counts too, by Welch's "
        "t-test. Where neither has, the luck of training is left out. Each p is two-sided, and is "
        "not corrected for the number of tests."
    )
    return _table(comparison, "significance", "Paired bootstrap tests", note, rows)


def _probes(comparison: Comparison) -> Table | None:
    rows: list[dict[str, Cell]] = []
    for system in comparison.listed(MAIN):
        if probes := [it.analysis.probes for it in system.seeds() if it.analysis.probes]:
            whole, style, content = (
                np.array([it[part] for it in probes]) for part in ("whole", "style", "content")
            )
            rows.append(
                {
                    "system": system.label,
                    "whole latent": over_seeds(list(whole), 3),
                    "style part": over_seeds(list(style), 3),
                    "change (%)": over_seeds(list(100 * (style / whole - 1)), 2),
                    "content part": over_seeds(list(content), 3),
                }
            )
    note = (
        "A logistic regression's validation accuracy at telling style sentences from responses, "
        "given their frozen latents. Chance is 0.5."
    )
    return _table(comparison, "probes", "Latent probes", note, rows)


def _data_size(comparison: Comparison) -> Table | None:
    rows = [
        {"system": None, "dialogue pairs": Number(system.seeds(fraction)[0].pairs, 0)}
        | _scored(comparison, system.label, system.result(1, system.strength, fraction))
        for system in comparison.systems
        if system.fractions[1:]
        for fraction in system.fractions
    ]
    title, note = "Less dialogue data", f"In the styled voice. {_SPREADS}"
    return _table(comparison, "data-size", title, note, rows)


def _cost(comparison: Comparison) -> Table | None:
    rows: list[dict[str, Cell]] = []
    for system in comparison.listed(MAIN):
        trials = system.seeds()
        speeds = [trial.speed for trial in trials if trial.speed]
        seconds = [speed["seconds_per_step"] for speed in speeds]
        rows.append(
            {
                "system": system.label,
                "seeds": Number(len(trials), 0),
                "steps": Number(trials[0].steps, 0),
                "parameters (millions)": Number(trials[0].parameters / 1e6, 2),
                "seconds per step": over_seeds(seconds, 3) if seconds else None,
                "device": ", ".join(sorted({speed["device"] for speed in speeds})),
            }
        )
    note = (
        "Classifiers and discriminators are not counted. A time is the median of a run's last "
        "steps, with whatever else its machine was doing."
    )
    return _table(comparison, "cost", "Size and speed", note, rows)


def _choices(comparison: Comparison) -> Table | None:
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
    return _table(comparison, "choices", "Decoding settings tried", note, rows)


def _replies(comparison: Comparison) -> Table:
    contexts = comparison.evaluations[1].contexts()
    replies = {
        f"{it.label}, {it.strength:g}" if it.strength else it.label: (
            it.seeds()[0].evaluations[1].replies(it.strength)
        )
        for it in comparison.systems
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


def _fixed(comparison: Comparison, label: str, scores: Scores) -> dict[str, Cell]:
    return {"system": label, **_numbers(scores, _metrics(comparison))}


def _numbers(scores: Scores, metrics: Sequence[str]) -> dict[str, Number]:
    return {it: Number(scores[it], digits(it)) for it in metrics if it in scores}


def _free(comparison: Comparison, evaluations: Sequence[Evaluation]) -> Section:
    """The rows that need no model, averaged over the evaluations."""

    def mean(name: str) -> Scores:
        rows = [evaluation.model_free[name] for evaluation in evaluations]
        keys = [key for key in _metrics(comparison) if key in rows[0]]
        return {key: np.mean([row[key] for row in rows]) for key in keys}

    return "No model", [_fixed(comparison, name, mean(name)) for name in evaluations[0].model_free]


def _table(
    comparison: Comparison,
    name: str,
    title: str,
    note: str,
    rows: list[dict[str, Cell]],
    others: Sequence[Section] = (),
) -> Table | None:
    """With the published rows, if there are any. A table with no rows of our own is left out."""
    if not rows:
        return None
    others = [
        *others,
        *published(comparison.settings["protocol"], name, comparison.settings["test"]),
    ]
    sections = [("Measured" if others else "", rows), *others]
    columns = list(dict.fromkeys(key for _, some in sections for row in some for key in row))
    cells = [(head, [[row.get(key) for key in columns] for row in some]) for head, some in sections]
    return Table(name, title, note, [_heading(key) for key in columns], cells)


def _heading(key: str) -> str:
    metric, _, judge = key.partition("/")
    return f"{metric} ({judge})" if judge else metric
