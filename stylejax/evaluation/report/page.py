"""Writing a report: one self-contained page, with each table and plot in files beside it."""

import base64
import json
from html import escape
from pathlib import Path

from stylejax import storage
from stylejax.evaluation.report import tables as formats
from stylejax.evaluation.report.comparisons import tables
from stylejax.evaluation.report.figures import Plot, plots
from stylejax.evaluation.report.systems import Comparison
from stylejax.evaluation.report.tables import Table
from stylejax.evaluation.spreadsheet import write_csv

PAGE = "index.html"

# Lists a report's files, so that the next one replaces just those.
_CONTENTS = "report.json"


def check_folder(folder: Path) -> None:
    """Refuse all but an empty folder and an earlier report."""
    if not _earlier_files(folder):
        storage.check_empty(folder)


def write_report(comparison: Comparison, folder: Path) -> list[str]:
    """Returns the names of the files."""
    made, drawn = list(tables(comparison)), list(plots(comparison))
    names = [f"{table.name}.{suffix}" for table in made for suffix in ("md", "csv", "tex")]
    names = [PAGE, *names, *(f"{plot.name}.png" for plot in drawn)]
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _earlier_files(folder)
    for path in folder.iterdir():
        if path.name in earlier:
            path.unlink()
    storage.write_json(folder / _CONTENTS, {"files": names}, indent=2)
    for table in made:
        (folder / f"{table.name}.md").write_text(formats.to_markdown(table), encoding="utf-8")
        (folder / f"{table.name}.tex").write_text(formats.to_latex(table), encoding="utf-8")
        write_csv(folder / f"{table.name}.csv", formats.to_cells(table))
    for plot in drawn:
        (folder / f"{plot.name}.png").write_bytes(plot.png)
    results = len(comparison.evaluations)
    parts: list[Table | Plot] = [*made[:results], drawn[0], *made[results:-1], *drawn[1:], made[-1]]
    (folder / PAGE).write_text(_page(comparison, parts), encoding="utf-8")
    return names


def _earlier_files(folder: Path) -> list[str]:
    if not (folder / _CONTENTS).is_file():
        return []
    with storage.parsing(folder / _CONTENTS, "Choose another --out.") as content:
        return json.loads(content)["files"]


def _page(comparison: Comparison, parts: list[Table | Plot]) -> str:
    links = [f'<a href="#part-{at}">{escape(it.title)}</a>' for at, it in enumerate(parts)]
    sections = [
        f'<h2 id="part-{at}">{escape(it.title)}</h2>\n<p>{escape(it.note)}</p>\n{_content(it)}'
        for at, it in enumerate(parts)
    ]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(comparison.title)}</title>",
            f"<style>\n{Path(__file__).with_suffix('.css').read_text('utf-8')}</style>",
            f"<h1>{escape(comparison.title)}</h1>",
            *(f"<p>{escape(text)}</p>" for text in _setting(comparison)),
            f"<nav>{' '.join(links)}</nav>",
            *sections,
            "</html>\n",
        ]
    )


def _setting(comparison: Comparison) -> list[str]:
    settings = comparison.settings
    judges = [
        f"{judge['signature']}, with a held-out accuracy of {judge['accuracy']:.3f}"
        for judge in settings["judges"].values()
    ]
    sample = " The bundled sample is small and model-written." * (settings["test"] == "sample")
    signatures = [
        next(iter(it.scores.values()))["signature"] for it in comparison.evaluations.values()
    ]
    return [
        f"On {settings['n']:,} contexts of {settings['test']}.{sample} Judged by "
        f"{'; and by '.join(judges)}. Figures from different data or judges do not compare.",
        *(f"Signature: {signature}" for signature in signatures),
    ]


def _content(part: Table | Plot) -> str:
    if isinstance(part, Table):
        return f"<div>{formats.to_html(part)}</div>"
    source = f"data:image/png;base64,{base64.b64encode(part.png).decode()}"
    return f'<img alt="{escape(part.title)}" src="{source}">'
