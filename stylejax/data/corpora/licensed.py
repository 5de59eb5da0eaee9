"""Corpora that their authors give out on request. They are read in place, from `$STYLEJAX_DATA`."""

import os
from pathlib import Path

from stylejax.data.formats.aligned import read_aligned
from stylejax.data.formats.options import read_text
from stylejax.data.records import Dialogue, Sentence, Splits
from stylejax.data.splits import fill_splits
from stylejax.errors import UserError

_HOW_TO_GET = {
    "tcfc": "Ask the authors of TCFC (Wu, Wang and Liu 2020) for its training files",
    "gyafc": "Ask the authors of GYAFC (Rao and Tetreault 2018) for it",
}
_GYAFC_DOMAINS = ("Entertainment_Music", "Family_Relationships")


def load(name: str, stream: str) -> Splits:
    if name == "gyafc":
        return _gyafc()
    if stream == "style":
        return fill_splits({"train": [Sentence(r[2]) for r in _cells("tcfc_formal_500k.txt", 3)]})
    files = {
        "train": "tcfc_informal_dialogue_300k_url_filtered.txt",
        "validation": "tcfc_valid_1k.txt",
    }
    return fill_splits(
        {
            split: [Dialogue((row[-2],), row[-1]) for row in _cells(file, 2)]
            for split, file in files.items()
        }
    )


def _gyafc() -> Splits:
    """In the tuning and test splits, an informal sentence is paired with its first rewrite."""
    layout = {
        "train": ("train", "formal"),
        "validation": ("tune", "formal.ref0"),
        "test": ("test", "formal.ref0"),
    }
    splits: Splits = {split: [] for split in layout}
    for split, (folder, formal) in layout.items():
        for domain in _GYAFC_DOMAINS:
            names = (f"GYAFC_Corpus/{domain}/{folder}/{side}" for side in ("informal", formal))
            sources, targets = (_find("gyafc", name) for name in names)
            splits[split] += read_aligned(sources, targets, "utf-8")
    return splits


def _cells(file: str, count: int) -> list[list[str]]:
    path, rows = _find("tcfc", file), []
    for line, text in enumerate(read_text(path, "utf-8").split("\n"), 1):
        if not text.strip():
            continue
        if len(cells := text.split("\t")) < count:
            raise UserError(f"{path}, line {line} should have {count} cells between tabs.")
        rows.append(cells)
    return rows


def _find(corpus: str, file: str) -> Path:
    root = os.environ.get("STYLEJAX_DATA")
    if root and (path := Path(root, corpus, file)).is_file():
        return path
    raise UserError(
        f"{corpus} is licensed, and cannot be downloaded. {_HOW_TO_GET[corpus]}, put {file} in "
        f"DIR/{corpus}/, and set STYLEJAX_DATA=DIR. Or use other text, as mpdl-small does."
    )
