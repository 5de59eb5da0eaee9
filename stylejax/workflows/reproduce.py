"""A paper's whole comparison: its judges, its runs, their evaluations and the report.

`studies/PAPER.yaml` says what that is:

- Each of its `sizes` has `bases`, each a preset and overrides; `judges`, each overrides of the
  first run's config; any `fractions` for the data-size curve; and any `choice`, `try_grids`'s rule.
- Each of its `runs` names a base, overrides to `set`, more under a size's name, the only `sizes`
  that it exists at, and whether it is also trained on the `fractions`.
- Each of its `systems` names a run, the `tables` that list it, `decode` keys to `set`, more
  under a size's name, the `strengths` to evaluate beside its own, and the grids of `decode` keys
  to `choose` from at a size that has a `choice`.
"""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
from ruamel.yaml import YAML

from stylejax.config.files import OF_A_STYLE, flatten, override, read_settings
from stylejax.errors import UserError, suggest
from stylejax.evaluation.judges.base import is_judge
from stylejax.evaluation.report.page import check_folder
from stylejax.evaluation.report.systems import MAIN
from stylejax.methods import find_method
from stylejax.runs.folder import RunFolder
from stylejax.workflows import report
from stylejax.workflows.choose import try_grids
from stylejax.workflows.evaluate import Options
from stylejax.workflows.judge import fit_judge, judge_config
from stylejax.workflows.prepare import load_config, load_corpora
from stylejax.workflows.train import Training

log = logging.getLogger(__name__)


class Job(NamedTuple):
    name: str
    preset: str
    overrides: list[str]
    folder: Path


class Reproduction:
    """One study at one size. The constructor checks every config, and what `out` already holds.

    `options` are further `Options`. Any judges among them report beside the study's own.
    """

    def __init__(
        self,
        paper: str,
        size: str,
        seeds: Sequence[int],
        only: Sequence[str],
        overrides: Sequence[str],
        out: Path,
        protocol: str | None = None,
        **options: Any,
    ) -> None:
        if other := [each for each in overrides if not each.startswith(("data.", "train."))]:
            raise UserError(f"{other[0]}: only data.* and train.* keys apply to all of the runs.")
        self.study = YAML(typ="safe").load(Path(__file__).with_name("studies") / f"{paper}.yaml")
        self.size, self.overrides, self.out = size, overrides, out
        self.plan = self.study["sizes"][size]
        self._dropped: set[str] = set()
        self.options = Options(protocol or self.study["protocol"], **options)
        usual = self.options.protocol == self.study["protocol"]
        self.report_folder = out / ("report" if usual else f"report-{protocol}")
        every = self.study["runs"]
        runs = {name: run for name, run in every.items() if size in run.get("sizes", [size])}
        for name in only:
            if name not in runs:
                raise UserError(f"--only {name} is no run of this study. {suggest(name, runs)}")
        self.jobs = [
            self._job(name, seed, fraction)
            for seed in seeds
            for name, run in runs.items()
            if name in (only or runs)
            for fraction in [None, *self.plan.get("fractions", []) * run.get("fractions", False)]
        ]
        if keys := " and ".join(sorted(self._dropped)):
            log.warning("data.style is your own, so the study's %s will not be used.", keys)
        for job in self.jobs:
            RunFolder(job.folder).check_usable(load_config(job.preset, job.overrides))
        check_folder(self.report_folder)

    def run(self, train: Callable[[Training], None]) -> list[str]:
        """Does what is left, and returns the report's files. `train` takes a run to its end."""
        unfinished = [job for job in self.jobs if not _is_finished(job)]
        log.info("%d of %d runs are trained.", len(self.jobs) - len(unfinished), len(self.jobs))
        if unfinished:
            # A missing model or licensed corpus should not wait for a judge to be trained.
            config = load_config(unfinished[0].preset, unfinished[0].overrides)
            find_method(config.method).assets_type.check(config)
            load_corpora(config, with_test=True)
        judges = [*map(self._judge, self.plan["judges"]), *self.options.judges]
        options = dataclasses.replace(self.options, judges=judges)
        systems = {label: own["run"] for label, own in self.study["systems"].items()}
        entry = functools.cache(self._entry)
        for job in unfinished:
            log.info("Training %s.", job.folder)
            train(Training(job.preset, job.overrides, job.folder))
            for label in [label for label, run in systems.items() if run == job.name]:
                report.measure(entry(label), job.folder, options)
            # Each run's compiled steps hold on to its weights.
            jax.clear_caches()
        title = f"{self.study['title']}, at {self.size} size"
        entries = [entry(label) for label, run in systems.items() if self._runs(run)]
        return report.report(title, entries, options, self.report_folder)

    def _job(self, name: str, seed: int, fraction: float | None) -> Job:
        run = self.study["runs"][name]
        preset, *base = self.plan["bases"][run["base"]]
        own = [*base, *run.get("set", ()), *run.get(self.size, ())]
        usual, named = flatten(read_settings(preset, own)), flatten(override({}, self.overrides))
        if named.get("data.style", usual["data.style"]) != usual["data.style"]:
            dropped = [key for key in OF_A_STYLE if usual.get(key) and key not in named]
            own += [f"{key}=null" for key in dropped]
            self._dropped.update(dropped)
        pairs = usual.get("data.transfer")
        given = [key for key in self.overrides if pairs or not key.startswith("data.transfer=")]
        less = [f"data.dialogue_fraction={fraction}"] if fraction else []
        folder = self.out / "runs" / (f"{name}-data-{fraction}" if fraction else name)
        return Job(name, preset, [*own, *given, *less, f"seed={seed}"], folder / f"seed-{seed}")

    def _runs(self, name: str) -> list[Path]:
        return [job.folder for job in self.jobs if job.name == name]

    def _entry(self, label: str) -> report.Entry:
        """Describes a system, whose first run must be trained so that decoding can be chosen."""
        system = self.study["systems"][label]
        decode = [*system.get("set", ()), *system.get(self.size, ())]
        runs, tried = self._runs(system["run"]), []
        if (rule := self.plan.get("choice")) and "choose" in system:
            tried = try_grids(runs[0], decode, system["choose"], rule)
        decode += [each for setting in tried if setting.chosen for each in setting.overrides]
        strengths, tables = system.get("strengths"), system.get("tables", [MAIN])
        return report.Entry(label, runs, strengths, decode, tables, tried)

    def _judge(self, name: str) -> Path:
        """Trains one of the study's judges unless it exists, and returns its folder."""
        folder = self.out / "judges" / name
        if not is_judge(folder):
            first = self._job(next(iter(self.study["runs"])), 0, None)
            data = [each for each in first.overrides if each.startswith("data.")]
            config = judge_config(first.preset, self.plan["judges"][name], data)
            log.info("Training the judge %s.", folder)
            fit_judge(config, folder)
        return folder


def _is_finished(job: Job) -> bool:
    steps = load_config(job.preset, job.overrides).train.steps
    return RunFolder(job.folder).checkpoints.latest() == steps
