"""What the `data.*` keys name, loaded and normalised alike."""

import dataclasses
import functools
import hashlib
import json
import logging
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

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


def load_corpora(data: DataConfig, streams: Iterable[str], plain: str | None = None) -> Corpora:
    """`plain` names a further corpus of single sentences, for a judge."""
    # A turn stands in many contexts, so most calls repeat an earlier one.
    tidy = functools.cache(normalise)
    loaded = {
        stream: map_text(tidy, _load(stream, getattr(data, stream), data.encoding))
        for stream in streams
    }
    if plain:
        loaded["plain"] = map_text(tidy, _load("style", plain, data.encoding, "judge.plain"))
    if data.dialogue_fraction < 1 and "dialogue" in loaded:
        pairs = loaded["dialogue"]["train"]
        loaded["dialogue"]["train"] = _part(pairs, data.dialogue_fraction)
    texts = {stream: _training_texts(splits) for stream, splits in loaded.items()}
    if data.lowercase:
        lower = functools.cache(str.lower)
        capitals = learn_capitals(text for some in texts.values() for text in some)
        return Corpora({name: map_text(lower, splits) for name, splits in loaded.items()}, capitals)
    caseless = [stream for stream, some in texts.items() if "".join(some).islower()]
    if 0 < len(caseless) < sum(map(bool, texts.values())):
        log.warning(
            "the %s text has no capitals, so case will pass for style. Set data.lowercase=true.",
            caseless[0],
        )
    return Corpora(loaded)


def load_cases(data: DataConfig, corpora: Corpora, split: str) -> tuple[str, list[Case]]:
    """The name and cases of the test set, or else of the dialogue corpus's own split.

    A test set's references stay exactly as they are in its file.
    """
    name = name_cases(data, split)
    if split == "test" and _test_set(data):
        return name, _load("test", name, data.encoding)["test"]
    if not corpora["dialogue"][split]:
        raise UserError(f"{data.dialogue} is too small to have a {split} split.")
    return name, cases(corpora["dialogue"][split])


def name_cases(data: DataConfig, split: str) -> str:
    return (split == "test" and _test_set(data)) or f"{data.dialogue}[{split}]"


def load_test_set(source: str, encoding: str) -> list[Case]:
    return _load("test", source, encoding, "--test")["test"]


def _test_set(data: DataConfig) -> str | None:
    return data.test or catalogue.TEST_SETS.get(str(data.dialogue))


def _locate(stream: str, source: str, key: str | None = None) -> str:
    names = [name for name, streams in catalogue.STREAMS.items() if stream in streams]
    if source in names:
        return source
    path = Path(source).expanduser()
    if not path.exists():
        hint = "" if path.suffix else f" Nor is it a {stream} corpus. {suggest(source, names)}"
        raise UserError(f"{key or f'data.{stream}'}: there is no file or folder {source}.{hint}")
    return str(path.resolve())


def _load(stream: str, source: str, encoding: str, key: str | None = None) -> Splits:
    source = _locate(stream, source, key)
    if source in catalogue.STREAMS:
        splits = catalogue.load(source, stream)
    else:
        splits = read_splits(stream, Path(source), encoding)
    if not any(splits.values()):
        raise UserError(f"{key or f'data.{stream}'}: {source} is empty.")
    return {split: splits.get(split, []) for split in SPLITS}


def _part(records: list[Any], fraction: float) -> list[Any]:
    """The same records whatever the run's seed, and all of those in any smaller fraction."""
    order = np.random.RandomState(0).permutation(len(records))
    return [records[at] for at in sorted(order[: math.ceil(fraction * len(records))])]


def _training_texts(splits: Splits) -> list[str]:
    """Each training record's last field: its response, sentence or target."""
    return [record[-1] for record in splits["train"]]
