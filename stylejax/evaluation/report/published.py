"""The papers' own figures, for the rows that stand apart from ours."""

from pathlib import Path

from ruamel.yaml import YAML

from stylejax.evaluation.report.tables import Cell, Number

# A section's heading, and its rows as cells by column.
Section = tuple[str, list[dict[str, Cell]]]


def published(protocol: str, table: str, test: str) -> list[Section]:
    """Returns one section, or none if no paper has that table under that protocol."""
    # They are read as text, so that each keeps the decimal places that it was printed with.
    tables = YAML(typ="base").load(Path(__file__).with_suffix(".yaml")).get(protocol, {})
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
