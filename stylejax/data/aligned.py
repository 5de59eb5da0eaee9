"""Transfer pairs as two text files whose lines correspond."""

from pathlib import Path

from stylejax.data.records import Transfer
from stylejax.data.tables import read_text
from stylejax.errors import UserError


def read_aligned(sources: Path, targets: Path, encoding: str) -> list[Transfer]:
    """A line that is empty in both files is passed over. Empty in just one, it is an error."""
    plain, styled = (read_text(path, encoding).rstrip().split("\n") for path in (sources, targets))
    if len(plain) != len(styled):
        raise UserError(
            f"{sources} has {len(plain)} lines and {targets} has {len(styled)}. Each line of one "
            "must be the rewrite of that line of the other, so find the one that is missing."
        )
    pairs = [Transfer(a.strip(), b.strip()) for a, b in zip(plain, styled, strict=True)]
    for line, pair in enumerate(pairs, 1):
        if any(pair) and not all(pair):
            raise UserError(
                f"{targets if pair.source else sources}, line {line} is empty, and its partner in "
                "the other file is not. Fill it, or drop the line from both."
            )
    return [pair for pair in pairs if any(pair)]
