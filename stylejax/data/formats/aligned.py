"""Transfer pairs as two text files whose lines correspond."""

import re
from collections.abc import Callable
from pathlib import Path

from stylejax.data.formats.options import check_length, read_text
from stylejax.data.formats.readers import STRUCTURED
from stylejax.data.records import Transfer
from stylejax.data.text.normalise import is_blank
from stylejax.errors import UserError

_SIDE_WORDS = {
    **dict.fromkeys(("source", "src", "plain", "modern", "informal"), "source"),
    **dict.fromkeys(("target", "tgt", "styled", "original", "formal"), "target"),
}


def aligned_files(folder: Path, files: list[Path]) -> dict[Path, Path]:
    """Maps each file of sources to the file of targets whose name is otherwise the same."""
    pairs: dict[str, dict[str, list[Path]]] = {}
    for file in files:
        name = str(file.relative_to(folder)).lower()
        sides = {_SIDE_WORDS[word] for word in re.findall("[a-z]+", name) if word in _SIDE_WORDS}
        if len(sides) == 1 and file.suffix.lower() not in STRUCTURED:
            rest = re.sub("[a-z]+", lambda word: "" if word[0] in _SIDE_WORDS else word[0], name)
            pairs.setdefault(rest, {"source": [], "target": []})[sides.pop()].append(file)
    for pair in pairs.values():
        if any(len(side) != 1 for side in pair.values()):
            found = ", ".join(file.name for side in pair.values() for file in side)
            raise UserError(
                f"data.transfer: {folder} has {found}, which is not one file of sources and one of "
                "targets. Name them alike, as train.source and train.target."
            )
    return {pair["source"][0]: pair["target"][0] for pair in pairs.values()}


def read_aligned(
    sources: Path, targets: Path, read: Callable[[Path], str] = read_text
) -> list[Transfer]:
    """Pairs two files' lines. One that is empty in both is passed over, but not in just one."""
    plain, styled = (read(path).rstrip().split("\n") for path in (sources, targets))
    if len(plain) != len(styled):
        raise UserError(
            f"{sources} has {len(plain)} lines and {targets} has {len(styled)}. Each line of one "
            "must be the rewrite of that line of the other, so find the one that is missing."
        )
    pairs = [Transfer(*map(str.strip, texts)) for texts in zip(plain, styled, strict=True)]
    for line, pair in enumerate(pairs, 1):
        for path, text in zip((sources, targets), pair, strict=True):
            if is_blank(check_length(f"{path}, line {line}", text)) and not is_blank("".join(pair)):
                raise UserError(
                    f"{path}, line {line} is empty, and its partner in the other file is not. "
                    "Fill it, or drop the line from both."
                )
    return [pair for pair in pairs if not is_blank(pair.source)]
