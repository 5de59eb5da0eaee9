"""Writing a report: one self-contained page, with each table and plot in files beside it."""

import base64
import json
from pathlib import Path

import jinja2

from stylejax import storage
from stylejax.evaluation.report import tables as formats
from stylejax.evaluation.report.comparisons import tables
from stylejax.evaluation.report.figures import plots
from stylejax.evaluation.report.systems import Comparison
from stylejax.evaluation.spreadsheet import write_csv

PAGE = "index.html"

# Lists a report's files, so that the next one replaces just those.
_CONTENTS = "report.json"

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
)
TEMPLATES.globals.update(as_text=formats.as_text, b64encode=base64.b64encode)


def check_folder(folder: Path) -> None:
    """Refuse all but an empty folder and an earlier report."""
    if not _earlier_files(folder):
        storage.check_empty(folder)


def write_report(comparison: Comparison, folder: Path) -> list[str]:
    """Replaces any earlier report in the folder, and returns the names of the files."""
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
    parts = [*made[:results], drawn[0], *made[results:-1], *drawn[1:], made[-1]]
    signatures = [saved.signatures[0] for saved in comparison.evaluations.values()]
    page = TEMPLATES.get_template("page.html").render(
        title=comparison.title, settings=comparison.settings, signatures=signatures, parts=parts
    )
    (folder / PAGE).write_text(page, encoding="utf-8")
    return names


def _earlier_files(folder: Path) -> list[str]:
    if not (folder / _CONTENTS).is_file():
        return []
    with storage.parsing(folder / _CONTENTS, "Choose another --out.") as content:
        return json.loads(content)["files"]
