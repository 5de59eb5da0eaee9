"""What a report compares: systems, each trained with one seed or several."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.metrics.scorer import Scores
from stylejax.evaluation.report.significance import Sample
from stylejax.evaluation.saved import FITS, Evaluation

MAIN, ABLATION = "main", "ablation"

# These stand after the protocol's own columns, to show what those are worth.
_CHECKS = "bleu_shuffled", "echo_rate", "copy_rate", "stray_name_rate", "empty_rate", "length"


class Trial(NamedTuple):
    """One run, which is compared at its `strength`.

    It trained on `pairs` of dialogue, which are that `fraction` of the corpus. `evaluations` are by
    target style, and `analysis` has whichever of "probes", "mds" and "tsne" its vectors allow.
    """

    strength: float
    fraction: float
    pairs: int
    parameters: int
    speed: dict[str, Any] | None
    log: list[dict[str, float]]
    evaluations: dict[int, Evaluation]
    analysis: dict[str, Any]


class Setting(NamedTuple):
    """A way of decoding that was tried, with its scores on validation data."""

    overrides: Sequence[str]
    scores: Scores
    criterion: float
    chosen: bool = False


class System:
    """Runs that differ only in seed or amount of dialogue. `tables` says where it is listed.

    `seeds` are the trials that had the most dialogue, and `by_fraction` has them all, least first.
    """

    def __init__(
        self, label: str, trials: Sequence[Trial], tables: Sequence[str], tried: Sequence[Setting]
    ) -> None:
        self.label, self.tables, self.tried = label, tables, tried
        self.strength = trials[-1].strength
        self.name = f"{label}, {self.strength:g}" if self.strength else label
        self.by_fraction: dict[float, list[Trial]] = {}
        for trial in sorted(trials, key=lambda trial: trial.fraction):
            self.by_fraction.setdefault(trial.fraction, []).append(trial)
        self.seeds = self.by_fraction[max(self.by_fraction)]


def sample(
    seeds: Sequence[Trial], metric: str, strength: float, styles: Sequence[int] = (1,)
) -> Sample:
    """Returns the seeds' scores, each averaged over the target `styles`.

    The styled voice is taken at `strength`, and the plain one at 0.
    """
    parts = [[(trial.evaluations[style], strength * style) for style in styles] for trial in seeds]
    values = [fmean(saved.scores[at][metric] for saved, at in seed) for seed in parts]
    resampled = [saved.resampled(at, metric) for seed in parts for saved, at in seed]
    return Sample(values, np.mean(resampled, 0))


class Comparison:
    """Systems that were evaluated alike, with one test set, protocol and set of judges.

    `evaluations` are the first system's, by target style. `metrics` are the columns of a table of
    results, and `headlines` are those of them that get intervals and tests.
    """

    def __init__(self, title: str, systems: Sequence[System]) -> None:
        self.title, self.systems = title, systems
        self.main = [system for system in systems if MAIN in system.tables]
        self.ablations = [system for system in systems if ABLATION in system.tables]
        self.curves = [system for system in systems if len(system.by_fraction) > 1]
        self.evaluations = systems[0].seeds[0].evaluations
        self.settings = self.evaluations[1].settings
        self.protocol = protocol = find_protocol(self.settings["protocol"])
        judges, scored = self.settings["judges"], next(iter(self.evaluations[1].scores.values()))
        styles = [f"{protocol.style}/{name}" for name in judges if name != "relevance"]
        self.metrics = [*FITS, "relevance_shuffled"]
        for name in (*protocol.columns, *_CHECKS):
            self.metrics += styles if name == protocol.style else [name]
        distinct = "distinct" if "distinct" in protocol.columns else "dist_2"
        self.headlines = [key for key in (*FITS, protocol.bleu, *styles, distinct) if key in scored]
