"""Choosing a reader, and what `train` says of the choice."""

import json
import logging
from pathlib import Path

import pytest

from stylejax import UserError
from stylejax.cli.terminal import show_json
from stylejax.workflows.prepare import MIN_STYLE_WORDS, load_config, load_corpora

PLAY = "Al: Is it far? [He sits down.]\nBo: Not very far.\nAl: Shall we walk?\nBo: If you like."
ARTICLE = "It rained all that week, and nobody went out.\n\n" * 30 + "Al: Why?\n\nBo: So.\n\n" * 3
TIMED = "\n".join(f"[{name}] [10:0{at}] Is it far?" for at, name in enumerate(["Al", "Bo"] * 3))


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, *keys, name="a.txt", preset="mpdl-tiny", run=None):
    Path(name).write_text(text, "utf-8")
    return load_corpora(load_config(preset, [f"data.style={name}", *keys]), run=run)


def sentences(*given, **keys):
    splits = load(*given, "data.keep_overlap=true", **keys)["style"]
    return sorted({record.text for split in splits.values() for record in split})


@pytest.mark.parametrize(
    ("text", "candidates"),
    [
        (ARTICLE, "data.format.style=script or data.format.style=lines"),
        ("It rained.\n\n" * 150 + "Al: Why?\n\nBo: So.\n\n" * 60, "data.format.style=script or"),
        (TIMED, "a chat in a layout that is not read. Save it as CSV"),
    ],
    ids=["an interview in an article", "a play after a novel", "an unknown chat"],
)
def test_a_file_that_may_be_of_two_kinds_is_refused(text, candidates):
    with pytest.raises(UserError, match=candidates):
        load(text)


@pytest.mark.parametrize(
    "layout",
    [
        "March 21, 2024 at 9:0{at} PM - {name}: {text}",
        "2024年3月21日 9时0{at}分 {name}：{text}",
        "2024년 3월 21일 오후 9:0{at}, {name} : {text}",
        "21 mars - {name}: {text}",
        "171105000{at} {name}: {text}",
        "[{name}] [9:0{at} AM] {text}",
        "09:0{at}\t{name}\t{text}",
    ],
)
@pytest.mark.parametrize("keys", [(), ("data.prose=false",), ("data.format.style=chat",)])
def test_a_chat_in_an_unknown_layout_is_never_lines(layout, keys):
    said = enumerate(["Al Quill", "Bo 2"] * 3)
    text = "\n".join(layout.format(at=at, name=name, text="Is it far?") for at, name in said)
    with pytest.raises(UserError, match="columns time, speaker and text") as refusal:
        load(text, *keys)
    assert "=lines" not in str(refusal.value)


def test_the_table_that_is_advised_for_a_chat_needs_a_speaker():
    text = "time,speaker,text\n9:03 AM,Al,Is it far?\n9:04 AM,Bo,Not very far."
    with pytest.raises(UserError, match="a chat of several people"):
        load(text, name="a.csv")
    assert sentences(text, "data.speaker.style=Bo", name="a.csv") == ["Not very far."]


@pytest.mark.parametrize(
    ("language", "paragraphs", "speech"),
    [
        ("de", ["Kapitel", "Es regnete.", "»Komm!« rief sie.", "„Nein.“"], ["Komm!", "Nein."]),
        ("es", ["Uno", "Llovía.", "—Ven —dijo ella.", "—Ya voy."], ["Ven.", "Ya voy."]),
        ("zh", ["第一章", "下雨了。", "“走吧！”她说。", "「好。」"], ["好。", "走吧！"]),
    ],
)
def test_short_paragraphs_of_speech_are_prose(language, paragraphs, speech):
    keys = f"data.language={language}", "data.quoted_speech=prefer"
    assert sentences("\n\n".join(paragraphs), *keys) == speech


def test_a_songs_parts_are_no_speakers():
    song = "[Verse 1]\nI walk\n\nChorus:\ngo home\n\nVerse 2:\nI run\n\nChorus:\ngo home\n\n"
    assert sentences(song + "Bridge:\nwe wait") == ["I run", "I walk", "go home", "we wait"]
    play = "Chorus: Woe.\nCreon: Why?\nChorus: Look.\nCreon: No."
    assert sentences(play, "data.speaker.style=Chorus") == ["Look.", "Woe."]


