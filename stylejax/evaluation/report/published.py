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
    rows: list[dict[str, Cell]] = [
        {"system": label}
        | {
            name: Number(float(text), len(text.partition(".")[2]))
            for name, text in zip(found["columns"], values, strict=True)
            if text != "null"
        }
        for label, values in found["rows"].items()
    ]
    return [(f"Published, not measured here: {found['source']}", rows)]


@functools.cache
def _figures() -> dict[str, Any]:
    """As text, so that each figure keeps the decimal places that it was printed with."""
    return YAML(typ="base").load(Path(__file__).with_suffix(".yaml"))
