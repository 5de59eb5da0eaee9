import csv
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np

from stylejax.evaluation.report import comparisons, tables
from stylejax.evaluation.report.page import TEMPLATES
from stylejax.evaluation.report.systems import System, Trial
from stylejax.evaluation.report.tables import Number, Table

REPLY = "=1 <b>& 5% | a_b \\x"
TABLE = Table(
    "replies",
    "Replies",
    "A note.",
    ["reply", "bleu"],
    [("<i>@", [[REPLY, Number(-1.234, 1, 0.25, (-2.0, 0.5))], ["two\nlines\x1b", None]])],
)


def test_html_keeps_a_reply_as_text():
    page = ElementTree.fromstring(TEMPLATES.get_template("table.html").render(table=TABLE))
    assert [cell.text for cell in page.iter("td")] == [REPLY, "-1.2 ± 0.2", "two lines", None]
    assert [cell.text for cell in page.iter("th")] == ["reply", "bleu", "<i>@"]


def test_markdown_keeps_a_reply_as_text():
    assert tables.to_markdown(TABLE).splitlines()[-3:] == [
        "| **&lt;i&gt;@** |  |",
        r"| =1 &lt;b&gt;&amp; 5% \| a\_b \\x | -1.2 ± 0.2 \[-2.0, 0.5\] |",
        "| two lines |  |",
    ]


def test_latex_keeps_a_reply_as_text():
    assert tables.to_latex(TABLE).splitlines()[-4] == (
        r"=1 \textless{}b\textgreater{}\& 5\% \textbar{} a\_b \textbackslash{}x & "
        r"-1.2 $\pm$ 0.2 {[}-2.0, 0.5{]} \\"
    )


def test_csv_runs_no_formula_and_keeps_numbers_as_numbers(tmp_path):
    (tmp_path / "table.csv").write_bytes(tables.to_csv(TABLE).encode())
    assert list(csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())) == [
        ["section", "reply", "bleu", "bleu sd", "bleu low", "bleu high"],
        ["<i>@", f"'{REPLY}", "-1.234", "0.25", "-2.0", "0.5"],
        ["<i>@", "two lines", "", "", "", ""],
    ]


def trial(scores, dialogue=9, transfer=9):
    """Its test set is endless, so only seeds vary."""
    saved = SimpleNamespace(scores={1: scores}, resampled=lambda _, key: np.full(1000, scores[key]))
    return Trial(1, {"dialogue": dialogue, "transfer": transfer}, 0, None, [], {}, {1: saved})


def test_a_papers_table_has_the_best_in_bold_and_marks_what_differs_from_the_first():
    def system(name, bleus, echo, cost):
        rest = {"echo_rate": echo, "cost": cost, "length": 5 + cost}
        return System(name, [trial({"bleu_2": bleu} | rest) for bleu in bleus])

    systems = [
        system("Base", [1.0, 1.1, 1.2], 0.1, 2),
        system("Noisy & best", [1.0, 4.0, 7.0], 0.1, 2),  # Welch's p is 0.24.
        system("Steady", [2.0, 2.1, 2.2], 0.2, 1),
    ]
    comparison = SimpleNamespace(
        columns=["bleu_2", "echo_rate", "-cost", "length"],
        settings={"n": 9},
        evaluations={1: SimpleNamespace(baselines={"echo": {"bleu_2": 9}})},
    )
    table = comparisons._for_a_paper(comparison, "paper", "Results", systems)
    assert tables.to_markdown(table).replace(" ± 0.000", "").splitlines()[4:] == [
        "| System | BLEU-2 ↑ | Echo rate ↓ | Cost ↓ | Length |",
        "| --- | ---: | ---: | ---: | ---: |",
        "| Base | 1.10 ± 0.10 | **0.100** | 2.000 | 7.0 ± 0.0 |",
        "| Noisy &amp; best | **4.00 ± 3.00** | **0.100** | 2.000 | 7.0 ± 0.0 |",
        "| Steady | 2.10 ± 0.10† | 0.200† | **1.000†** | 6.0 ± 0.0 |",
        "| **No model** |  |  |  |  |",
        "| echo | 9.00 |  |  |  |",
    ]
    latex = tables.to_latex(table)
    assert r"\textbf{1.000 $\pm$ 0.000\rlap{$^\dagger$}}" in latex
    assert latex.isascii()
    assert "<b>4.00 ± 3.00</b>" in TEMPLATES.get_template("table.html").render(table=table)


def test_each_curve_has_the_runs_that_had_less_of_its_stream_alone():
    whole, again, few_dialogues, few_pairs = (
        trial({}, *pairs) for pairs in ((9, 9), (9, 9), (2, 9), (9, 3))
    )
    system = System("MPDL", [few_pairs, whole, few_dialogues, again])
    assert system.seeds == [whole, again]
    assert list(system.curve("dialogue").items()) == [(2, [few_dialogues]), (9, [whole, again])]
    assert list(system.curve("transfer").items()) == [(3, [few_pairs]), (9, [whole, again])]
    assert System("S2S", [whole, few_dialogues]).curve("transfer") == {}
