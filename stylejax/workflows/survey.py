"""A human evaluation: from replies to sheets, and from filled-in sheets to a summary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylejax import storage
from stylejax.data import loader
from stylejax.data.text.casing import capitalise, learn_capitals
from stylejax.data.text.normalise import normalise
from stylejax.errors import UserError
from stylejax.evaluation.metrics.scorer import references
from stylejax.evaluation.survey import sheets, summary
from stylejax.evaluation.survey.answers import read_answers, read_key
from stylejax.workflows.evaluate import Evaluator, Options, check_comparable
from stylejax.workflows.score import match, read_style

# These are the usual numbers of contexts and of raters. The first two are the papers'.
_SIZES = {"pairwise": (200, 5), "ratings": (100, 3), "acceptance": (100, 3)}
_EXAMPLES = 10
_WORKBOOKS = ".xlsx", ".ods"
_REFERENCES = "the test set's replies"


def export(
    systems: Sequence[Path],
    design: str,
    contexts: int | None,
    raters: int | None,
    strength: float | None,
    out: Path,
    test: str | None,
    style_corpus: str | None,
    encoding: str,
    **evaluating: Any,
) -> None:
    """Writes the sheets for runs and files of replies. A run with no dial has just one voice."""
    options = Options(**evaluating)
    options.overrides = [*options.overrides, *[f"data.test={test}"] * bool(test)]
    systems = list({path.resolve(): path for path in systems}.values())
    runs = list(check_comparable([path for path in systems if path.is_dir()], options))
    if design == "pairwise" and len(systems) < 2:
        raise UserError("a pairwise survey needs two different runs or files, or more.")
    storage.check_empty(out)
    corpora = read_style(style_corpus, encoding=encoding, quoted_speech="prefer")
    if runs:
        first = Evaluator(runs[0], options)
        test, every, corpora = first.test, first.cases, corpora or first.corpora
    elif test and corpora:
        every = loader.load_test_set(test, encoding)[: options.limit]
    else:
        raise UserError("with no run, give --test, and --style-corpus for examples of the style.")
    random, style = np.random.default_rng(options.seed), int(strength != 0)
    drawn = random.permutation(len(every))[: contexts or _SIZES[design][0]]
    cases, replies = [every[at] for at in drawn], {str(path): list[str]() for path in systems}
    # The files are read first, since a run may be slow.
    for path in (path for path in systems if path not in runs):
        replies[str(path)] = list(map(match(path, every, test, encoding).__getitem__, drawn))
    for path in runs:
        each = first if path == runs[0] else Evaluator(path, options)
        own = None if each.method.dial.sweep == (0,) else strength
        replies[str(path)] = each.run.respond([case.context for case in cases], own, options.seed)
    if design == "ratings" and all(case.styled_references for case in every):
        replies[_REFERENCES] = [references(case, style)[0] for case in cases]
    voice = corpora.stylistic("train") if style or style_corpus else corpora.responses("train")
    shown = [text for some in replies.values() for text in some]
    capitals = corpora.capitals or learn_capitals([*voice, *shown], corpora.language)

    def disguise(text: str) -> str:
        """Neither its case nor its spacing may tell who wrote a reply.

        Whether a reply is acceptable depends on its case too, so there it keeps that.
        """
        keeps_case = design == "acceptance"
        return normalise(text) if keeps_case else capitalise(normalise(text, True), capitals)

    asked = [" / ".join(map(normalise, case.context)) for case in cases]
    replies = {system: list(map(disguise, some)) for system, some in replies.items()}
    examples = [disguise(voice[at]) for at in random.permutation(len(voice))[:_EXAMPLES]]
    sheets.write_sheets(out, design, asked, replies, examples, raters or _SIZES[design][1], random)


def summarise(folder: Path, files: Sequence[Path], encoding: str) -> list[dict[str, Any]]:
    """Summarises `files`, or else the sheets in the folder that they were exported to."""
    key, found = read_key(folder), sorted((folder / sheets.SHEETS).glob("[!.~]*"))
    if not files and (books := [path for path in found if path.suffix.lower() in _WORKBOOKS]):
        raise UserError(f"{books[0]} is a workbook. Save it as CSV, and move it out of there.")
    files = files or [path for path in found if path.suffix.lower() in (".csv", ".tsv")]
    return summary.summarise(key, read_answers(key, files, encoding))
