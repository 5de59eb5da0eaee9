"""`stylejax rewrite` and `Run.transfer`. test_voice.py has those that need two voices."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import stylejax
from cases import sharpened
from outcomes import edit_config
from stylejax.data.cache import cache_folder
from stylejax.methods.transformer.voice.meaning import MeaningFilter
from stylejax.methods.transformer.voice.writing import Written
from writers import stand_in

STYLED = {
    "It is late.": "The hour grows advanced.",
    "You can't go.": "Thou shalt not depart.",
    "Do run ls.": "Pray do invoke ls.",
    "It is a café.": "Behold an inn, déjà vu.",
}
DOCUMENT = "\ufeff# It is late.\r\n\r\n- It is late. You can’t go.\r\n\r\n> We know. Do run `ls`."
WANTED = (
    "\ufeff# It is late.\r\n\r\n- The hour grows advanced. Thou shalt not depart.\r\n\r\n"
    "> We know. Pray do invoke `ls`."
)
# With four to choose from, none is so likely that it is held back.
OATHS = {f"by the {name},": 4 for name in ("powers", "stars", "tides", "winds")}


def set_asides(asides):
    saved = json.loads((path := Path("run/style.json")).read_text())
    path.write_text(json.dumps(saved | {"asides": {"style": asides}}))


@pytest.fixture
def asked(run_of, cli, monkeypatch):
    """Leaves `run`, which rewrites by `STYLED` and checks meaning by the rules alone."""
    edit_config(
        shutil.copytree(run_of("voice").path, "run"), {"model": {"meaning": {"least": 0.6}}}
    )
    set_asides({})
    monkeypatch.setattr("stylejax.methods.transformer.voice.meaning._load", lambda name: None)
    return stand_in(monkeypatch, rewrite=lambda text: STYLED.get(text, text))


def test_a_file_stdin_and_python_give_the_document_with_its_prose_rewritten(asked, cli):
    Path("in.md").write_bytes(DOCUMENT.encode())
    for result in cli("rewrite", "run", "in.md"), cli("rewrite", "run", stdin=DOCUMENT.encode()):
        assert (result.exit_code, result.stdout_bytes.decode()) == (0, WANTED)
        assert "1 of 4 sentences stay as they were" in result.stderr
    assert stylejax.load("run").transfer([DOCUMENT, "", " "]) == [WANTED, "", " "]
    lines = cli("generate", "run", "--task", "transfer", "It is late. We know.", "").stdout
    assert lines == "The hour grows advanced. We know.\n\n"


def test_strength_0_returns_the_bytes_and_asks_the_model_nothing(asked, cli):
    result = cli("rewrite", "run", "--strength", 0, stdin=DOCUMENT.encode())
    assert (result.stdout_bytes.decode(), result.stderr) == (DOCUMENT, "")
    assert stylejax.load("run").transfer([DOCUMENT], strength=0) == [DOCUMENT]
    assert asked == []


def test_json_has_each_sentence_as_it_was_typed_and_in_its_order(asked, cli):
    result = cli("rewrite", "run", "--json", stdin="You can’t go. We know. You can’t go.")
    gone = {"source": "You can’t go.", "text": "Thou shalt not depart.", "meaning": 1}
    same = {"source": "We know.", "text": "We know.", "meaning": 1}
    assert list(map(json.loads, result.stdout.splitlines())) == [gone, same, gone]


def test_an_indented_line_is_code_unless_the_file_is_plain_text(asked, cli):
    for name, wanted in {"in.md": "It is late.", "in.TXT": STYLED["It is late."]}.items():
        Path(name).write_text("    It is late.\n")
        assert cli("rewrite", "run", name).stdout == f"    {wanted}\n"


def test_another_encoding_is_read_and_written_once_it_is_named(asked, cli):
    text = "It is a café.".encode("cp1252")
    assert "Name its encoding with --encoding" in cli("rewrite", "run", stdin=text).stderr
    result = cli("rewrite", "run", "--encoding", "cp1252", stdin=text)
    assert result.stdout_bytes == STYLED["It is a café."].encode("cp1252")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_mark_and_written_back_alike(asked, cli, encoding):
    result = cli("rewrite", "run", stdin=DOCUMENT.encode(encoding))
    assert result.stdout_bytes == WANTED.encode(encoding)


@pytest.mark.parametrize("content", [b"%PDF-1.4\nIt is late.", b"PK\x03\x04\x90", b"{\\rtf1 Go.}"])
def test_a_document_that_is_not_text_is_refused_before_the_run_is_opened(cli, content):
    result = cli("rewrite", "absent", "--encoding", "cp1252", stdin=content)
    assert (result.exit_code, "pandoc letter.docx" in result.stderr) == (2, True)


def test_a_long_document_shows_its_progress_and_an_empty_one_stays_empty(asked, cli):
    document = "".join(f"We know {count} of them.\n\n" for count in range(300))
    result = cli("rewrite", "run", stdin=document)
    assert result.stdout == document
    assert result.stderr.count("rewriting: ") > 1
    assert "rewriting: 100%" in result.stderr
    assert cli("rewrite", "run", stdin="").stdout == ""


@pytest.mark.parametrize(
    ("written", "passes"),
    [
        ("Anna shall by no means have these 3 cups.", True),
        ("Anna shall by all means have these 3 cups.", False),
        ("Anna shall by no means have these 4 cups.", False),
        ("She shall by no means have these 3 cups.", False),
        ("Anna shall by no means have these 3 mugs.", False),
        ("Anna shall by no means\nhave these 3 cups.", False),
        ("Anna shall by no means have these 3 cups" + ", I say" * 30, False),
        (Written("Anna shall by no means have these 3 cups.", ended=False), False),
        ("Anna shall by no means have these 3 cups?", False),
        ("", False),
    ],
)
def test_a_sentence_stays_unless_its_rewrite_is_whole_and_faithful(
    asked, monkeypatch, written, passes
):
    source = "Anna can't take the 3 `cups`."
    stand_in(monkeypatch, rewrite=lambda text: written)
    wanted = "Anna shall by no means have these 3 `cups`." if passes else source
    assert stylejax.load("run").transfer([source]) == [wanted]


def test_a_rewrite_that_drops_half_of_its_sentence_is_not_used(asked, monkeypatch):
    stand_in(monkeypatch, rewrite=lambda text: "The hour is late.")
    texts = ["It is late.", "It is late, and the last of the buses left long ago."]
    assert stylejax.load("run").transfer(texts) == ["The hour is late.", texts[1]]


@pytest.mark.parametrize(
    ("written", "cosine", "passes"),
    [
        # Three words of four are shared, so the cosine must reach 0.4 + 0.55 * 0.75 = 0.8125.
        ("I lost my wireless.", 0.81, False),
        ("I lost my wireless.", 0.82, True),
        ("Gone is mine engine.", 0.41, True),
        ("Gone is mine engine.", 0.39, False),
    ],
)
def test_the_less_a_rewrite_changes_the_closer_its_meaning_must_be(
    asked, monkeypatch, written, cosine, passes
):
    stand_in(monkeypatch, rewrite=lambda text: written)
    monkeypatch.setattr(MeaningFilter, "__call__", lambda _, own, __: np.full(len(own), cosine))
    source = "I lost my laptop."
    assert stylejax.load("run").transfer([source]) == [written if passes else source]


def test_leading_sentences_get_an_aside_as_often_as_the_strength_says(asked):
    set_asides(OATHS)
    run, texts = stylejax.load("run"), [f"We know {count}. We see." for count in range(200)]
    assert run.transfer(texts[:1])[0].lower() in [f"{oath} we know 0. we see." for oath in OATHS]
    shares = [sum("By the" in text for text in run.transfer(texts, strength=at)) for at in (0.3, 1)]
    assert (40 < shares[0] < 80, shares[1]) == (True, 200)


def test_a_rewrite_that_is_already_far_from_its_source_gets_no_aside(asked):
    set_asides(OATHS)
    found = stylejax.load("run").transfer(["It is late.", "It is early."])
    assert found[0] == "The hour grows advanced."
    assert found[1] in [f"{oath.capitalize()} it is early." for oath in OATHS]


@pytest.mark.parametrize(
    ("source", "written", "wanted"),
    [
        ("Go out and look.", "Go forth, And strive To see.", "Go forth, and strive to see."),
        ("I read The Hobbit.", "I did read The Hobbit. And lo.", "I did read The Hobbit. And lo."),
        ("I saw It at home.", "I beheld It at home.", "I beheld It at home."),
    ],
)
def test_a_rewrite_has_no_capitals_of_verse(asked, monkeypatch, source, written, wanted):
    stand_in(monkeypatch, rewrite=lambda text: written)
    assert stylejax.load("run").transfer([source]) == [wanted]


def test_the_rewriter_sees_no_marks_and_they_are_put_back(asked, monkeypatch):
    seen = stand_in(monkeypatch, rewrite=lambda text: "Pray peruse the guide this very day.")
    found = stylejax.load("run").transfer(["Read [the guide](http://a.b/c) this *day*."])
    assert found == ["Pray peruse [the guide](http://a.b/c) this very *day*."]
    assert seen == ["Read the guide this day."]


def test_a_rewrite_that_fails_is_tried_again(asked, monkeypatch):
    tries = iter(["Thou shalt depart."])
    stand_in(monkeypatch, rewrite=lambda text: next(tries, STYLED[text]))
    assert stylejax.load("run").transfer(["You can't go."]) == [STYLED["You can't go."]]


def test_no_copy_of_a_document_is_cached(run_of, cli):
    path, before = run_of("voice").path, set(cache_folder().rglob("*"))
    assert cli("rewrite", path, stdin="It is my secret.").exit_code == 0
    assert set(cache_folder().rglob("*")) == before


def test_an_mpdl_run_rewrites_a_document_a_sentence_at_a_time(run_of, cli, monkeypatch):
    run = sharpened(run_of("mpdl"))
    monkeypatch.setattr("stylejax.runs.run.load_to_reply", lambda *_, **__: run)
    one, two = run.transfer(["How are you?", "Shall we go?"])
    assert (one, two) != ("How are you?", "Shall we go?")
    document = "# Tea\n\n1. How are you? Shall we go?\n"
    assert cli("rewrite", "run", stdin=document).stdout == f"# Tea\n\n1. {one} {two}\n"
    assert cli("rewrite", "run", "--strength", 0, stdin=document).stdout == document


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("latent", [], "the latent method cannot rewrite text"),
        ("mpdl", ["--strength", 0.5], "rewrites at strength 0 or 1"),
        ("voice", ["--strength", -1], "strength must be from 0"),
        ("voice", ["--voice", "sea"], "no voice 'sea'"),
        ("voice", ["absent.md"], "No such file"),
    ],
)
def test_a_mistake_is_named_even_if_there_is_nothing_to_rewrite(
    run_of, cli, method, options, message
):
    result = cli("rewrite", run_of(method).path, *options, stdin="")
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("command", ["rewrite", "generate", "chat"])
def test_a_bad_strength_is_refused_before_the_weights_are_read(run_of, cli, monkeypatch, command):
    path = run_of("voice").path
    monkeypatch.setattr("stylejax.runs.run._with_frozen_weights", pytest.fail)
    assert "strength must be from 0" in cli(command, path, "--strength", -1, stdin="").stderr


@pytest.mark.parametrize(
    ("texts", "message"), [("Hi.", r"pass \[text\]"), ([1], "list of strings")]
)
def test_transfer_takes_a_list_of_strings(run_of, texts, message):
    with pytest.raises(stylejax.UserError, match=message):
        run_of("voice").transfer(texts)
