"""A human evaluation: from runs to sheets, and from filled-in sheets to a summary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylejax import storage
from stylejax.data.text.casing import capitalise, learn_capitals
from stylejax.data.text.normalise import normalise
from stylejax.errors import UserError
from stylejax.evaluation.metrics.scorer import references
from stylejax.evaluation.survey import sheets, summary
from stylejax.evaluation.survey.answers import read_answers, read_key
from stylejax.workflows.evaluate import Evaluator, Options, check_comparable

# Each paper's number of contexts and of raters.
_SIZES = {"pairwise": (200, 5), "ratings": (100, 3)}
_EXAMPLES = 10
_WORKBOOKS = ".xlsx", ".ods"
_REFERENCES = "the test set's replies"


def export(
    runs: Sequence[Path],
    design: str,
    contexts: int | None,
    raters: int | None,
    strength: float | None,
    out: Path,
    **evaluating: Any,
) -> None:
    """Writes the sheets. A run with no dial replies in the one voice that it has."""
    options = Options(**evaluating)
    runs = list(check_comparable(runs, options))
    if design == "pairwise" and len(runs) < 2:
        raise UserError("a pairwise survey needs two different runs or more.")
    storage.check_empty(out)
    random, replies = np.random.default_rng(options.seed), {}
    first = Evaluator(runs[0], options)
    drawn = random.permutation(len(first.cases))[: contexts or _SIZES[design][0]]
    cases = [first.cases[at] for at in drawn]
    for path in runs:
        each = first if path == runs[0] else Evaluator(path, options)
        own = None if each.method.dial.sweep == (0,) else strength
        replies[str(path)] = each.run.respond([case.context for case in cases], own, options.seed)
    style = int(strength != 0)
    if design == "ratings" and first.has_both_styles:
        replies[_REFERENCES] = [references(case, style)[0] for case in cases]
    voice = first.corpora.stylistic("train") if style else first.corpora.responses("train")
    shown = [text for some in replies.values() for text in some]
    capitals = first.corpora.capitals or learn_capitals([*voice, *shown], first.corpora.language)

    def disguise(text: str) -> str:
        """Neither its case nor its spacing may tell who wrote a reply."""
        return capitalise(normalise(text, lowercase=True), capitals)

    sheets.write_sheets(
        out,
        design,
        [" / ".join(map(normalise, case.context)) for case in cases],
        {system: list(map(disguise, some)) for system, some in replies.items()},
        [disguise(voice[at]) for at in random.permutation(len(voice))[:_EXAMPLES]],
        raters or _SIZES[design][1],
        random,
    )


def summarise(folder: Path, files: Sequence[Path], encoding: str) -> list[dict[str, Any]]:
    """Summarises `files`, or else the sheets in the folder that they were exported to."""
    key, found = read_key(folder), sorted((folder / sheets.SHEETS).glob("[!.~]*"))
    if not files and (books := [path for path in found if path.suffix.lower() in _WORKBOOKS]):
        raise UserError(f"{books[0]} is a workbook. Save it as CSV, and move it out of there.")
    files = files or [path for path in found if path.suffix.lower() in (".csv", ".tsv")]
    return summary.summarise(key, read_answers(key, files, encoding))
