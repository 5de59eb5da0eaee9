"""Generating for a test set at several strengths, scoring the replies, and saving both."""

import dataclasses
import functools
import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stylejax.config.check import to_settings
from stylejax.config.files import override
from stylejax.data import sources
from stylejax.errors import UserError
from stylejax.evaluation.judge import Judge
from stylejax.evaluation.metrics import Scorer, Scores
from stylejax.evaluation.model_free import model_free_replies
from stylejax.evaluation.protocols import find_protocol
from stylejax.evaluation.report import plot_trade_off
from stylejax.folder import RunFolder
from stylejax.methods import configure
from stylejax.run import Run, check_dials, load
from stylejax.workflows.prepare import load_corpora

_PATH_KEYS = tuple(f"data.{stream}=" for stream in sources.STREAMS)

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Request:
    """The options of `stylejax eval`."""

    run: str
    checkpoint: str
    overrides: Sequence[str]
    strengths: Sequence[float]
    limit: int | None
    style: int | None
    judge: Path | None
    protocol: str
    split: str
    seed: int

    def __post_init__(self) -> None:
        find_protocol(self.protocol)
        for strength in self.strengths:
            check_dials(strength, self.seed)
        if self.split != "test" and any(each.startswith("data.test=") for each in self.overrides):
            raise UserError(
                f"--split {self.split} is the dialogue corpus's, and ignores data.test."
            )

    def target(self, strength: float) -> int:
        return int(strength > 0) if self.style is None else self.style


class Evaluation(NamedTuple):
    by_strength: list[Scores]
    model_free: dict[str, Scores]
    folder: Path


def evaluate(request: Request) -> Evaluation:
    run = _open(request)
    judge = Judge.load(request.judge) if request.judge else None
    corpora = _training_corpora(run)
    test, cases = sources.load_cases(run.config.data, corpora, request.split)
    cases = cases[: request.limit]
    judge = judge or _own_judge(run, corpora)
    log.info("The judge, %s, has a held-out accuracy of %.3f.", judge.signature, judge.accuracy)

    settings = {
        "test": test,
        "n": len(cases),
        "strengths": request.strengths,
        "style": request.style,
        "protocol": request.protocol,
        "judge": {"signature": judge.signature, "accuracy": judge.accuracy},
        "step": run.step,
        "seed": request.seed,
        "decode": to_settings(run.config)["decode"],
    }
    folder = _folder(run, request.split, settings)

    @functools.cache
    def scorer(style: int) -> Scorer:
        return Scorer(cases, request.protocol, style, judge, corpora.stylistic("train"))

    contexts, by_strength = [case.context for case in cases], []
    _write_lines(folder / "contexts.txt", ["\t".join(map(_one_line, turns)) for turns in contexts])
    for strength in request.strengths:
        log.info("Replying to %d contexts of %s at strength %g.", len(cases), test, strength)
        replies = run.respond(contexts, strength, request.seed)
        _write_lines(folder / f"responses-{strength:g}.txt", replies)
        by_strength.append({"strength": strength} | scorer(request.target(strength))(replies))
    model_free = {
        name: scorer(request.target(max(request.strengths)))(replies)
        for name, replies in model_free_replies(cases, corpora).items()
    }
    saved = {"settings": settings, "scores": by_strength, "model_free": model_free}
    (folder / "scores.json").write_text(json.dumps(saved, indent=2) + "\n")
    bleu = find_protocol(request.protocol).bleu
    plot_trade_off(by_strength, model_free, bleu, folder / "trade-off.png")
    log.info("The responses, scores and plot are in %s.", folder)
    return Evaluation(by_strength, model_free, folder)


def _open(request: Request) -> Run:
    """Beyond what `load` takes, overrides may name another test set, or say where a corpus is."""
    paths = [each for each in request.overrides if each.startswith(_PATH_KEYS)]
    others = [each for each in request.overrides if each not in paths]
    run = load(request.run, checkpoint=request.checkpoint, overrides=others)
    run.config = configure(override(to_settings(run.config), paths))
    return run


def _training_corpora(run: Run) -> sources.Corpora:
    """A judge, `copy_rate` and the model-free rows all come from the text that trained the run."""
    advice = "If it has moved, say where with --set data.NAME=PATH."
    try:
        corpora = load_corpora(run.config)
    except UserError as error:
        raise UserError(f"{error} eval needs the text that the run trained on. {advice}") from None
    if changed := RunFolder(run.path).changed_streams(corpora.checksums()):
        log.warning("%s is no longer the text that the run trained on.", " and ".join(changed))
    return corpora


def _own_judge(run: Run, corpora: sources.Corpora) -> Judge:
    folder = RunFolder(run.path).judge
    if not Judge.exists(folder):
        log.info("Fitting a linear SVM judge, to keep in %s.", folder)
        Judge.fit(corpora, run.config.data.lowercase).save(folder)
    return Judge.load(folder)


def _folder(run: Run, split: str, settings: dict[str, Any]) -> Path:
    """Named for the settings, so that a quick look never overwrites a full evaluation."""
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:8]
    folder = RunFolder(run.path).evaluations / f"{split}-{digest}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _write_lines(path: Path, lines: Sequence[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
