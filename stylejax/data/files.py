"""A user's file or folder as records, in three splits."""

import hashlib
import re
from pathlib import Path
from typing import Any

from stylejax.data import tables
from stylejax.data.aligned import read_aligned
from stylejax.data.records import SPLITS, Dialogue, Sentence, Splits, Transfer, cases
from stylejax.data.text import normalise
from stylejax.errors import UserError

_DIALOGUE = tables.Columns(
    ("context", "prompt", "question", "query", "input", "message", "user"),
    ("response", "reply", "answer", "output", "assistant", "bot"),
)
_TRANSFER = tables.Columns(("source",), ("target",))
_SPLIT_WORDS = {split: split for split in SPLITS} | dict.fromkeys(
    ("dev", "val", "vali", "valid"), "validation"
)
_SIDE_WORDS = {
    **dict.fromkeys(("source", "src", "plain", "modern", "informal"), "source"),
    **dict.fromkeys(("target", "tgt", "styled", "original", "formal"), "target"),
}
_HELD_OUT_SHARE, _HELD_OUT_MOST = 0.05, 1000


def read_splits(stream: str, path: Path, encoding: str) -> Splits:
    """Files in a folder that are named for a split fill it. Missing splits come out of the rest."""
    splits: Splits = {split: [] for split in SPLITS}
    aligned = _aligned_files(path) if stream == "transfer" else {}
    for file in aligned or _files(stream, path):
        words = _words(file) if path.is_dir() else []
        split = next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), "train")
        records = (
            read_aligned(file, aligned[file], encoding)
            if aligned
            else _read(stream, file, encoding)
        )
        splits["test" if stream == "test" else split] += records
    return splits | {"test": cases(splits["test"])} if stream == "test" else fill_splits(splits)


def fill_splits(given: Splits) -> Splits:
    """Take whichever held-out splits are missing out of the training one."""
    splits = dict(given)
    for split in ("validation", "test"):
        if not splits.get(split):
            splits["train"], splits[split] = _hold_out(splits["train"])
    return splits


def _words(file: Path) -> list[str]:
    return re.findall("[a-z]+", file.name.lower())


def _aligned_files(folder: Path) -> dict[Path, Path]:
    """Each file of sources, and the file of targets whose name is otherwise the same."""
    pairs: dict[str, dict[str, list[Path]]] = {}
    for file in sorted(folder.glob("[!.]*")):
        sides = {_SIDE_WORDS[word] for word in _words(file) if word in _SIDE_WORDS}
        if len(sides) == 1 and file.suffix.lower() not in tables.SUFFIXES:
            rest = re.sub(
                "[a-z]+", lambda w: "" if w[0] in _SIDE_WORDS else w[0], file.name.lower()
            )
            pairs.setdefault(rest, {"source": [], "target": []})[sides.pop()].append(file)
    for pair in pairs.values():
        if any(len(files) != 1 for files in pair.values()):
            found = ", ".join(file.name for files in pair.values() for file in files)
            raise UserError(
                f"data.transfer: {folder} has {found}, which is not one file of sources and one of "
                "targets. Name them alike, as train.source and train.target."
            )
    return {pair["source"][0]: pair["target"][0] for pair in pairs.values()}


def _files(stream: str, path: Path) -> list[Path]:
    suffixes = (".txt",) if stream == "style" else tables.SUFFIXES
    found = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    if files := [file for file in found if file.suffix.lower() in suffixes and file.is_file()]:
        return files
    hint = " Or give a folder with train.source and train.target." * (stream == "transfer")
    raise UserError(
        f"data.{stream}: {path} must be a {' or '.join(suffixes)} file, or a folder of them.{hint}"
    )


def _read(stream: str, file: Path, encoding: str) -> list[Any]:
    if stream == "style":
        lines = tables.read_text(file, encoding).splitlines()
        return [Sentence(line) for line in lines if any(map(str.isalnum, line))]
    if stream == "transfer":
        rows = tables.read_rows(file, encoding, _TRANSFER)
        if any(len(row.given) > 1 for row in rows):
            raise UserError(f"{file} must have just a source and a target in each row.")
        return [Transfer(row.given[0], row.wanted) for row in rows]
    return [Dialogue(*row) for row in tables.read_rows(file, encoding, _DIALOGUE)]


def _hold_out(records: list[Any]) -> tuple[list[Any], list[Any]]:
    """The records to keep and to hold out, chosen by content so that file order does not matter.

    Records that open with the same text stay together, so no held-out context is trained on.
    """
    groups = [
        hashlib.sha256(
            normalise(first if isinstance(first, str) else " ".join(first), True).encode()
        ).hexdigest()
        for first, *_ in records
    ]
    distinct = sorted(set(groups))
    count = min(max(1, int(_HELD_OUT_SHARE * len(distinct))), _HELD_OUT_MOST, len(distinct) - 1)
    held = set(distinct[:count])
    return (
        [record for record, group in zip(records, groups, strict=True) if group not in held],
        [record for record, group in zip(records, groups, strict=True) if group in held],
    )
