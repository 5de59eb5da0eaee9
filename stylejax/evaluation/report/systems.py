"""What a report compares: systems, each trained with one seed or several."""

import dataclasses
from collections.abc import Sequence
from statistics import fmean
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
    """One run, which is compared at its `strength`.

    `evaluations` are by target style, and `pairs` counts its training dialogue.
    """

    strength: float
    fraction: float
    pairs: int
    parameters: int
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
        """Returns each seed's score."""
        return [fmean(saved.scores[at][metric] for saved, at in seed) for seed in self.seeds]

    def number(self, metric: str, with_interval: bool = False) -> Number:
        number = over_seeds(self.values(metric), digits(metric))
        return number._replace(interval=interval(self.resampled(metric)) if with_interval else None)

    def resampled(self, metric: str) -> Resampled:
        return np.mean(
            [saved.resampled(at, metric) for seed in self.seeds for saved, at in seed], 0
        )


@dataclasses.dataclass(frozen=True)
class System:
    """Runs that differ only in seed or amount of dialogue. `tables` says where it is listed."""

    label: str
    tables: Sequence[str]
    trials: Sequence[Trial]
    tried: Sequence[Setting] = ()

    @property
    def strength(self) -> float:
        return self.trials[-1].strength

    @property
    def name(self) -> str:
        return f"{self.label}, {self.strength:g}" if self.strength else self.label

    @property
    def fractions(self) -> list[float]:
        return sorted({trial.fraction for trial in self.trials})

    def seeds(self, fraction: float | None = None) -> list[Trial]:
        """Returns the trials with that fraction of the dialogue, by default the largest."""
        return [run for run in self.trials if run.fraction == (fraction or self.fractions[-1])]

    def strengths(self, style: int) -> list[float]:
        return sorted(self.seeds()[0].evaluations[style].scores)

    def result(self, style: int, strength: float, fraction: float | None = None) -> Result:
        return Result([[(trial.evaluations[style], strength)] for trial in self.seeds(fraction)])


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
        """The keys of the protocol's measure of style, one for each judge."""
        judges = [name for name in self.settings["judges"] if name != "relevance"]
        return [f"{self.protocol.style}/{name}" for name in judges]

    @property
    def headlines(self) -> list[str]:
        """The metrics that get intervals and tests."""
        distinct = "distinct" if "distinct" in self.protocol.columns else "dist_2"
        return ["relevance"] * self.has_relevance + [self.protocol.bleu, *self.styles, distinct]

    def listed(self, table: str) -> list[System]:
        return [system for system in self.systems if table in system.tables]


def over_seeds(values: Sequence[Any], places: int) -> Number:
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return Number(float(np.mean(values)), places, spread)
