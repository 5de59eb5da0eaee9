"""Models that say whether a text is in the style, or answers its context. None steers training."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from stylejax import storage
from stylejax.errors import UserError
from stylejax.evaluation.judges.base import MANIFEST, Judge
from stylejax.evaluation.judges.bert import BertJudge
from stylejax.evaluation.judges.relevance import RelevanceJudge
from stylejax.evaluation.judges.svm import SvmJudge

JUDGES: dict[str, Any] = {judge.kind: judge for judge in (BertJudge, SvmJudge, RelevanceJudge)}


def load_judge(folder: str | Path) -> Judge | RelevanceJudge:
    folder = Path(folder)
    try:
        saved = json.loads((folder / MANIFEST).read_bytes())
        storage.check_format(folder, saved["format"])
        return JUDGES[saved["kind"]].read(saved, folder)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        raise UserError(
            f"{folder} is not a judge, or not a whole one. Give the folder that `stylejax judge` "
            "wrote, or a run's own, RUN/judge."
        ) from None
