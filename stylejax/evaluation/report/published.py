"""The papers' own figures, for the rows that stand apart from ours."""

from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml import YAML

from stylejax.evaluation.report.tables import Cell, Number

# A row's cells by column, and a section's heading with its rows.
Row = dict[str, Cell]
Section = tuple[str, list[Row]]


def published(table: str, settings: Mapping[str, str]) -> list[Section]:
    """Returns one section, or none if no paper has that table under the settings' protocol."""
    # They are read as text, so that each keeps the decimal places that it was printed with.
    papers = YAML(typ="base").load(Path(__file__).with_suffix(".yaml"))
    tables = papers.get(settings["protocol"], {})
    if not (found := tables.get(f"{table}.{settings['test']}") or tables.get(table)):
        return []
    rows: list[Row] = [{"system": label} for label in found["rows"]]
    for row, values in zip(rows, found["rows"].values(), strict=True):
        for name, text in zip(found["columns"], values, strict=True):
            if text != "null":
                row[name] = Number(float(text), len(text.partition(".")[2]))
    return [(f"Published, not measured here: {found['source']}", rows)]
