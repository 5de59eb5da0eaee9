"""Choosing a system's decoding on the dialogue corpus's validation split."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid

from stylejax.data.loader import Corpora
from stylejax.evaluation.judges.base import label
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.report.systems import Setting
from stylejax.models.ngram import NgramModel
from stylejax.workflows.evaluate import Evaluator, Options

# Each stands for every combination of its `decode` keys' values.
Grids = Sequence[Mapping[str, Sequence[Any]]]


class Selector(SvmJudge):
    """Scores style while settings are chosen, so that no judge reports on what it chose.

    It shares neither its model nor its training text with a judge: it is a logistic regression on
    single words, fitted on the validation split.
    """

    kind = "selector"


def _fit_selector(corpora: Corpora, lowercase: bool) -> Selector:
    splits = label(corpora)
    model = NgramModel.fit(LogisticRegression(max_iter=1000), [1], *splits["validation"])
    held_out = splits["train"].capped(2000)
    accuracy = float(np.mean((model.scores(held_out.texts) > 0) == held_out.styled))
    return Selector(model, slope=1, offset=0, lowercase=lowercase, accuracy=accuracy)


def try_grids(
    run: Path, overrides: Sequence[str], grids: Grids, rule: Mapping[str, Any]
) -> list[Setting]:
    """Tries each setting on the validation split, and marks the best.

    The `rule` has a `protocol`, a number of `contexts`, and any `floors` that metrics must reach.
    """
    bleu, tried = find_protocol(protocol := rule["protocol"]).bleu, []
    options = Options(protocol, limit=rule["contexts"], split="validation", overrides=overrides)
    evaluator = Evaluator(run, options)
    evaluator.judges = [_fit_selector(evaluator.corpora, evaluator.run.config.data.lowercase)]
    # A grid's strengths are kept together as one value, since one evaluation takes them all.
    grids = [{**grid, "strength": [grid.get("strength", ())]} for grid in grids]
    for point in ParameterGrid(grids):
        strengths = point.pop("strength")
        settings = [f"decode.{key}={value}" for key, value in point.items()]
        evaluator.decode_with(settings)
        own = evaluator.run.config.decode.strength
        for strength, scores in evaluator.evaluate(strengths or [own], 1, True).scores.items():
            criterion = scores[bleu] * (scores["style_intensity"] / 100 if strength else 1)
            dial = [f"decode.strength={strength:g}"] if strengths else []
            tried.append(Setting([*settings, *dial], scores, criterion))
    return mark_best(tried, rule.get("floors", {}))


def mark_best(tried: Sequence[Setting], floors: Mapping[str, float]) -> list[Setting]:
    """Marks the best setting among those that reach the floors, or else the nearest to them."""

    def standing(setting: Setting) -> tuple[float, float]:
        short = sum(max(0, 1 - setting.scores[key] / least) for key, least in floors.items())
        return -short, setting.criterion

    best = max(tried, key=standing, default=None)
    return [setting._replace(chosen=setting is best) for setting in tried]
