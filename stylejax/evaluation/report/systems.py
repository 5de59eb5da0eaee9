"""What a report compares: systems, each trained with one seed or several."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stylejax.evaluation.analysis import Analysis
from stylejax.evaluation.metrics.bootstrap import Resampled, interval
from stylejax.evaluation.metrics.keys import digits
from stylejax.evaluation.metrics.protocols import Protocol, find_protocol
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.report.tables import Number
from stylejax.evaluation.saved import Evaluation

MAIN, ABLATION = "main", "ablation"


class Trial(NamedTuple):
    """One run. `evaluations` are by target style, and `pairs` counts its training dialogue."""

    seed: int
    fraction: float
    pairs: int
    parameters: int
    steps: int
    speed: dict[str, Any] | None
    log: list[dict[str, float]]
    evaluations: dict[int, Evaluation]
    analysis: Analysis


class Setting(NamedTuple):
    """A way of decoding that was tried, with its scores on validation data."""

    overrides: Sequence[str]
    scores: Scores
    criterion: float
    chosen: bool = False


@dataclasses.dataclass(frozen=True)
class Result:
    """For each seed, the evaluations and strengths whose scores are averaged."""

    seeds: Sequence[Sequence[tuple[Evaluation, float]]]

    def has(self, metric: str) -> bool:
        """Says whether the metric applies, as `stray_name_rate` does only to English."""
        return all(metric in saved.scores[at] for seed in self.seeds for saved, at in seed)

    def values(self, metric: str) -> list[float]:
        """Each seed's."""
        return [float(np.mean([it.scores[at][metric] for it, at in seed])) for seed in self.seeds]

    def number(self, metric: str, with_interval: bool = False) -> Number:
        number = over_seeds(self.values(metric), digits(metric))
        return number._replace(interval=interval(self.resampled(metric)) if with_interval else None)

    def resampled(self, metric: str) -> Resampled:
        return np.mean([it.resampled(at, metric) for seed in self.seeds for it, at in seed], axis=0)


@dataclasses.dataclass(frozen=True)
class System:
    """`strength` is the one that it is compared at, and `tables` says where it is listed."""

    label: str
    strength: float
    tables: Sequence[str]
    trials: Sequence[Trial]
    tried: Sequence[Setting] = ()

    @property
    def fractions(self) -> list[float]:
        return sorted({trial.fraction for trial in self.trials})

    def seeds(self, fraction: float | None = None) -> list[Trial]:
        """By default, those that had the most dialogue data."""
        return [it for it in self.trials if it.fraction == (fraction or self.fractions[-1])]

    def strengths(self, style: int) -> list[float]:
        return sorted(self.seeds()[0].evaluations[style].scores)

    def result(self, style: int, strength: float, fraction: float | None = None) -> Result:
        return Result([[(it.evaluations[style], strength)] for it in self.seeds(fraction)])


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Systems that were evaluated alike."""

    title: str
    systems: Sequence[System]

    @property
    def evaluations(self) -> dict[int, Evaluation]:
        """The first system's, by target style. All have the same test set, protocol and judges."""
        return self.systems[0].seeds()[0].evaluations

    @property
    def settings(self) -> dict[str, Any]:
        return self.evaluations[1].settings

    @property
    def protocol(self) -> Protocol:
        return find_protocol(self.settings["protocol"])

    @property
    def has_relevance(self) -> bool:
        return "relevance" in self.settings["judges"]

    @property
    def styles(self) -> list[str]:
        """The protocol's measure of style, by each judge."""
        judges = [name for name in self.settings["judges"] if name != "relevance"]
        return [f"{self.protocol.style}/{name}" for name in judges]

    @property
    def fit(self) -> str:
        """The best measure at hand of whether replies answer their contexts."""
        return "relevance" if self.has_relevance else self.protocol.bleu

    @property
    def headlines(self) -> list[str]:
        """The metrics that get intervals and tests."""
        distinct = "distinct" if "distinct" in self.protocol.columns else "dist_2"
        return list(dict.fromkeys([self.fit, self.protocol.bleu, *self.styles, distinct]))

    def listed(self, table: str) -> list[System]:
        return [system for system in self.systems if table in system.tables]


def over_seeds(values: Sequence[Any], places: int) -> Number:
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return Number(float(np.mean(values)), places, spread)
