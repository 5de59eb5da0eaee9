import csv
import zlib
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from outcomes import rows
from stylejax import UserError
from stylejax.evaluation.survey.sheets import fingerprint, write_sheets
from stylejax.evaluation.survey.summary import alpha
from stylejax.workflows.survey import summarise

REPLIES = {name: [f"{word} {at}" for at in range(10)] for name, word in (("x", "ex"), ("y", "why"))}


def survey(folder, design, answer, separator=","):
    """Three raters fill in their sheets with `answer(rater, context, row)`."""
    contexts = list(map(str, range(10)))
    write_sheets(folder, design, contexts, REPLIES, ["Arr."], 3, np.random.default_rng(0))
    sheets = []
    for rater, path in enumerate(sorted(folder.glob("sheets/*.csv"))):
        sheets.append(sheet := rows(path))
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, sheet[0], delimiter=separator)
            writer.writeheader()
            writer.writerows(row | answer(rater, int(row["context"]), row) for row in sheet)
    return sheets


def test_alpha_gives_the_values_of_krippendorffs_worked_example():
    # Krippendorff 2011, "Computing Krippendorff's Alpha-Reliability": 4 observers and 12 units.
    published = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3"
    units = [list(map(int, unit)) for unit in published.split()]
    assert (alpha(units, True), alpha(units, False)) == pytest.approx((0.743, 0.849), abs=5e-4)
    assert alpha([[1, 1], [1, 1]], True) is None


def test_preferences_are_unblinded_whichever_side_a_system_was_on(tmp_path):
    def answer(rater, context, row):
        ex, why = ("a", "B") if row["A"].startswith("ex") else (" b", "A")
        return {"style": ex if context < 6 or (context < 8 and rater) else why, "relevance": "Tie"}

    sheets = survey(tmp_path, "pairwise", answer)
    assert len({tuple(row["context"] for row in sheet) for sheet in sheets}) == 3
    assert min(Counter(row["A"][0] for sheet in sheets for row in sheet)[side] for side in "ew") > 9
    relevance, style = summarise(tmp_path, [], "utf-8")
    assert (relevance["tie"], relevance["p"], relevance["alpha"]) == (100, None, None)
    expected = {"win": 2200 / 30, "tie": 0, "lose": 800 / 30, "majority": 100, "four_fifths": 80}
    expected["p"] = stats.ttest_1samp([1] * 6 + [1 / 3] * 2 + [-1] * 2, 0).pvalue
    assert {key: style[key] for key in expected} == pytest.approx(expected)
    assert (style["system"], style["against"], style["answers"]) == ("x", "y", 30)


def test_ratings_are_averaged_by_context_and_may_have_decimal_commas(tmp_path):
    def answer(rater, context, row):
        return {"style": f"0,{context}" if row["reply"].startswith("ex") else f"{rater // 2:E}"}

    survey(tmp_path, "ratings", answer, separator=";")
    first, second = summarise(tmp_path, [], "utf-8")
    tenths = np.arange(10) / 10
    assert [first[key] for key in ("mean", "error", "alpha")] == pytest.approx(
        [0.45, stats.sem(tenths), 1]
    )
    assert (second["mean"], second["p"]) == pytest.approx(
        (1 / 3, stats.ttest_rel(tenths, [1 / 3] * 10).pvalue)
    )


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("Да, конечно.", "Нет."),
        ("好的。", "不行。"),
        ("कि", "का"),
        ("نعم", "لا"),
        ("OK, ναι", "OK, όχι"),
    ],
)
def test_a_row_is_checked_in_any_script(tmp_path, text, other):
    write_sheets(tmp_path, "ratings", ["?"], {"x": [text]}, [], 1, np.random.default_rng(0))
    sheet = tmp_path / "sheets/rater-1.csv"
    filled = sheet.read_text("utf-8").replace(",,,", ",1,1,1")
    sheet.write_text(filled, "utf-8")
    assert [row["mean"] for row in summarise(tmp_path, [], "utf-8")] == [1, 1, 1]
    sheet.write_text(filled.replace(text, other), "utf-8")
    with pytest.raises(UserError, match="line 2: this is not the text of r1q1"):
        summarise(tmp_path, [], "utf-8")


def test_a_row_survives_what_a_western_encoding_does_to_latin_text():
    text = "Erdős said “3.50” ☺"
    saved = text.encode("cp1252", "replace").decode("cp1252").replace("3.50", "3,5")
    assert fingerprint([saved]) == fingerprint([text]) == zlib.crc32(b"erdssaid")


def test_a_sheet_is_not_counted_twice(tmp_path):
    survey(tmp_path, "pairwise", lambda *_: {"style": "A"})
    with pytest.raises(UserError, match="line 2: r1q1 was already answered"):
        summarise(tmp_path, [tmp_path / "sheets/rater-1.csv"] * 2, "utf-8")


@pytest.mark.parametrize(
    ("design", "cells", "message"),
    [
        ("ratings", {}, "no sheet has any answers"),
        ("ratings", {"style": "4"}, "line 2: style must be a number from 0 to 1, not '4'"),
        ("pairwise", {"style": "C"}, "line 2: style must be A, B or tie, not 'C'"),
        ("acceptance", {"voice": "1"}, "line 2: voice must be yes or no, not '1'"),
        ("pairwise", {"style": "A", "A": "Other."}, "line 2: this is not the text of r1q1"),
        ("pairwise", {"style": "A", "item": "7"}, "'7' is not an item"),
    ],
)
def test_a_bad_answer_is_named(tmp_path, design, cells, message):
    survey(tmp_path, design, lambda *_: cells)
    with pytest.raises(UserError, match=message):
        summarise(tmp_path, [], "utf-8")


def test_acceptance_is_in_per_cent_and_both_needs_one_raters_two_yeses(tmp_path):
    def answer(rater, context, row):
        if row["reply"].startswith("why"):
            return {"answers": "yes" if rater else "no", "voice": ["Y", "n", ""][rater]}
        return {"answers": "Yes" if context < 8 else "no", "voice": "yes" if context > 4 else "NO"}

    survey(tmp_path, "acceptance", answer)
    found = {(it["system"], it["aspect"]): it for it in summarise(tmp_path, [], "utf-8")}
    assert list(found) == [(name, it) for name in "xy" for it in ("answers", "voice", "both")]
    assert [row["percent"] for row in found.values()] == pytest.approx([80, 50, 30, 200 / 3, 50, 0])
    assert found["x", "both"]["error"] == pytest.approx(stats.sem([100] * 3 + [0] * 7))
    assert found["y", "both"]["answers"] == 20
