"""Surveys of saved replies."""

import json
import shutil
from pathlib import Path

import pytest

import stylejax
from outcomes import rows

CONTEXTS = ["Tea?", "Where is Oslo?", "Any tips?"]
REPLIES = {
    "a.txt": ["Aye.", "In the EU? No.", "=None."],
    "b.jsonl": ["No.", "In Norway.", "Two:\n- sleep\n- eat"],
}
GIVEN = "--test", "test.txt", "--style-corpus", "sample"


@pytest.fixture
def export(cli):
    Path("test.txt").write_text("\n".join(CONTEXTS))
    Path("a.txt").write_text("\n".join(REPLIES["a.txt"]))
    pairs = [
        {"context": it, "response": text}
        for it, text in zip(CONTEXTS, REPLIES["b.jsonl"], strict=True)
    ]
    Path("b.jsonl").write_text("\n".join(map(json.dumps, reversed(pairs))))
    options = "--design", "acceptance", "--raters", "1", "--out", "out"
    return lambda *arguments: cli("survey", "export", *arguments, *options)


def shown():
    items = json.loads(Path("out/key.json").read_text())["items"]
    sheet = rows("out/sheets/rater-1.csv")
    return {(*items[row["item"]][2], row["context"]): row["reply"] for row in sheet}


def test_files_alone_are_matched_to_their_contexts_and_summarised(export, cli):
    assert export("a.txt", "b.jsonl", *GIVEN).exit_code == 0
    expected = ["Aye.", "In the EU? No.", "'=None.", "No.", "In Norway.", "Two: - sleep - eat"]
    places = [(name, context) for name in REPLIES for context in CONTEXTS]
    assert shown() == dict(zip(places, expected, strict=True))
    assert "whatever its subject" in Path("out/sheets/instructions.txt").read_text()
    sheet = Path("out/sheets/rater-1.csv")
    filled = sheet.read_text("utf-8").replace("Aye.,,", "Aye.,yes,yes").replace(",,\n", ",yes,no\n")
    sheet.write_text(filled, "utf-8")
    summary = json.loads(cli("survey", "summarise", "out", "--json").stdout)
    assert [row["percent"] for row in summary] == pytest.approx([100, 100 / 3, 100 / 3, 100, 0, 0])


@pytest.mark.parametrize("test", [("--test", "test.txt"), ("--set", "data.test=test.txt")])
def test_a_run_and_a_file_share_a_sheet(export, run_of, test):
    run = shutil.copytree(run_of("s2s").path, "run")
    assert export("b.jsonl", run, *test, "--limit", "2").exit_code == 0
    written = [*REPLIES["b.jsonl"][:2], *stylejax.load(run).respond(CONTEXTS[:2])]
    places = [(name, context) for name in ("b.jsonl", "run") for context in CONTEXTS[:2]]
    assert shown() == dict(zip(places, written, strict=True))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.txt", *GIVEN[:2]], "with no run, give --test, and --style-corpus"),
        (["a.txt", *GIVEN[2:]], "with no run, give --test, and --style-corpus"),
        (["c.txt", *GIVEN], "'c.txt' does not exist"),
        (["a.txt", *GIVEN, "--limit", "2"], "a.txt: there are 3 responses, and test.txt has 2"),
    ],
)
def test_a_mistake_is_named_before_any_sheet_is_written(export, arguments, message):
    result = export(*arguments)
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert message in result.stderr
