import json
import re
from pathlib import Path

import pytest

FILES = {
    "chats/train.tsv": "a a\tb\na\tb b b\nc\t\nc\x1b[2J\t",
    "chats/dev.tsv": "a\tz",
    "chats/test.tsv": "a a\tb",
    "style.txt": "b\nb a\na b",
}


@pytest.fixture
def data(cli):
    Path("chats").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    keys = "data.dialogue=chats", "data.style=style.txt"
    return lambda *more: cli("data", *more[:1], *keys, *more[1:]).stdout


def test_the_overview_has_lengths_rates_overlap_and_reasons(data):
    shown = re.sub(
        " +", " ", data("quickstart", "model.response_length=2", "data.keep_overlap=true")
    )
    assert "dialogue response 1 3 3 2 50.0% 0.0% 50.0%" in shown
    assert "1 of 2 responses (50.0%) are over 2 tokens: 1 left out." in shown
    assert "dialogue validation 1 0\ndialogue test 1 1" in shown
    assert "train.tsv, line 3: the response is empty: c\n" in shown
    assert "a a -> b\n" in shown
    assert "\x1b" not in shown


def test_json_is_the_counts_alone_unless_the_skipped_rows_are_asked_for(data):
    counts = {"train": 1, "validation": 1, "test": 1}
    expected = {"dialogue": counts, "style": counts}
    assert json.loads(data("quickstart", "--json")) == expected
    skipped = data("quickstart", "--json", "--skipped").splitlines()
    assert [json.loads(line)["reason"] for line in skipped] == [
        *["the response is empty"] * 2,
        "also held out",
    ]
    assert "dialogue 1 1 1 1\nstyle 1 1 1 0" in re.sub(" +", " ", data("quickstart"))


def test_a_sentence_that_is_too_long_to_train_on_is_listed_as_left_out(cli):
    long = [f"Ship {at} sailed far over the wide grey sea." for at in range(20)]
    Path("book.txt").write_text("\n".join(["Aye.", "Nay.", *long]))
    result = cli(
        "data", "quickstart", "data.style=book.txt", "model.response_length=5", "--skipped"
    )
    assert result.stdout.count("over 5 tokens: ship ") >= 18
