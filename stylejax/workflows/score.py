"""Scoring any system's replies, with no run."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from stylejax.config.schema import DataConfig
from stylejax.data import loader
from stylejax.data.formats import tables
from stylejax.errors import UserError
from stylejax.evaluation.judges import load_judge
from stylejax.evaluation.metrics.overlap import find_protocol
from stylejax.evaluation.metrics.scorer import Scorer


def score(
    responses: Sequence[str],
    test: str | Path,
    *,
    style: int = 1,
    protocol: str = "sacrebleu",
    judges: Iterable[str | Path] = (),
    style_corpus: str | Path | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Score a reply to each context of `test`, a corpus's name or a file, as `stylejax score`."""
    if isinstance(responses, str | Path) or not all(isinstance(it, str) for it in responses):
        raise UserError("score takes a list of strings, with a reply for each context.")
    if isinstance(judges, str | Path):
        raise UserError("judges is a list of folders. For a single one, pass [folder].")
    if style not in (0, 1):
        raise UserError(f"style must be 0 or 1, not {style!r}.")
    find_protocol(protocol)
    cases = loader.load_test_set(str(test), encoding)
    if len(responses) != len(cases):
        raise UserError(
            f"there are {len(responses)} responses, and {test} has {len(cases)} contexts. Give "
            "one for each, in order. `stylejax score --test TEST --contexts` lists them."
        )
    corpus = None
    if style_corpus:
        data = DataConfig(style=str(style_corpus), encoding=encoding)
        corpus = loader.load_corpora(data, ["style"]).stylistic("train")
    loaded = [load_judge(folder) for folder in judges]
    replies = [response.rstrip("\r\n") for response in responses]
    return Scorer(cases, protocol, style, loaded, corpus)(replies).scores


def read_responses(path: Path, encoding: str, test: str) -> list[str]:
    """An empty line is an empty reply, unless it comes after the last context's."""
    if path.suffix.lower() in tables.SUFFIXES:
        return tables.read_field(path, encoding, "response")
    text = tables.read_text(path, encoding)
    lines = text.removesuffix("\n").split("\n") if text else []
    count = len(loader.load_test_set(test, encoding))
    return lines if any(map(str.strip, lines[count:])) else lines[:count]
