import csv
from xml.etree import ElementTree

from stylejax.evaluation.report import tables
from stylejax.evaluation.report.page import TEMPLATES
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
