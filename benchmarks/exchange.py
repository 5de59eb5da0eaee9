"""What passes between the two sides. It is plain data, so neither loads the other's framework."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Our resolved config by section, and under "tokens" and "architecture" what was fitted for it.
Spec = dict[str, Any]

# Unpadded token ids. A row that ended has its end token.
Tokens = list[list[int]]

# A training step's text, by field: "context", "response", "stylistic" and so on.
Rows = dict[str, Tokens]


class Recipe(NamedTuple):
    preset: str
    overrides: tuple[str, ...]

    def plus(self, *overrides: str) -> "Recipe":
        return Recipe(self.preset, (*self.overrides, *overrides))


class Timed(NamedTuple):
    seconds: float
    result: Any = None
    compiled: bool = False


def read_weights(path: Path) -> dict[str, Any]:
    """Our parameter tree, from an archive whose names are its paths."""
    tree: dict[str, Any] = {}
    with np.load(path) as archive:
        for name, value in archive.items():
            *parents, leaf = name.split("/")
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[leaf] = value
    return tree
