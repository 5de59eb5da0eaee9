"""An evaluation's folder. docs/evaluation.md describes the files."""

import dataclasses
import functools
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylejax import storage
from stylejax.data.text.controls import one_line
from stylejax.errors import UserError
from stylejax.evaluation.metrics.bootstrap import Resampled
from stylejax.evaluation.metrics.protocols import find_protocol
from stylejax.evaluation.metrics.scorer import VERSION, Scored, Scores

_SCORES, _RESAMPLES, _CONTEXTS = "scores.json", "resamples.npz", "contexts.txt"
REFERENCES = "the references"


@dataclasses.dataclass(frozen=True)
class Evaluation:
    folder: Path

    def is_complete(self) -> bool:
        """Says whether it can be reused. A damaged one cannot, nor one of an older version."""
        try:
            with storage.parsing(self.folder / _SCORES) as content:
                saved = json.loads(content)
                if saved["settings"]["version"] != VERSION:
                    return False
                counts = {len(self.replies(row["strength"])) for row in saved["scores"]}
                whole = counts == {len(self.contexts())} == {saved["settings"]["n"]}
        except UserError:
            return False
        return whole and zipfile.is_zipfile(self.folder / _RESAMPLES)

    @property
    def settings(self) -> dict[str, Any]:
        return self._saved["settings"]

    @property
    def scores(self) -> dict[float, Scores]:
        """The rows of scores, by strength."""
        return {row["strength"]: row for row in self._saved["scores"]}

    @property
    def signatures(self) -> list[str]:
        return list(dict.fromkeys(row["signature"] for row in self._saved["scores"]))

    @property
    def fit(self) -> str:
        """The best metric at hand of whether replies answer their contexts."""
        judged = "relevance" in self.settings["judges"]
        return "relevance" if judged else find_protocol(self.settings["protocol"]).bleu

    @property
    def baselines(self) -> dict[str, Scores]:
        """The rows that need no model, and then each context's first reference as a system."""
        return self._saved["model_free"] | {REFERENCES: self._saved["references"]}

    def contexts(self) -> list[str]:
        return _read_lines(self.folder / _CONTEXTS)

    def replies(self, strength: float) -> list[str]:
        return _read_lines(self._replies_path(strength))

    def resampled(self, strength: float, metric: str) -> Resampled:
        with np.load(self.folder / _RESAMPLES) as arrays:
            return arrays[f"{_name(strength)} {metric}"]

    def begin(self, contexts: Sequence[Sequence[str]]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _SCORES).unlink(missing_ok=True)
        _write_rows(self.folder / _CONTEXTS, contexts)

    def write_replies(self, strength: float, replies: Sequence[str]) -> None:
        _write_rows(self._replies_path(strength), [[reply] for reply in replies])

    def finish(self, scored: Mapping[float, Scored], **others: Any) -> None:
        """The scores are written last and at once, so a folder that has them is whole."""
        arrays: Any = {
            f"{_name(strength)} {metric}": values
            for strength, each in scored.items()
            for metric, values in each.resampled.items()
        }
        np.savez_compressed(self.folder / _RESAMPLES, **arrays)
        rows = [{"strength": strength} | each.scores for strength, each in scored.items()]
        storage.write_json(self.folder / _SCORES, others | {"scores": rows}, indent=2)

    @functools.cached_property
    def _saved(self) -> dict[str, Any]:
        return json.loads((self.folder / _SCORES).read_bytes())

    def _replies_path(self, strength: float) -> Path:
        return self.folder / f"responses-{_name(strength)}.txt"


def _name(strength: float) -> str:
    return np.format_float_positional(strength, trim="-")


def _read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]


def _write_rows(path: Path, rows: Sequence[Sequence[str]]) -> None:
    path.write_text("".join("\t".join(map(one_line, row)) + "\n" for row in rows), encoding="utf-8")
