"""What every reader shares: the settings, the limits, and an account of what was left out."""

import codecs
import dataclasses
import functools
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from stylejax.config.files import flatten
from stylejax.config.schema import VOICES, DataConfig
from stylejax.data.text.language import detect
from stylejax.errors import UserError

MOST_FILE_BYTES = 2**30
MOST_CHARACTERS = 100_000

_MOST_WARNINGS = 5


class Skipped(NamedTuple):
    place: str
    reason: str
    text: str


@dataclasses.dataclass
class Account:
    """How a stream's files were understood, and all that was left out of them.

    `formats` names the readers that were used. `chosen_ids` counts the messages of each account
    that goes by the chosen speaker's name. Of a messenger's export, either a speaker is chosen and
    there are `others_in_context`, or everyone is chosen, or the stream `needs_speaker`.
    """

    formats: list[str] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)
    skipped: list[Skipped] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    speakers: Counter[str] = dataclasses.field(default_factory=Counter)
    chosen_ids: Counter[str] = dataclasses.field(default_factory=Counter)
    conversations: bool = False
    others_in_context: bool = False
    needs_speaker: bool = False

    def note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)

    def warn(self, text: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS and text not in self.warnings:
            self.warnings.append(text)

    def skip(self, place: object, reason: str, text: str = "") -> None:
        self.skipped.append(Skipped(str(place), reason, " ".join(text.split())))


@dataclasses.dataclass(frozen=True)
class Reading:
    """The settings with which one stream is read, and the account of what was found.

    `stream` is a `data.*` key such as `style` or `voices.NAME`, or `plain` for a judge. `path` is
    the file that is being read. Text that is only `scored` keeps its links and private details.
    """

    stream: str
    data: DataConfig = DataConfig()
    account: Account = dataclasses.field(default_factory=Account)
    path: Path | None = None
    scored: bool = False
    language: str = "en"

    @property
    def kind(self) -> str:
        return kind_of(self.stream)

    @property
    def key(self) -> str:
        return "judge.plain" if self.stream == "plain" else f"data.{self.stream}"

    @property
    def keeps_private(self) -> bool:
        return self.data.keep_private or self.scored or self.stream == "test"

    @functools.cached_property
    def speakers(self) -> list[str]:
        """The stream's own speaker, or else those that other streams chose for the same file."""
        data = self.data
        if own := data.speaker_of(self.stream):
            return [own]
        # One voice does not take another's speaker, or the two would be the same voice.
        return [
            speaker
            for stream, source in data.sources.items()
            if self.path and self.stream != "plain" and (speaker := data.speaker_of(stream))
            if "dialogue" in (stream, self.kind)
            if self.path.is_relative_to(Path(source).expanduser().resolve())
        ]

    @property
    def chosen(self) -> list[str]:
        """The speakers whose words are kept. If there are none, everyone's are."""
        return [] if "all" in map(str.lower, self.speakers) else self.speakers

    def in_language_of(self, texts: Iterable[str]) -> Self:
        return dataclasses.replace(self, language=self.data.language or detect(texts))

    def setting(self, by_name: Mapping[str, Any], path: Path) -> str | None:
        """Returns the value that a key such as `data.format` has for the file or for its stream."""
        named, keys = flatten(dict(by_name)), (path.name, self.stream, self.stream.split(".")[0])
        return next((named[key] for key in keys if key in named), None)

    def text(self, path: Path) -> str:
        given = self.data.encoding
        encoding = given if isinstance(given, str) else self.setting(given, path) or "utf-8"
        return read_text(path, encoding, f"data.encoding.{self.stream}")


def kind_of(stream: str) -> str:
    """The stream whose files look like this one's."""
    if stream == "plain" or stream.startswith(VOICES):
        return "style"
    return "dialogue" if stream == "test" else stream


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MOST_FILE_BYTES:
        raise UserError(f"{path} is over the limit of 1 GiB a file. Use a part of it.")
    return path.read_bytes()


def read_text(path: Path, encoding: str = "utf-8", key: str = "data.encoding") -> str:
    content = read_bytes(path)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and content[2:4] != b"\0\0":
        encoding = "utf-16"
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"{encoding} is not a known encoding.") from None
    except UnicodeError:
        raise _not_text(path, encoding, key) from None
    # UTF-16 without a byte-order mark is valid UTF-8, with every other character a NUL.
    if "\0" in text:
        raise _not_text(path, encoding, key, ": it has a NUL character")
    return text


def _not_text(path: Path, encoding: str, key: str, cause: str = "") -> UserError:
    failed = codecs.lookup(encoding).name
    others = " or ".join(f"{key}={it}" for it in ("utf-8", "cp1252", "utf-16") if it != failed)
    return UserError(
        f"{path} is not {encoding.upper()} text{cause}. Save it as such, or name its encoding, as "
        f"in {others} (in score and survey, use --encoding)."
    )


def check_length(place: str, text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise too_long(place)
    return text


def too_long(place: str) -> UserError:
    return UserError(
        f"{place} has a text over the limit of {MOST_CHARACTERS:,} characters. Shorten or drop it."
    )


def excerpt(text: str, most: int = 70) -> str:
    start = " ".join(text[: 4 * most].split())
    return start if len(start) <= most else f"{start[: most - 3]}..."
