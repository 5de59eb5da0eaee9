"""What the `data.*` keys name, loaded and normalised alike."""

import dataclasses
import functools
import logging
import math
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from stylejax.config.schema import VOICES, DataConfig
from stylejax.data import locate, serialise
from stylejax.data.cache import cached_json
from stylejax.data.corpora import catalogue
from stylejax.data.formats.options import Account, Reading, Skipped, kind_of
from stylejax.data.overlap import LeftOut, find_overlap
from stylejax.data.records import Case, Splits, cases, map_text, texts
from stylejax.data.splits import fill_splits
from stylejax.data.text.casing import learn_capitals
from stylejax.data.text.language import detect
from stylejax.data.text.normalise import normalise
from stylejax.errors import UserError

TRAINING_STREAMS = ("dialogue", "style", "transfer")
STREAMS = (*TRAINING_STREAMS, "test")

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Corpora:
    """Normalised records by stream and split, and the capitals that lower-casing took out.

    `left_out` is the training records that went for being held out too. `as_written` is the
    dialogue's held-out splits as replies are scored against them.
    """

    streams: dict[str, Splits]
    capitals: dict[str, str] | None = None
    accounts: dict[str, Account] = dataclasses.field(default_factory=dict)
    left_out: LeftOut = dataclasses.field(default_factory=dict)
    as_written: Splits = dataclasses.field(default_factory=dict)
    language: str = "en"
    _checksums: dict[str, str] = dataclasses.field(default_factory=dict, init=False, compare=False)

    def __getitem__(self, stream: str) -> Splits:
        return self.streams[stream]

    @property
    def voices(self) -> dict[str, Splits]:
        """By name, in the config's order. `data.style` is one voice, named style."""
        return {
            stream.removeprefix(VOICES): splits
            for stream, splits in self.streams.items()
            if stream == "style" or stream.startswith(VOICES)
        }

    def only(self, voices: Collection[str]) -> "Corpora":
        """Without the other voices."""
        others = {VOICES + name for name in self.voices if name not in voices}
        kept = {stream: it for stream, it in self.streams.items() if stream not in others}
        return dataclasses.replace(self, streams=kept)

    def responses(self, split: str) -> list[str]:
        return [record.response for record in self["dialogue"][split]]

    def stylistic(self, split: str) -> list[str]:
        """The sentences of all voices."""
        return [record.text for splits in self.voices.values() for record in splits[split]]

    def checksums(self) -> dict[str, str]:
        for stream in self.streams.keys() - self._checksums.keys():
            self._checksums[stream] = serialise.checksum(self[stream])
        return {stream: self._checksums[stream] for stream in self.streams}


def resolve(data: DataConfig, plain: str | None = None) -> DataConfig:
    """The same config with absolute paths, once each source is known to exist."""
    located = _locate(data, data.sources, plain)
    locate.check_options(data, located)
    return data.with_sources(located)


def load_corpora(
    data: DataConfig,
    streams: Iterable[str],
    plain: str | None = None,
    left_out: LeftOut | None = None,
) -> Corpora:
    """`plain` names a further corpus of single sentences, for a judge.

    A run gives the `left_out` that it began with, so that another test set changes no batch.
    """
    sources = _locate(data, streams, plain)
    contents = {stream: locate.fingerprint(source) for stream, source in sources.items()}
    settings = dataclasses.asdict(data) | {"test": None}
    prepare = functools.partial(_prepare, data, sources)
    known = all(contents.values())
    saved = cached_json("corpora", [contents, settings], prepare) if known else prepare()
    accounts = {stream: _account(**fields) for stream, fields in saved["accounts"].items()}
    loaded = {stream: serialise.unpack(packed) for stream, packed in saved["streams"].items()}
    if left_out is None:
        left_out = {} if data.keep_overlap else _overlap(data, loaded, saved["checksums"])
    for stream, account in accounts.items():
        _warn(stream, account)
        loaded[stream]["train"] = _without(loaded[stream], left_out.get(stream, ()), account)
    as_written = serialise.unpack(saved["as_written"])
    corpora = Corpora(loaded, saved["capitals"], accounts, left_out, as_written, saved["language"])
    corpora._checksums.update(
        {k: it for k, it in saved["checksums"].items() if not left_out.get(k)}
    )
    if caseless := saved["caseless"]:
        log.warning(
            "the %s text has no capitals, so case will pass for style. Set data.lowercase=true.",
            caseless[0],
        )
    return corpora


def load_cases(data: DataConfig, corpora: Corpora, split: str) -> tuple[str, list[Case]]:
    """The name and cases of the test set, or else of the dialogue corpus's own split.

    A user's references stay exactly as they are in their file.
    """
    name = name_cases(data, split)
    if split == "test" and _test_set(data):
        found = _read_cases(name, data)
        if not data.test and data.style != name:
            # A dialogue corpus's own test set has replies in that corpus's style alone.
            found = [case._replace(styled_references=()) for case in found]
        return name, found
    if not corpora["dialogue"][split]:
        raise UserError(f"{data.dialogue} is too small to have a {split} split.")
    return name, cases(corpora.as_written[split])


def name_cases(data: DataConfig, split: str) -> str:
    return (split == "test" and _test_set(data)) or f"{data.dialogue}[{split}]"


