"""What a `data.*` value names: a file, a folder, a named corpus or a TFDS dataset."""

import os
from pathlib import Path
from typing import Any

from stylejax.config.files import flatten
from stylejax.config.schema import DataConfig
from stylejax.data.cache import file_digest
from stylejax.data.corpora import catalogue, licensed
from stylejax.data.formats import sheets
from stylejax.data.formats.columns import FIELDS
from stylejax.data.formats.detect import END_OF_UTTERANCE
from stylejax.data.formats.folders import list_files, read_files
from stylejax.data.formats.json_items import text_in
from stylejax.data.formats.messages import check_speaker
from stylejax.data.formats.options import MOST_FILE_BYTES, Account, Reading, kind_of, read_bytes
from stylejax.data.formats.private import MASKED
from stylejax.data.formats.readers import READERS, STRUCTURED
from stylejax.data.records import SPLITS, Splits, cases
from stylejax.errors import UserError, suggest

TFDS = "tfds:"
PRIVATE = "it has a private detail"

_TABLE, _JSON, _TEXT = "a table", "JSON", "a text file"
# For each `data.*` key about reading, the kind of stream and the layouts that it applies to.
_HEEDED_BY: dict[str, tuple[str | None, tuple[str, ...]]] = {
    **{f"columns.{field}": (kind, (_TABLE, _JSON)) for kind in FIELDS for field in FIELDS[kind]},
    **{f"columns.{name}": (None, (_TABLE, _JSON)) for name in ("conversation", "speaker", "text")},
    "header": (None, (_TABLE,)),
    **dict.fromkeys(("prose", "quoted_speech"), ("style", (_TEXT, _TABLE, _JSON))),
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
    if not (is_named(source) or reading.keeps_private):
        splits = {split: _public(source, some, reading.account) for split, some in splits.items()}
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


def _public(source: str, records: list[Any], account: Account) -> list[Any]:
    """Drops the records with a private detail in a target. A context keeps its mask."""
    kept = []
    for record in records:
        if any(isinstance(field, str) and MASKED.search(field) for field in record):
            account.skip(source, PRIVATE, text_in(record))
        else:
            kept.append(record)
    return kept


def fingerprint(source: str) -> Any:
    """What changes whenever a located source's content does, or None if that cannot be known."""
    if source.startswith(TFDS):
        return None
    if not is_named(source):
        files = list_files(path := Path(source))
        # A folder's other entries are reported as skipped. A pipe can be read only once.
        entries = sorted(map(str, path.glob("*")))
        files += filter(Path.is_file, {file.parent.parent / "users.json" for file in files})
        return [source, entries, _digests(files)] if all(map(Path.is_file, files)) else None
    # The public corpora's checksums are in the code. The licensed ones are the user's files.
    root = os.environ.get("STYLEJAX_DATA") if source in licensed.AUTHORS else None
    return [source, _digests(sorted(Path(root, source).rglob("*")) if root else [])]


def check_options(data: DataConfig, sources: dict[str, str]) -> None:
    """Refuse a key about reading files that none of the located sources would heed."""
    own = {stream: source for stream, source in sources.items() if not is_named(source)}
    given = {f"columns.{field}": name for field, name in vars(data.columns).items()}
    given |= {"header": data.header, "prose": data.prose}
    given["quoted_speech"] = data.quoted_speech is True or None
    for key, (kind, layouts) in _HEEDED_BY.items():
        if given[key] is not None and not any(
            _layout(file, Reading(stream, data)) in layouts
            for stream, source in own.items()
            if kind in (None, kind_of(stream))
            for file in list_files(Path(source))
        ):
            stream = f"data.{kind}" if kind else "a corpus"
            raise UserError(
                f"data.{key} applies only when {stream} is {' or '.join(layouts)} of your own."
            )
    for stream in ("dialogue", "style"):
        if data.speaker_of(stream) and stream not in sources:
            raise UserError(f"data.speaker.{stream} applies only with data.{stream}.")
    files = {stream: Path(source) for stream, source in own.items() if not source.startswith(TFDS)}
    if isinstance(data.encoding, str) and data.encoding != DataConfig.encoding and not files:
        raise UserError("data.encoding applies only to files of your own.")
    for key, by_name in {"encoding": data.encoding, "format": data.format}.items():
        for name, value in flatten(by_name).items() if isinstance(by_name, dict) else ():
            known = {"dialogue", "transfer", "test", "plain", *sources}
            known |= {file.name for path in files.values() for file in list_files(path)}
            if name not in (known := known | {"voices" if data.voices else "style"}):
                raise UserError(f"data.{key}: {name} is no stream or file. {suggest(name, known)}")
            if name in sources.keys() - files.keys():
                raise UserError(f"data.{key}.{name} applies only to files of your own.")
            if key == "format" and value not in READERS:
                raise UserError(f"data.format.{name} must be one of: {', '.join(READERS)}.")


def _layout(file: Path, reading: Reading) -> str:
    """Returns what a file may hold. One that is not yet read is judged by its name."""
    suffix, named = file.suffix.lower(), reading.setting(reading.data.format, file)
    if named == "table" or suffix in sheets.SUFFIXES:
        return _TABLE
    if named == "json" or suffix in STRUCTURED or str(file).startswith(TFDS):
        return _JSON
    # A pipe can be read only once.
    marked = file.is_file() and END_OF_UTTERANCE.encode() in read_bytes(file)
    return _TEXT if reading.kind == "style" or marked else _TABLE


def _catalogued(reading: Reading) -> str:
    return "test" if reading.stream == "test" else reading.kind


def _digests(files: list[Path]) -> list[tuple[str, str]]:
    """A file over the limit is never read, so its content does not matter."""
    readable = [file for file in files if file.is_file() and file.stat().st_size <= MOST_FILE_BYTES]
    return [(str(file), file_digest(file)) for file in readable]
