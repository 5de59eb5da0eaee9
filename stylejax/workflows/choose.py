"""Choosing a system's decoding on the dialogue corpus's validation split."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.model_selection import ParameterGrid

from stylejax.evaluation.metrics.overlap import find_protocol
from stylejax.evaluation.report.systems import Setting
from stylejax.workflows.evaluate import Evaluator, Options

# Each stands for every combination of its `decode` keys' values.
Grids = Sequence[Mapping[str, Sequence[Any]]]


class Rule(NamedTuple):
    """The same for all the systems of a study. `floors` are the least that a metric may be."""

    protocol: str
    contexts: int
    floors: Mapping[str, float] = {}


def try_grids(run: Path, overrides: Sequence[str], grids: Grids, rule: Rule) -> list[Setting]:
    """Style is judged by the run's own SVM, so a study's BERT has no part in the choice."""
    bleu, tried = find_protocol(rule.protocol).bleu, []
    options = Options(rule.protocol, limit=rule.contexts, split="validation", overrides=overrides)
    evaluator = Evaluator(run, options)
    for settings, strengths in _combinations(grids):
        evaluator.decode_with(settings)
        own = evaluator.run.config.decode.strength
        for strength, scores in evaluator.evaluate(strengths or [own], 1, True).scores.items():
            merit = scores[bleu] * (scores["style_intensity"] / 100 if strength else 1)
            dial = [f"decode.strength={strength:g}"] if strengths else []
            tried.append(Setting([*settings, *dial], scores, merit))
    return mark_best(tried, rule.floors)


def mark_best(tried: Sequence[Setting], floors: Mapping[str, float]) -> list[Setting]:
    """The greatest merit among those that reach the floors, or else the nearest to them."""

    def standing(setting: Setting) -> tuple[float, float]:
        short = sum(max(0, 1 - setting.scores[key] / least) for key, least in floors.items())
        return -short, setting.merit

    best = max(tried, key=standing, default=None)
    return [setting._replace(chosen=setting is best) for setting in tried]


def _combinations(grids: Grids) -> Iterator[tuple[list[str], Sequence[float]]]:
    """Strengths are kept together, since one evaluation takes them all."""
    for grid in grids:
        others = {key: values for key, values in grid.items() if key != "strength"}
        for point in ParameterGrid(others):
            yield [f"decode.{key}={it}" for key, it in point.items()], grid.get("strength", ())