def load_test_set(source: str, encoding: str) -> list[Case]:
    return _read_cases(source, DataConfig(encoding=encoding), "--test")


def _test_set(data: DataConfig) -> str | None:
    return data.test or catalogue.TEST_SETS.get(str(data.dialogue))


def _read_cases(source: str, data: DataConfig, key: str | None = None) -> list[Case]:
    reading = Reading("test", data)
    found = locate.read(source, reading, key)["test"]
    _warn("test", reading.account)
    if skipped := reading.account.skipped:
        more = f" and {len(skipped) - 1:,} more" * (len(skipped) > 1)
        log.warning("left out of the test text: %s (%s)%s.", *skipped[0][:2], more)
    return found


def _overlap(data: DataConfig, streams: dict[str, Splits], checksums: dict[str, str]) -> LeftOut:
    # The sample holds out contexts alone: its styled replies are the same in every split.
    exempt = [
        "test",
        *(name for name, it in data.sources.items() if it == "sample" and name != "dialogue"),
    ]
    test = _test_set(data)

    def find() -> LeftOut:
        found = locate.read(test, Reading("test", data))["test"] if test else []
        return find_overlap({name: it for name, it in streams.items() if name not in exempt}, found)

    content = locate.fingerprint(locate.locate(test, Reading("test"))) if test else "none"
    inputs = [checksums, content, dataclasses.asdict(data)]
    return cached_json("overlap", inputs, find) if content else find()


def _without(splits: Splits, places: Iterable[int], account: Account) -> list[Any]:
    gone, kept = set(places), []
    for at, record in enumerate(splits["train"]):
        if at in gone:
            account.skip(f"training record {at + 1}", "also held out", " -> ".join(texts(record)))
        else:
            kept.append(record)
    return kept


def _locate(data: DataConfig, streams: Iterable[str], plain: str | None) -> dict[str, str]:
    given = {stream: data.sources[stream] for stream in streams}
    given |= {"plain": plain} if plain else {}
    return {stream: locate.locate(source, Reading(stream)) for stream, source in given.items()}


def _prepare(data: DataConfig, sources: dict[str, str]) -> dict[str, Any]:
    readings = {stream: Reading(stream, data) for stream in sources}
    # Reading is quick beside the rest, so a mistake in any file is found first.
    loaded = {stream: locate.read(source, readings[stream]) for stream, source in sources.items()}
    # A turn stands in many contexts, so most calls repeat an earlier one.
    tidy = functools.cache(normalise)
    as_written: Splits = {}
    training = [stream for stream in loaded if stream != "test"]
    for stream in training:
        filled = fill_splits(loaded[stream], tidy, readings[stream].account.conversations)
        loaded[stream] = map_text(tidy, filled)
        if stream == "dialogue":
            # A named corpus's spacing is its tokeniser's, and no reply should be held to that.
            written = loaded[stream] if locate.is_named(sources[stream]) else filled
            as_written = {split: written[split] for split in ("validation", "test")}
    tidy.cache_clear()
    if data.dialogue_fraction < 1 and "dialogue" in loaded:
        pairs = loaded["dialogue"]["train"]
        loaded["dialogue"]["train"] = _part(pairs, data.dialogue_fraction)
    ends = {stream: _training_texts(splits) for stream, splits in loaded.items()}
    language = data.language or _language(sources, ends)
    capitals, caseless = None, [stream for stream, some in ends.items() if "".join(some).islower()]
    if data.lowercase or len(caseless) == sum(map(bool, ends.values())):
        caseless = []
    if data.lowercase:
        capitals = learn_capitals((text for some in ends.values() for text in some), language)
        for stream in training:
            loaded[stream] = map_text(functools.cache(str.lower), loaded[stream])
    return {
        "streams": {stream: serialise.pack(splits) for stream, splits in loaded.items()},
        "as_written": serialise.pack(as_written),
        "checksums": {stream: serialise.checksum(splits) for stream, splits in loaded.items()},
        "accounts": {stream: vars(reading.account) for stream, reading in readings.items()},
        "capitals": capitals,
        "caseless": caseless,
        "language": language,
    }


def _language(sources: dict[str, str], texts: dict[str, list[str]]) -> str:
    """Returns the language of the style, which replies are in, or else of the other streams."""
    streams = [stream for stream in texts if kind_of(stream) == "style"] or list(texts)
    if all(locate.is_named(sources[stream]) for stream in streams):
        return "en"
    return detect(text for stream in streams for text in texts[stream])


def _warn(stream: str, account: Account) -> None:
    for warning in account.warnings:
        log.warning("data.%s: %s", stream, warning)


def _account(skipped: list[list[str]], speakers: dict[str, int], **fields: Any) -> Account:
    return Account(skipped=list(map(Skipped._make, skipped)), speakers=Counter(speakers), **fields)


def _part(records: list[Any], fraction: float) -> list[Any]:
    """The same records whatever the run's seed, and all of those in any smaller fraction."""
    order = np.random.RandomState(0).permutation(len(records))
    return [records[at] for at in sorted(order[: math.ceil(fraction * len(records))])]


def _training_texts(splits: Splits) -> list[str]:
    """Each training record's last field: its response, sentence or target."""
    return [record[-1] for record in splits["train"]]
