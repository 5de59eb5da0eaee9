"""Choosing a system's decoding on the dialogue corpus's validation split."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid

from stylejax.data.loader import Corpora
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges.base import label
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.report.systems import Setting
from stylejax.models.ngram import NgramModel, sigmoid
from stylejax.workflows.evaluate import Evaluator, Options, digest

# Each stands for every combination of its `decode` keys' values.
Grids = Sequence[Mapping[str, Sequence[Any]]]


class Rule(NamedTuple):
    """The same for all the systems of a study. `floors` are the least that a metric may be."""

    protocol: str
    contexts: int
    floors: Mapping[str, float] = {}


class Selector:
    """Scores style while settings are chosen, so that no judge reports on what it chose.

    It shares neither its model nor its training text with a judge: it is a logistic regression on
    single words, fitted on the validation split.
    """

    kind = "selector"

    def __init__(self, corpora: Corpora, lowercase: bool) -> None:
        splits, self._lowercase = label(corpora), lowercase
        self._model = NgramModel.fit(LogisticRegression(max_iter=1000), [1], *splits["validation"])
        texts, styled, _ = splits["train"].capped(2000)
        self.accuracy = float(np.mean((self.probability(texts) > 0.5) == styled))
        self.signature = f"{self.kind}-{digest(vars(self._model))}"

    def probability(self, texts: Sequence[str]) -> np.ndarray:
        return sigmoid(self._model.scores([normalise(text, self._lowercase) for text in texts]))


def try_grids(run: Path, overrides: Sequence[str], grids: Grids, rule: Rule) -> list[Setting]:
    bleu, tried = find_protocol(rule.protocol).bleu, []
    options = Options(rule.protocol, limit=rule.contexts, split="validation", overrides=overrides)
    evaluator = Evaluator(run, options)
    evaluator.judges = [Selector(evaluator.corpora, evaluator.run.config.data.lowercase)]
    for settings, strengths in _combinations(grids):
        evaluator.decode_with(settings)
        own = evaluator.run.config.decode.strength
        for strength, scores in evaluator.evaluate(strengths or [own], 1, True).scores.items():
            criterion = scores[bleu] * (scores["style_intensity"] / 100 if strength else 1)
            dial = [f"decode.strength={strength:g}"] if strengths else []
            tried.append(Setting([*settings, *dial], scores, criterion))
    return mark_best(tried, rule.floors)


def mark_best(tried: Sequence[Setting], floors: Mapping[str, float]) -> list[Setting]:
    """The best by the criterion among those that reach the floors, or else the nearest to them."""

    def standing(setting: Setting) -> tuple[float, float]:
        short = sum(max(0, 1 - setting.scores[key] / least) for key, least in floors.items())
        return -short, setting.criterion

    best = max(tried, key=standing, default=None)
    return [setting._replace(chosen=setting is best) for setting in tried]


def _combinations(grids: Grids) -> Iterator[tuple[list[str], Sequence[float]]]:
    """Strengths are kept together, since one evaluation takes them all."""
    for grid in grids:
        others = {key: values for key, values in grid.items() if key != "strength"}
        for point in ParameterGrid(others):
            yield [f"decode.{key}={it}" for key, it in point.items()], grid.get("strength", ())
