import json
from pathlib import Path

import pytest

from stylejax import UserError
from stylejax.data import loader
from stylejax.workflows.prepare import load_config

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text("utf-8").splitlines()]
REFUSED = {
    "movie_lines.txt": "Cornell Movie-Dialogs",
    "personachat_none.txt": "PersonaChat",
    "mail_archive.txt": "is e-mail",
    "r_table.txt": "R's write.table",
}


def load(name, stream, *keys):
    data = load_config("mpdl-tiny", [f"data.{stream}={FOLDER / name}", *keys]).data
    splits = loader.load_corpora(data, [stream], left_out={})[stream]
    return [record for records in splits.values() for record in records]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['file']}-{case['stream']}")
def test_a_file_gives_the_right_records(case):
    given = case["file"], case["stream"], *case.get("keys", ())
    if case["file"] in REFUSED:
        assert case["may_refuse"]
        with pytest.raises(UserError, match=REFUSED[case["file"]]):
            load(*given)
        return
    found = [json.dumps(it.text if case["stream"] == "style" else it) for it in load(*given)]
    if "includes" in case:
        assert set(map(json.dumps, case["includes"])) <= set(found)
        return
    expected = map(json.dumps, case["records"])
    if case["file"] == "dialogpt_weights.tsv":  # which is in lower case
        expected = map(str.lower, expected)
    assert sorted(found) == sorted(expected)


def test_markdown_gives_the_text_that_it_shows():
    assert sorted(it.text for it in load("notes.md", "style")) == [
        "A quoted remark from somebody else.",
        "I was wrong about that, as usual, and I said so to the harbour master when I saw him.",
        "I went to the harbour today and found that the whole of the fleet was out, which I had "
        "not expected at all.",
        "The tide_table said otherwise.",
    ]


def test_a_story_in_short_paragraphs_is_prose():
    found = load("short_paragraphs.txt", "style", "data.quoted_speech=prefer")
    said = ["Are you coming?", "Is it they?", "It is late.", "Not yet.", "Well?"]
    assert sorted(it.text for it in found) == said
