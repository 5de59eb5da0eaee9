"""What every reader shares: the settings, the limits, and an account of what was left out."""

import codecs
import dataclasses
import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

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
    """How a stream's files were understood, and what was left out of them."""

    notes: list[str] = dataclasses.field(default_factory=list)
    skipped: list[Skipped] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    speakers: Counter[str] = dataclasses.field(default_factory=Counter)
    conversations: bool = False

    def note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)

    def warn(self, text: str) -> None:
        self.warnings += [text] * (
            len(self.warnings) < _MOST_WARNINGS and text not in self.warnings
        )

    def skip(self, place: object, reason: str, text: str = "") -> None:
        self.skipped.append(Skipped(str(place), reason, excerpt(text)))


@dataclasses.dataclass(frozen=True)
class Reading:
    """`stream` is a `data.*` key such as `style` or `voices.NAME`, or `plain` for a judge."""

    stream: str
    data: DataConfig = DataConfig()
    account: Account = dataclasses.field(default_factory=Account)

    @property
    def kind(self) -> str:
        return kind_of(self.stream)

    @property
    def key(self) -> str:
        return "judge.plain" if self.stream == "plain" else f"data.{self.stream}"

    @property
    def speaker(self) -> str | None:
        return self.data.speaker_of(self.stream)

    def language(self, texts: Iterable[str]) -> str:
        """Returns `data.language`, or else the language that these texts are in."""
        return self.data.language or detect(texts)

    def text(self, path: Path) -> str:
        encoding = self.data.encoding
        if not isinstance(encoding, str):
            named, keys = flatten(encoding), (path.name, self.stream, self.stream.split(".")[0])
            encoding = next((named[key] for key in keys if key in named), "utf-8")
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


def read_text(path: Path, encoding: str, key: str = "data.encoding") -> str:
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
