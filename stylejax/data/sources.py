"""What the `data.*` keys name, loaded and normalised alike."""

import dataclasses
import functools
import hashlib
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from stylejax.config.schema import DataConfig
from stylejax.data.casing import learn_capitals
from stylejax.data.corpora import catalogue
from stylejax.data.files import read_splits
from stylejax.data.records import SPLITS, Case, Splits, cases, map_text
from stylejax.data.text import normalise
from stylejax.errors import UserError, suggest

TRAINING_STREAMS = ("dialogue", "style", "transfer")
STREAMS = (*TRAINING_STREAMS, "test")

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Corpora:
    """Normalised records by stream and split, and the capitals that lower-casing took out."""

    streams: dict[str, Splits]
    capitals: dict[str, str] | None = None

    def __getitem__(self, stream: str) -> Splits:
        return self.streams[stream]

    def responses(self, split: str) -> list[str]:
        return [record.response for record in self["dialogue"][split]]

    def stylistic(self, split: str) -> list[str]:
        return [record.text for record in self["style"][split]]

    def checksums(self) -> dict[str, str]:
        return {
            stream: hashlib.sha256(json.dumps(splits).encode()).hexdigest()
            for stream, splits in self.streams.items()
        }


def resolve(data: DataConfig) -> DataConfig:
    """The same config with absolute paths, once each source is known to exist."""
    sources = {stream: getattr(data, stream) for stream in STREAMS}
    located: Any = {stream: _locate(stream, source) for stream, source in sources.items() if source}
    return dataclasses.replace(data, **located)


def load_corpora(data: DataConfig, streams: Iterable[str]) -> Corpora:
    # A turn stands in many contexts, so most calls repeat an earlier one.
    tidy = functools.cache(normalise)
    loaded = {
        stream: map_text(tidy, _load(stream, getattr(data, stream), data.encoding))
        for stream in streams
    }
    texts = {stream: _training_texts(splits) for stream, splits in loaded.items()}
    if data.lowercase:
        lower = functools.cache(str.lower)
        capitals = learn_capitals(text for some in texts.values() for text in some)
        return Corpora({name: map_text(lower, splits) for name, splits in loaded.items()}, capitals)
    caseless = [stream for stream, some in texts.items() if "".join(some).islower()]
    if 0 < len(caseless) < sum(map(bool, texts.values())):
        log.warning(
            "data.%s has no capitals, so case will pass for style. Set data.lowercase=true.",
            caseless[0],
        )
    return Corpora(loaded)


def load_cases(data: DataConfig, corpora: Corpora, split: str) -> tuple[str, list[Case]]:
    """The name and cases of the test set, or else of the dialogue corpus's own split.

    A test set's references stay exactly as they are in its file.
    """
    source = data.test or catalogue.TEST_SETS.get(str(data.dialogue))
    if split == "test" and source:
        return source, _load("test", source, data.encoding)["test"]
    if not corpora["dialogue"][split]:
        raise UserError(f"{data.dialogue} is too small to have a {split} split.")
    return f"{data.dialogue}[{split}]", cases(corpora["dialogue"][split])


def _locate(stream: str, source: str) -> str:
    names = [name for name, streams in catalogue.STREAMS.items() if stream in streams]
    if source in names:
        return source
    path = Path(source).expanduser()
    if not path.exists():
        hint = "" if path.suffix else f" Nor is it a {stream} corpus. {suggest(source, names)}"
        raise UserError(f"data.{stream}: there is no file or folder {source}.{hint}")
    return str(path.resolve())


def _load(stream: str, source: str, encoding: str) -> Splits:
    source = _locate(stream, source)
    if source in catalogue.STREAMS:
        splits = catalogue.load(source, stream)
    else:
        splits = read_splits(stream, Path(source), encoding)
    if not any(splits.values()):
        raise UserError(f"data.{stream}: {source} is empty.")
    return {split: splits.get(split, []) for split in SPLITS}


def _training_texts(splits: Splits) -> list[str]:
    """Each training record's last field: its response, sentence or target."""
    return [record[-1] for record in splits["train"]]
