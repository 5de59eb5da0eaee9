"""Generating for a test set at several strengths, scoring the replies, and saving both."""

import dataclasses
import functools
import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stylejax.config.check import to_settings
from stylejax.config.files import override
from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import Config
from stylejax.data import loader
from stylejax.errors import UserError
from stylejax.evaluation.judges import load_judge
from stylejax.evaluation.judges.base import Judge, is_judge, label
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.metrics.overlap import find_protocol
from stylejax.evaluation.metrics.scorer import Scorer, Scores, name_judges, references
from stylejax.evaluation.model_free import model_free_replies
from stylejax.evaluation.saved import Evaluation
from stylejax.methods import METHODS, configure
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Run, check_seed, load, saved_checkpoints
from stylejax.workflows.prepare import load_corpora

_PATH_KEYS = (*(f"data.{key}=" for key in loader.STREAMS), "data.encoding", "data.columns")

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Options:
    """What all the runs of a comparison are evaluated with."""

    protocol: str = "sacrebleu"
    judges: Sequence[Judge] = ()
    limit: int | None = None
    split: str = "test"
    seed: int = 0
    checkpoint: str = "best"
    overrides: Sequence[str] = ()

    def __post_init__(self) -> None:
        find_protocol(self.protocol)
        check_seed(self.seed)
        if self.split != "test" and any(each.startswith("data.test=") for each in self.overrides):
            raise UserError(
                f"--split {self.split} is the dialogue corpus's, and ignores data.test."
            )


class Evaluator:
    """A run, with its corpora and its test set."""

    def __init__(self, path: str | Path, options: Options) -> None:
        self.run, self.options = _open(path, options), options
        self.folder, self.method = RunFolder(self.run.path), METHODS[self.run.config.method]
        self.corpora = _training_corpora(self.run)
        self._checksums = self.corpora.checksums()
        self._changed = self.folder.changed_streams(self._checksums)
        if self._changed:
            streams = " and ".join(self._changed)
            log.warning("%s is no longer the text that the run trained on.", streams)
        self.test, cases = loader.load_cases(self.run.config.data, self.corpora, options.split)
        self.cases = cases[: options.limit]
        self.has_both_styles = all(case.styled_references for case in self.cases)
        self._scorer = functools.cache(self._make_scorer)
        self._model_free = functools.cache(self._score_model_free)

    @functools.cached_property
    def judges(self) -> Sequence[Judge]:
        judges = self.options.judges or [self._own_judge()]
        if not self.options.judges:
            log.info("The judge's held-out accuracy is %.3f.", judges[0].accuracy)
        return judges

    def decode_with(self, overrides: Sequence[str]) -> None:
        """From now on, reply with these `decode` keys on top of the options' own."""
        overrides = [*self.options.overrides, *overrides]
        self.run = _open(self.run.path, dataclasses.replace(self.options, overrides=overrides))

    def evaluate(
        self, strengths: Sequence[float] | None, style: int | None, reuse: bool = False
    ) -> Evaluation:
        """With `reuse`, replies and scores that are already saved are not made again."""
        strengths = [float(strength) for strength in strengths or self.method.dial.sweep]
        for strength in strengths:
            self.method.check_strength(strength)
        judges = {
            name: {"signature": judge.signature, "accuracy": judge.accuracy}
            for name, judge in name_judges(self.judges).items()
        }
        scoring = {"style": style, "protocol": self.options.protocol, "judges": judges}
        scoring["corpora"] = _digest(self._checksums)
        settings = self._generation() | {"strengths": strengths} | scoring
        # Named for the settings, so that a quick look never overwrites a full evaluation.
        saved = Evaluation(self.folder.evaluations / f"{self.options.split}-{_digest(settings)}")
        if reuse and saved.is_complete():
            return saved

        def target(strength: float) -> int:
            return int(strength > 0) if style is None else style

        saved.begin([case.context for case in self.cases])
        scored = {}
        for strength in strengths:
            replies = self.replies(strength, reuse)
            saved.write_replies(strength, replies)
            scored[strength] = self._scorer(target(strength))(replies)
        voice = target(max(strengths))
        saved.finish(
            scored,
            settings=settings,
            model_free=self._model_free(voice),
            references=self._score_references(self._scorer(voice)),
        )
        return saved

    def replies(self, strength: float, reuse: bool) -> list[str]:
        wanted = self._generation().items()
        for folder in sorted(self.folder.evaluations.glob("*/")) if reuse else ():
            earlier = Evaluation(folder)
            alike = earlier.is_complete() and wanted <= earlier.settings.items()
            if alike and strength in earlier.scores:
                return earlier.replies(strength)
        count = len(self.cases)
        log.info("Replying to %d contexts of %s at strength %g.", count, self.test, strength)
        return self.run.respond([case.context for case in self.cases], strength, self.options.seed)

    def _generation(self) -> dict[str, Any]:
        """All that decides the replies at a given strength."""
        return {
            "test": self.test,
            "n": len(self.cases),
            "cases": _digest(self.cases),
            "step": self.run.step,
            "seed": self.options.seed,
            "decode": to_settings(self.run.config)["decode"],
        }

    def _make_scorer(self, style: int) -> Scorer:
        corpus = self.corpora.stylistic("train")
        return Scorer(self.cases, self.options.protocol, style, self.judges, corpus)

    def _score_model_free(self, style: int) -> dict[str, Scores]:
        free = model_free_replies(self.cases, self.corpora)
        return {name: self._scorer(style)(replies).scores for name, replies in free.items()}

    def _score_references(self, scorer: Scorer) -> Scores | None:
        """Without the overlaps, since a reference matches itself."""
        if not self.has_both_styles:
            return None
        scores = scorer([references(case, scorer.style)[0] for case in self.cases]).scores
        overlaps = "bleu", "chrf", "mean", "intervals"
        return {key: value for key, value in scores.items() if not key.startswith(overlaps)}

    def _own_judge(self) -> Judge:
        if not is_judge(folder := self.folder.judge):
            if self._changed:
                raise UserError("the run has no judge yet, and its text has changed. Give --judge.")
            log.info("Fitting a linear SVM judge, to keep in %s.", folder)
            SvmJudge.fit(JudgeConfig(data=self.run.config.data), label(self.corpora)).save(folder)
        return load_judge(folder)


