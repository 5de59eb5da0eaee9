"""Evaluating several runs alike, and writing the report that compares them."""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stylejax.config.check import to_settings
from stylejax.config.files import flatten
from stylejax.config.schema import Config
from stylejax.errors import UserError
from stylejax.evaluation.report.page import check_folder, write_report
from stylejax.evaluation.report.systems import MAIN, Comparison, Setting, System, Trial
from stylejax.methods import METHODS
from stylejax.workflows.analyse import analyse
from stylejax.workflows.evaluate import Evaluator, Options, check_comparable

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A system's runs, which differ in seed or in how much dialogue they had, and nothing else."""

    label: str
    runs: Sequence[Path]
    strengths: Sequence[float] | None = None
    overrides: Sequence[str] = ()
    tables: Sequence[str] = (MAIN,)
    tried: Sequence[Setting] = ()


def group(runs: Sequence[Path], options: Options, strengths: Sequence[float] | None) -> list[Entry]:
    """A system is named for its method or, if another has that too, for its first run."""
    configs = check_comparable(runs, options)
    groups: dict[str, dict[tuple[int, float], Path]] = {}
    for run, config in configs.items():
        seeds, place = (
            groups.setdefault(_recipe(config), {}),
            (config.seed, config.data.dialogue_fraction),
        )
        if place in seeds:
            raise UserError(f"{seeds[place]} and {run} have the same config and seed. Give one.")
        seeds[place] = run
    members = [list(seeds.values()) for seeds in groups.values()]
    methods = [METHODS[configs[some[0]].method] for some in members]
    return [
        Entry(
            method.title if methods.count(method) == 1 else str(some[0]),
            some,
            [strength for strength in strengths or () if method.dial.has(strength)],
        )
        for method, some in zip(methods, members, strict=True)
    ]


def report(title: str, entries: Sequence[Entry], options: Options, out: Path) -> list[str]:
    """Returns the names of the files. Whatever was evaluated before is not evaluated again."""
    check_folder(out)
    systems = []
    for entry in entries:
        trials = []
        for run in entry.runs:
            evaluator = open_entry(entry, run, options)
            # Given no judges, all share the first run's own.
            options = dataclasses.replace(options, judges=evaluator.judges)
            trials.append(measure(entry, evaluator))
        strength = evaluator.run.config.decode.strength
        systems.append(System(entry.label, strength, entry.tables, trials, entry.tried))
    return write_report(Comparison(title, systems), out)


def open_entry(entry: Entry, run: Path, options: Options) -> Evaluator:
    log.info("%s: %s", entry.label, run)
    overrides = [*options.overrides, *entry.overrides]
    return Evaluator(run, dataclasses.replace(options, overrides=overrides))


def measure(entry: Entry, evaluator: Evaluator) -> Trial:
    run, folder = evaluator.run, evaluator.folder
    strengths = {*(entry.strengths or evaluator.method.dial.sweep), run.config.decode.strength}
    evaluations = {1: evaluator.evaluate(sorted(strengths), 1, reuse=True)}
    if evaluator.has_both_styles:
        evaluations[0] = evaluator.evaluate([0], 0, reuse=True)
    return Trial(
        seed=run.config.seed,
        fraction=run.config.data.dialogue_fraction,
        pairs=len(evaluator.corpora["dialogue"]["train"]),
        parameters=run._count_parameters(),
        steps=(journal := folder.read_log())[-1]["step"],
        speed=folder.read_speed(),
        log=journal,
        evaluations=evaluations,
        analysis=analyse(run, evaluator.corpora),
    )


def _recipe(config: Config) -> str:
    settings = flatten(to_settings(config))
    del settings["seed"], settings["data.dialogue_fraction"]
    return json.dumps(settings, sort_keys=True)
