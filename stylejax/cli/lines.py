"""Reading a file or a pipe by lines, without waiting for more than has arrived."""

import codecs
import logging
from collections.abc import Iterator
from typing import Any

from stylejax.errors import UserError

_BLOCK = 2**16

log = logging.getLogger(__name__)


def name_of(file: Any) -> str:
    return str(getattr(file, "name", "<stdin>"))


def arriving(file: Any, encoding: str, advice: str) -> Iterator[list[str]]:
    """Yields the whole lines of each read from a binary file. Only a line feed ends a line."""
    name = name_of(file)
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    block = file.read1(_BLOCK)
    if is_utf8 and block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding, is_utf8 = "utf-16", False
    decoder = codecs.getincrementaldecoder("utf-8-sig" if is_utf8 else encoding)()
    unfinished: list[str] = []
    ended = warned = False
    while not ended:
        ended = not block
        try:
            *lines, rest = decoder.decode(block, final=ended).split("\n")
        except UnicodeError:
            raise UserError(f"{name} is not {encoding.upper()} text. {advice}") from None
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
        unfinished.append(rest)
        if ended and any(unfinished):
            lines.append("".join(unfinished))
        lines = [line.rstrip("\r") for line in lines]
        if not warned and (warned := any("\r" in line for line in lines)):
            log.warning("%s has a carriage return inside a line. It is read as a space.", name)
        yield lines
        block = block and file.read1(_BLOCK)
