"""The papers' own figures, for the rows that stand apart from ours."""

import functools
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from stylejax.evaluation.report.tables import Cell, Number

# A section's heading, and its rows as cells by column.
Section = tuple[str, list[dict[str, Cell]]]


def published(protocol: str, table: str, test: str) -> list[Section]:
    """One section, or none if no paper has that table under that protocol."""
    tables = _figures().get(protocol, {})
    if not (found := tables.get(f"{table}.{test}") or tables.get(table)):
        return []
    columns = list(zip(*found["rows"].values(), strict=True))
    places = [max(len(str(value).partition(".")[2]) for value in column) for column in columns]
    rows: list[dict[str, Cell]] = [
        {"system": label}
        | {
            name: Number(value, digits)
            for name, value, digits in zip(found["columns"], values, places, strict=True)
            if value is not None
        }
        for label, values in found["rows"].items()
    ]
    return [(f"Published, not measured here: {found['source']}", rows)]


@functools.cache
def _figures() -> dict[str, Any]:
    return YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
