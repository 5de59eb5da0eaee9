"""Scoring and comparing any systems' replies, with no run."""

import dataclasses
import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from stylejax.config.schema import DataConfig
from stylejax.data import loader
from stylejax.data.formats.replies import read_replies
from stylejax.data.records import Case
from stylejax.data.text.language import detect
from stylejax.errors import UserError, suggest
from stylejax.evaluation.judges import load_judges
from stylejax.evaluation.metrics.bootstrap import paired_p_value
from stylejax.evaluation.metrics.custom import load_metrics
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.metrics.scorer import Scorer, Scores, references

# A corpus's name, a file or folder, or the objects that a JSON file would hold.
TestSet = str | Path | Sequence[Mapping[str, Any]]


@dataclasses.dataclass
class Scoring:
    """The options of every command that scores replies.

    `judges` may be given as folders and `metrics` as `module:function`, and are loaded here.
    """

    protocol: str = "sacrebleu"
    judges: Any = ()
    metrics: Any = ()
    style: int | None = None

    def __new__(cls, *_: Any, **options: Any) -> Self:
        """Python's own error for a wrong keyword would name a class that the caller never saw."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in options.keys() - known:
            raise UserError(f"there is no option {name}. {suggest(name, known)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        # The default is None only for a run, whose strengths then decide.
        if self.style not in (0, 1, type(self).style):
            raise UserError(f"style must be 0 or 1, not {self.style!r}.")
        find_protocol(self.protocol)
        self.judges, self.metrics = load_judges(self.judges), load_metrics(self.metrics)


@dataclasses.dataclass(kw_only=True)
class Benchmark(Scoring):
    """A test set, and how any system's replies to it are scored."""

    test: TestSet
    style: int = 1
    style_corpus: str | Path | None = None
    encoding: str = "utf-8"
    language: str | None = None

    def __post_init__(self) -> None:
        if self.language is not None and not re.fullmatch("[a-z]{2}", str(self.language)):
            raise UserError(
                f"language must be an ISO 639-1 code, such as de or zh, not {self.language!r}."
            )
        super().__post_init__()
        self.name, self.cases = read_test(self.test, self.encoding)

    def scorer(self) -> Scorer:
        corpora = read_style(self.style_corpus, encoding=self.encoding, language=self.language)
        corpus = corpora.stylistic("train") if corpora else None
        # The test set decides, so that all systems on it are scored alike.
        expected = (text for it in self.cases for text in references(it, self.style) or it.context)
        given = self.cases, self.protocol, self.style, self.judges, corpus, self.metrics
        return Scorer(*given, language=self.language or detect(expected))

    def replies(self, given: Path | Sequence[str]) -> list[str]:
        return match(given, self.cases, self.name, self.encoding)


def read_test(test: TestSet, encoding: str = "utf-8") -> tuple[str, list[Case]]:
    """Returns a test set's name and cases. Records go through a file, to be read as any other."""
    if isinstance(test, str | Path):
        return str(test), loader.load_test_set(str(test), encoding)
    if not (isinstance(test, Sequence) and test and all(isinstance(it, dict) for it in test)):
        raise UserError('test is a name, a path, or a list of {"context": ..., "response": ...}.')
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test.json").resolve()
        try:
            path.write_text(json.dumps(test))
            return "the list of records", loader.load_test_set(str(path), "utf-8")
        except (UserError, TypeError) as error:
            raise UserError(f"test: {error}".replace(str(path), "the list")) from None


def read_style(path: str | Path | None, **data: Any) -> loader.Corpora | None:
    return loader.load_corpora(DataConfig(style=str(path), **data), ["style"]) if path else None


def match(given: Path | Sequence[str], cases: list[Case], test: str, encoding: str) -> list[str]:
    """Returns a file's or a list's replies, having checked that each case of `test` has one."""
    place = f"{given}: " if isinstance(given, Path) else ""
    if isinstance(given, Path):
        given = read_replies(given, encoding, [case.context for case in cases])
    elif isinstance(given, str) or not all(isinstance(text, str) for text in given):
        raise UserError("give replies as a list of strings, one for each context, or as a Path.")
    if len(given) != len(cases):
        raise UserError(
            f"{place}there are {len(given)} responses, and {test} has {len(cases)} contexts. Give "
            "one for each, in order. Records with the same context count as one. For a file or a "
            "corpus, `stylejax score --test TEST --contexts` lists them."
        )
    return [reply.strip() for reply in given]


def score(responses: Path | Sequence[str], test: TestSet, **options: Any) -> Scores:
    """Scores a reply to each context of `test`, as `stylejax score`.

    The options are `style`, `protocol`, `judges`, `metrics`, `style_corpus`, `encoding` and
    `language`. docs/python.md has their defaults.
    """
    benchmark = Benchmark(test=test, **options)
    replies = benchmark.replies(responses)
    return benchmark.scorer()(replies).scores


def compare(
    systems: Mapping[str, Path | Sequence[str]], test: TestSet, **options: Any
) -> list[Scores]:
    """Returns each system's scores, with the p-values of its differences from the first.

    `systems` has each one's replies by its name. The options are those of `score`.
    """
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise UserError('compare takes two systems or more, as {"theirs": [...], "ours": [...]}.')
    benchmark, rows = Benchmark(test=test, **options), list[Scores]()
    replies = list(map(benchmark.replies, systems.values()))
    scored = list(map(benchmark.scorer(), replies))
    for name, (scores, resampled) in zip(systems, scored, strict=True):
        first = scored[0].resampled
        p = {key: paired_p_value(resampled[key], first[key], scores["n"]) for key in resampled}
        rows.append({"system": name} | scores | {"p": p if rows else {}})
    return rows
