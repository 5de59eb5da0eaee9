"""A user's file or folder as records, in the splits that the files' names give."""

import re
from pathlib import Path

from stylejax.data.formats import dispatch
from stylejax.data.formats.aligned import aligned_files, pair_lines
from stylejax.data.formats.options import Reading
from stylejax.data.records import SPLITS, Splits
from stylejax.data.splits import split_named
from stylejax.errors import UserError

TABLE, JSON, TEXT = "a table", "JSON", "a text file"

_STRUCTURED = (*dispatch.TABLES, *dispatch.JSON)
_NOT_DATA = re.compile(r"(readme|licen[cs]e|copying|changelog|citation)\b", re.IGNORECASE)


def read_files(path: Path, reading: Reading) -> Splits:
    """Files in a folder that are named for a split fill it. All others are for training."""
    found = list_files(path)
    aligned = aligned_files(path, found) if reading.kind == "transfer" else {}
    used = list(aligned) or _usable(path, found, reading)
    if path.is_dir():
        inside = {*used, *aligned.values(), *(file.parent for file in used)}
        for entry in sorted({*found, *path.glob("[!.]*")} - inside):
            reading.account.skip(entry, f"not a {reading.kind} file")
    splits: Splits = {split: [] for split in SPLITS}
    for file in used:
        split = split_named(str(file.relative_to(path))) or "train"
        if other := aligned.get(file):
            splits[split] += pair_lines(file, reading.text(file), other, reading.text(other))
        else:
            splits[split] += dispatch.read_file(file, reading)
    return splits


def find_layouts(path: Path, reading: Reading) -> set[str]:
    """Of the files that `read_files` would read."""

    def layout(file: Path) -> str:
        if (suffix := file.suffix.lower()) in _STRUCTURED:
            return JSON if suffix in dispatch.JSON else TABLE
        # A pipe can be read only once.
        marked = file.is_file() and dispatch.END_OF_UTTERANCE in reading.text(file)
        return TEXT if reading.kind == "style" or marked else TABLE

    found = list_files(path)
    if reading.kind == "transfer" and aligned_files(path, found):
        return {TEXT}
    return set(map(layout, _usable(path, found, reading)))


def list_files(path: Path) -> list[Path]:
    """A folder's files, and those of the folders in it that are named for a split."""
    if not path.is_dir():
        return [path]
    inner = [each for each in path.glob("[!.]*") if each.is_dir() and split_named(each.name)]
    return sorted(file for each in (path, *inner) for file in each.glob("[!.]*") if file.is_file())


def _usable(path: Path, found: list[Path], reading: Reading) -> list[Path]:
    """In a folder, style is text files if there are any, and other streams are tables if so."""
    if path.is_dir():
        found = [file for file in found if not _NOT_DATA.match(file.name)]
    structured = [file for file in found if file.suffix.lower() in _STRUCTURED]
    texts = [file for file in found if file.suffix.lower() in dispatch.TEXT]
    if reading.kind == "style":
        files = texts or structured
    elif path.is_dir():
        # DailyDialog's folders have files of labels beside the dialogues.
        marks = "\t", dispatch.END_OF_UTTERANCE
        files = structured or [file for file in texts if any(map(reading.text(file).count, marks))]
    else:
        files = structured or texts
    if not files:
        hint = " Or give a folder with train.source and train.target."
        raise UserError(
            f"{reading.key}: {path} must be a {', '.join(_STRUCTURED)} or .txt file, or a folder "
            f"of them.{hint * (reading.kind == 'transfer')}"
        )
    return files