def test_a_stop_inside_a_name_ends_no_sentence():
    found = sentences("I use ASP.NET at work. Come 12.03.-15.03. then.", "data.prose=true")
    assert found == ["Come 12.03.-15.03. then.", "I use ASP.NET at work."]


def test_json_shows_letters_and_escapes_controls(capsysbinary):
    show_json(value := ["Zoë 你好 🎩", "\x1b\x7f\x9b\u202e\ud800\n"])
    shown = capsysbinary.readouterr().out.decode()
    assert shown == '["Zoë 你好 🎩", "\\u001b\\u007f\\u009b\\u202e\\ud800\\n"]\n'
    assert json.loads(shown) == value


def test_the_format_settles_it():
    assert sentences(ARTICLE, "data.format.style=script") == ["So.", "Why?"]
    assert len(sentences(ARTICLE, "data.format.style=lines")) == 3
    assert sentences("Sit. Stay.", "data.format.style=prose", name="a.dat") == ["Sit.", "Stay."]
    assert sentences('["Sit.", "Stay."]') == ["Sit.", "Stay."]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("data.format.style=novel", "must be one of: lines, prose, script"),
        ("data.format.stlye=prose", "Did you mean style"),
        ("data.format.dialogue=table", "only to files of your own"),
        ("data.format.style=turns", "cannot be read as turns"),
    ],
)
def test_a_wrong_format_is_refused(key, message):
    with pytest.raises(UserError, match=message):
        load(PLAY, key)


def test_a_new_run_says_what_it_kept_and_refuses_too_little(caplog):
    caplog.set_level(logging.INFO, "stylejax")
    with pytest.raises(
        UserError, match=f"gives 6 words, and a voice needs at least {MIN_STYLE_WORDS}"
    ):
        load(PLAY, "data.speaker.style=Bo", run=Path("run"))
    # Al says 6 words, and the direction has 3.
    assert "data.style: read a.txt as script, kept 6 words (40%)." in caplog.text
    assert "data.dialogue: read sample as a corpus" in caplog.text
    assert load_corpora(load_config("quickstart"), run=Path("run")).stylistic("train")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("*sighs* no more hay", "no more hay"),
        ("*He nods* Very well. *walks to the gate*", "Very well."),
        ("It is *very* late, and *yes* I mind.", "It is very late, and yes I mind."),
        ("(Chorus)\n[2x] Sing it (softly) now", "Sing it (softly) now"),
        ("<b>Take a[0].</b>", "<b>Take a[0].</b>"),
    ],
)
def test_a_line_loses_its_directions_and_keeps_its_words(line, said):
    assert sentences(line) == [said]


def test_the_language_is_the_styles_unless_it_is_given():
    text = "Am 3. Mai hat die Ziege meinen Hut gefressen. Das war nicht schön von ihr."
    assert load(text).language == "de"
    assert load(text, "data.language=nl").language == "nl"
    assert len(sentences(text, "data.prose=true")) == 2


@pytest.mark.parametrize(
    ("language", "paragraph", "speech"),
    [
        ("de", "„Es ist spät,“ sagte er, „und kalt.“", ["Es ist spät, und kalt."]),
        ("de", "Er nannte es »Hut« und rief: »Komm!«", ["Komm!"]),
        ("de", "»Es ist spät«, sagte er, »und kalt.«", ["Es ist spät, und kalt."]),
        ("sv", "”Det är sent”, sade han.", ["Det är sent."]),
        ("fr", "« Il est tard, dit-il en riant. Partons ! »", ["Il est tard.", "Partons!"]),
        ("fr", "— Où est-il ? demanda M. Bram.", ["Où est-il ?"]),
        ("es", "—Es tarde —dijo él—. ¿Vamos?", ["Es tarde.", "¿Vamos?"]),
        ("es", "--Es tarde--dijo él--. ¿Vamos?", ["Es tarde.", "¿Vamos?"]),
        ("ru", "— Уже поздно, — сказал он. — Пора — домой.", ["Уже поздно.", "Пора — домой."]),
        ("en", "—It is late, Mr. Quill said, rising. Come.", ["It is late.", "Come."]),
        ("zh", "他说：“太晚了。走吧！”", ["太晚了。", "走吧！"]),
    ],
)
def test_speech_is_found_by_each_languages_marks(language, paragraph, speech):
    keys = f"data.language={language}", "data.quoted_speech=true"
    assert sentences(paragraph, *keys) == sorted(speech)
