"""Evaluating several runs alike, and writing the report that compares them."""

import dataclasses
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from stylejax.config.check import to_settings
from stylejax.config.files import flatten
from stylejax.config.schema import Config
from stylejax.errors import UserError
from stylejax.evaluation.metrics.scorer import Judges, sort_judges
from stylejax.evaluation.report.page import check_folder, write_report
from stylejax.evaluation.report.systems import MAIN, Comparison, Setting, System, Trial
from stylejax.methods import configure, find_method
from stylejax.runs.folder import INCIDENTAL, RunFolder
from stylejax.workflows.analyse import analyse
from stylejax.workflows.evaluate import Evaluator, Options, check_comparable, training_corpora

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
    texts = _training_texts(configs)
    groups: dict[str, dict[tuple[int, float], Path]] = {}
    for run, config in configs.items():
        seeds = groups.setdefault(_recipe(run, config, texts[run]), {})
        place = config.seed, config.data.dialogue_fraction
        if place in seeds:
            raise UserError(f"{seeds[place]} and {run} are one system with one seed. Give one.")
        seeds[place] = run
    members = [list(seeds.values()) for seeds in groups.values()]
    methods = [find_method(configs[some[0]].method) for some in members]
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
    if not sort_judges(options.judges)[0]:
        runs = [run for entry in entries for run in entry.runs]
        options = dataclasses.replace(options, judges=_shared_judges(runs, options))
    systems = []
    for entry in entries:
        trials = []
        for run in entry.runs:
            evaluator = open_entry(entry, run, options)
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
    journal = folder.read_log() if evaluator.method.trains else []
    return Trial(
        seed=run.config.seed,
        fraction=run.config.data.dialogue_fraction,
        pairs=len(evaluator.corpora["dialogue"]["train"]),
        parameters=run._count_parameters(),
        steps=journal[-1]["step"] if journal else 0,
        speed=folder.read_speed(),
        log=journal,
        evaluations=evaluations,
        analysis=analyse(run, evaluator.corpora),
    )


def _shared_judges(runs: Sequence[Path], options: Options) -> Judges:
    """With the SVM of the first run that has one, or still has the text to fit one."""
    for run in runs:
        if (evaluator := Evaluator(run, options)).can_judge:
            break
    return evaluator.judges


def _training_texts(configs: Mapping[Path, Config]) -> dict[Path, dict[str, str]]:
    """Each run's checksums. That of a fraction of the dialogue gives way to that of the whole."""
    saved = {run: RunFolder(run).manifest()["data"] for run in configs}
    wholes = {}
    for run, config in configs.items():
        part = saved[run]["dialogue"]
        # The whole can be known only while the text is still what the run had.
        if config.data.dialogue_fraction < 1 and _checksum(config, run) == part:
            test = configure(RunFolder(run).settings()).data.test
            data = dataclasses.replace(config.data, dialogue_fraction=1.0, test=test)
            wholes[part] = _checksum(dataclasses.replace(config, data=data), None)
    return {
        run: {stream: wholes.get(it, it) for stream, it in checksums.items()}
        for run, checksums in saved.items()
    }


def _checksum(config: Config, run: Path | None) -> str:
    return training_corpora(config, run).checksums()["dialogue"]


def _recipe(run: Path, config: Config, checksums: Mapping[str, str]) -> str:
    """All that seeds share. The checksums stand for where the text was and how it was read."""
    settings = {
        key: value
        for key, value in flatten(to_settings(config)).items()
        if not (key == "seed" or key in INCIDENTAL or key.startswith("data."))
    }
    terms = RunFolder(run).manifest().get("terms", {}).get("digests", {})
    return json.dumps([settings, config.data.lowercase, checksums, terms], sort_keys=True)
