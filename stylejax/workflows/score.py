"""Scoring and comparing any systems' replies, with no run."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from stylejax.config.schema import DataConfig
from stylejax.data import loader
from stylejax.data.formats.replies import read_replies
from stylejax.data.records import Case
from stylejax.data.text.language import detect
from stylejax.errors import UserError
from stylejax.evaluation.metrics.bootstrap import paired_p_value
from stylejax.evaluation.metrics.custom import Metric, load_metrics
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.metrics.scorer import Scorer, Scores, load_judges, references


@dataclasses.dataclass(frozen=True)
class Scoring:
    """A test set, and how replies to it are scored."""

    test: str | Path
    style: int = 1
    protocol: str = "sacrebleu"
    judges: Iterable[str | Path] = ()
    style_corpus: str | Path | None = None
    encoding: str = "utf-8"
    metrics: Iterable[str | Metric] = ()
    language: str | None = None

    def __post_init__(self) -> None:
        if self.style not in (0, 1):
            raise UserError(f"style must be 0 or 1, not {self.style!r}.")
        if self.language is not None and not re.fullmatch("[a-z]{2}", str(self.language)):
            raise UserError(
                f"language must be an ISO 639-1 code, such as de or zh, not {self.language!r}."
            )
        find_protocol(self.protocol)

    @functools.cached_property
    def cases(self) -> list[Case]:
        return loader.load_test_set(str(self.test), self.encoding)

    @functools.cached_property
    def scorer(self) -> Scorer:
        judges, metrics, corpus = load_judges(self.judges), load_metrics(self.metrics), None
        if self.style_corpus:
            data = DataConfig(
                style=str(self.style_corpus), encoding=self.encoding, language=self.language
            )
            corpus = loader.load_corpora(data, ["style"]).stylistic("train")
        # The references decide, so that all systems on one test set are scored alike.
        expected = (text for case in self.cases for text in references(case, self.style))
        language = self.language or detect(expected)
        return Scorer(self.cases, self.protocol, self.style, judges, corpus, metrics, (), language)

    def read(self, path: Path) -> list[str]:
        replies = read_replies(path, self.encoding, [case.context for case in self.cases])
        return self.check(replies, f"{path}: ")

    def check(self, replies: Sequence[str], place: str = "") -> list[str]:
        if len(replies) != len(self.cases):
            raise UserError(
                f"{place}there are {len(replies)} responses, and {self.test} has {len(self.cases)} "
                "contexts. Give one for each, in order. `stylejax score --test TEST --contexts` "
                "lists them."
            )
        return [reply.strip() for reply in replies]


def score(
    responses: Sequence[str],
    test: str | Path,
    *,
    style: int = 1,
    protocol: str = "sacrebleu",
    judges: Iterable[str | Path] = (),
    style_corpus: str | Path | None = None,
    encoding: str = "utf-8",
    metrics: Iterable[str | Metric] = (),
    language: str | None = None,
) -> Scores:
    """Score a reply to each context of `test`, a corpus's name or a file, as `stylejax score`."""
    if isinstance(responses, str | Path) or not all(isinstance(it, str) for it in responses):
        raise UserError("score takes a list of strings, with a reply for each context.")
    scoring = Scoring(test, style, protocol, judges, style_corpus, encoding, metrics, language)
    replies = scoring.check(responses)
    return scoring.scorer(replies).scores


def compare(systems: Mapping[str, Sequence[str]], scorer: Scorer) -> list[Scores]:
    """Each system's scores, with the p-values of its differences from the first."""
    scored = {name: scorer(replies) for name, replies in systems.items()}
    first = next(iter(scored.values()))
    rows = []
    for name, each in scored.items():
        tested = [] if each is first else each.resampled
        p = {key: paired_p_value(each.resampled[key], first.resampled[key]) for key in tested}
        rows.append({"system": name} | each.scores | {"p": p})
    return rows
