"""What a `data.*` value names: a file, a folder, a named corpus or a TFDS dataset."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from stylejax.config.files import flatten
from stylejax.config.schema import DataConfig
from stylejax.data.cache import file_digest
from stylejax.data.corpora import catalogue
from stylejax.data.formats.columns import FIELDS
from stylejax.data.formats.folders import JSON, TABLE, TEXT, find_layouts, list_files, read_files
from stylejax.data.formats.messages import check_speaker
from stylejax.data.formats.options import MOST_FILE_BYTES, Reading
from stylejax.data.records import SPLITS, Splits, cases
from stylejax.errors import UserError, suggest

TFDS = "tfds:"

# For each `data.*` key about reading, the kind of stream and the layouts that it applies to.
_HEEDED_BY: dict[str, tuple[str | None, tuple[str, ...]]] = {
    **{f"columns.{field}": (kind, (TABLE, JSON)) for kind in FIELDS for field in FIELDS[kind]},
    **{f"columns.{field}": (None, (TABLE, JSON)) for field in ("conversation", "speaker", "text")},
    "header": (None, (TABLE,)),
    "prose": ("style", (TEXT, TABLE, JSON)),
    "quoted_speech": ("style", (TEXT, TABLE, JSON)),
}


def locate(source: str, reading: Reading, key: str | None = None) -> str:
    """A name as it is, or the absolute path of a file or folder that exists."""
    stream = _catalogued(reading)
    names = [name for name, streams in catalogue.STREAMS.items() if stream in streams]
    if source in names or source.startswith(TFDS):
        return source
    path = Path(source).expanduser()
    if not path.exists():
        hint = "" if path.suffix else f" Nor is it a {stream} corpus. {suggest(source, names)}"
        raise UserError(f"{key or reading.key}: there is no file or folder {source}.{hint}")
    return str(path.resolve())


def is_named(source: str) -> bool:
    return source in catalogue.STREAMS


def read(source: str, reading: Reading, key: str | None = None) -> Splits:
    """The records as they are written. Held-out splits may be empty."""
    source = locate(source, reading, key)
    if is_named(source):
        splits = catalogue.load(source, _catalogued(reading))
    elif source.startswith(TFDS):
        from stylejax.data.corpora import datasets

        splits = datasets.load(source.removeprefix(TFDS), reading)
    else:
        splits = read_files(Path(source), reading)
    check_speaker(source, reading)
    if reading.stream == "test" and not is_named(source):
        everything = [record for records in splits.values() for record in records]
        splits = {"test": cases(splits["test"] or everything)}
    if not any(splits.values()):
        problem = "is empty."
        if reading.data.quoted_speech is True and reading.kind == "style":
            problem = "has no quoted speech."
        elif skipped := reading.account.skipped:
            problem = f"has nothing to keep ({skipped[0].place}: {skipped[0].reason})."
        raise UserError(f"{key or reading.key}: {source} {problem}")
    return {split: splits.get(split, []) for split in SPLITS}


def fingerprint(source: str) -> Any:
    """What changes whenever a located source's content does, or None if that cannot be known."""
    if source.startswith(TFDS):
        return None
    if not is_named(source):
        files = list_files(path := Path(source))
        # A folder's other entries are reported as skipped. A pipe can be read only once.
        entries = sorted(map(str, path.glob("*")))
        return [source, entries, _digests(files)] if all(map(Path.is_file, files)) else None
    # The public corpora's checksums are in the code. The licensed ones are the user's files.
    root = os.environ.get("STYLEJAX_DATA") if source in catalogue.LICENSED else None
    return [source, _digests(sorted(Path(root, source).rglob("*")) if root else [])]


def check_options(data: DataConfig, sources: dict[str, str]) -> None:
    """Refuse a key about reading files that none of the located sources would heed."""
    own = {stream: source for stream, source in sources.items() if not is_named(source)}
    given = {f"columns.{field}": name for field, name in dataclasses.asdict(data.columns).items()}
    given |= {key: getattr(data, key) for key in ("header", "prose")}
    given["quoted_speech"] = data.quoted_speech is True or None
    for key, (kind, layouts) in _HEEDED_BY.items():
        if given[key] is not None and not any(
            _layouts(source, Reading(stream, data)).intersection(layouts)
            for stream, source in own.items()
            if kind in (None, Reading(stream).kind)
        ):
            stream = f"data.{kind}" if kind else "a corpus"
            raise UserError(
                f"data.{key} applies only when {stream} is {' or '.join(layouts)} of your own."
            )
    for stream in ("dialogue", "style"):
        if data.speaker_of(stream) and stream not in sources:
            raise UserError(f"data.speaker.{stream} applies only with data.{stream}.")
    files = {stream: Path(source) for stream, source in own.items() if not source.startswith(TFDS)}
    if isinstance(data.encoding, dict):
        names = [file.name for path in files.values() for file in list_files(path)]
        known = {"dialogue", "transfer", "test", "plain", *sources, *names}
        known.add("voices" if data.voices else "style")
        for name in flatten(data.encoding).keys() - known:
            raise UserError(f"data.encoding: {name} is no stream or file. {suggest(name, known)}")
        for name in flatten(data.encoding).keys() & sources.keys() - files.keys():
            raise UserError(f"data.encoding.{name} applies only to files of your own.")
    elif data.encoding != DataConfig.encoding and not files:
        raise UserError("data.encoding applies only to files of your own.")


def _catalogued(reading: Reading) -> str:
    return "test" if reading.stream == "test" else reading.kind


def _layouts(source: str, reading: Reading) -> set[str]:
    return {JSON} if source.startswith(TFDS) else find_layouts(Path(source), reading)


def _digests(files: list[Path]) -> list[tuple[str, str]]:
    """A file over the limit is never read, so its content does not matter."""
    readable = [file for file in files if file.is_file() and file.stat().st_size <= MOST_FILE_BYTES]
    return [(str(file), file_digest(file)) for file in readable]
