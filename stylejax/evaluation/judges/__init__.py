"""Models that say whether a text is in the style, or answers its context. None steers training."""

import json
import typing
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from safetensors import SafetensorError

from stylejax import storage
from stylejax.config.files import listed
from stylejax.errors import UserError
from stylejax.evaluation.judges.base import MANIFEST, Judge, StyleJudge
from stylejax.evaluation.judges.bert import BertJudge
from stylejax.evaluation.judges.relevance import RelevanceJudge
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.judges.voice import VoiceJudge

JUDGES: dict[str, Any] = {it.kind: it for it in (BertJudge, SvmJudge, VoiceJudge, RelevanceJudge)}


def load_judge(folder: str | Path) -> Any:
    """Reads a judge of any kind from the folder that `Judge.save` wrote."""
    try:
        saved = json.loads(Path(folder, MANIFEST).read_bytes())
        storage.check_format(Path(folder), saved["format"])
        kind = JUDGES[saved["kind"]]
        if encoder := typing.get_type_hints(kind).get("encoder"):
            saved = encoder.read(Path(folder), saved)
        return TypeAdapter(kind).validate_python(saved)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        raise UserError(
            f"{folder} is not a judge, or not a whole one. Give the folder that `stylejax judge` "
            "wrote, or a run's own, RUN/judge."
        ) from None


def load_judges(given: Iterable[str | Path | Judge]) -> list[Judge]:
    """Loads those that are given as folders, and checks that at most one judges relevance."""
    given = listed(given, "judges", "folders")
    judges = [each if isinstance(each, Judge) else load_judge(each) for each in given]
    if sum(isinstance(judge, RelevanceJudge) for judge in judges) > 1:
        raise UserError("give one relevance judge at a time.")
    return judges


def sort_judges(judges: Sequence[Judge]) -> tuple[dict[str, StyleJudge], RelevanceJudge | None]:
    """Returns the style judges by name, and the relevance judge.

    A judge's name is its kind or, where two are of one kind, its signature.
    """
    kinds = [judge.kind for judge in judges]
    style = [judge for judge in judges if isinstance(judge, StyleJudge)]
    named = {each.kind if kinds.count(each.kind) == 1 else each.signature: each for each in style}
    return named, next((judge for judge in judges if isinstance(judge, RelevanceJudge)), None)