def check_comparable(runs: Sequence[Path], options: Options) -> dict[Path, Config]:
    """Each different run's config, once it is known that all have one test set."""
    configs = {}
    for run in {run.resolve(): run for run in runs}.values():
        settings = RunFolder(run).settings()
        try:
            configs[run] = configure(settings, options.overrides)
        except UserError as error:
            raise UserError(f"--set goes to every run, and in {run}: {error}") from None
        saved_checkpoints(RunFolder(run))
    tests = {loader.name_cases(it.data, options.split): run for run, it in configs.items()}
    if len(tests) > 1:
        each = ", and ".join(f"{run} on {test}" for test, run in tests.items())
        raise UserError(f"these runs are tested differently: {each}. Use --set data.test=TEST.")
    return configs


def _open(path: str | Path, options: Options) -> Run:
    """Beyond what `load` takes, overrides may name another test set, or say where a corpus is."""
    RunFolder(Path(path)).manifest()
    paths = [each for each in options.overrides if each.startswith(_PATH_KEYS)]
    others = [each for each in options.overrides if each not in paths]
    run = load(path, checkpoint=options.checkpoint, overrides=others)
    run.config = configure(override(to_settings(run.config), paths))
    return run


def _training_corpora(run: Run) -> loader.Corpora:
    """A judge, `copy_rate` and the model-free rows all come from the text that trained the run."""
    advice = "If it has moved, say where with --set data.NAME=PATH."
    try:
        return load_corpora(run.config, run=run.path)
    except UserError as error:
        raise UserError(f"{error} eval needs the text that the run trained on. {advice}") from None


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
