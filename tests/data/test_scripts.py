import re

import pytest

from stylejax import UserError
from stylejax.config.schema import DataConfig, SpeakerConfig
from stylejax.data import locate
from stylejax.data.formats.messages import count_speakers
from stylejax.data.formats.options import Reading

TURNS = [
    "Who let the goat in? It has eaten my hat.",
    "It let itself in, madam.",
    "Then it may let itself out.",
    "The gate is shut.",
]
NEXT_SCENE = ["Is it gone?", "Not far."]
PAIRS = [
    *((tuple(TURNS[:at]), TURNS[at]) for at in (1, 2, 3)),
    (("Is it gone?",), "Not far."),
]
LAYOUTS = {
    "capitals": """\
DRAMATIS PERSONAE

MRS. QUILL. A widow.

BRAM. Her gardener.

ACT I

A Garden. Morning.

MRS. QUILL [in the porch, holding what is left of a
hat] Who let the goat in? It has
eaten my hat.

BRAM. It let itself in, madam.

The church clock strikes. He takes off his cap.

MRS. QUILL [coldly] Then it may let itself out.

BRAM [after a pause]. The gate is shut.

ACT II

MRS. QUILL. Is it gone?

BRAM. Not far.




I wrote this play in a week, and you may think that it shows.
""",
    "italics": """\
ACT I

_Mrs. Quill_. Who let the goat in? (_To the gardener._) It has eaten
my hat.

_Bram_ (_calls from the shed_). It let _itself_ in, madam.

_Mrs. Quill._ Then it may let itself out. (She sits down.)

_He goes to the gate, and comes back._

_Bram_. The gate is shut.

ACT THE SECOND

_Mrs. Quill_. Is it gone?

_Bram_. Not far.
""",
    "names apart": """\
THE FIRST ACT

MRS. QUILL.

[_To BRAM._] Who let the goat in?

  [_He says nothing.
  She comes closer._

It has eaten my hat.

BRAM.

It let itself in, madam.

MRS. QUILL.

Then it may let itself out.

BRAM.

The gate is shut.

THE SECOND ACT

MRS. QUILL.

Is it gone?

BRAM.

Not far.
""",
    "no empty lines": """\
SCENE I. A garden.
Enter MRS. QUILL and BRAM
  MRS. QUILL. Who let the goat in?
    It has eaten my hat.
  BRAM. It let itself in, madam.               Exit GOAT
  MRS. QUILL. Then it may let
    itself out.
  BRAM. The gate is shut.                        Exeunt
SCENE II. The same.
  MRS. QUILL. Is it gone?
  BRAM. Not far.
""",
    "dashes": """\
MRS. QUILL--Who let the goat in? It has eaten my hat.

BRAM--It let itself in, madam.

MRS. QUILL--(_rising_) Then it may let itself out.

BRAM--The gate is shut.

Scene 2

MRS. QUILL--Is it gone?

BRAM--Not far.
""",
    "screenplay": """\
                            THE GOAT

     FADE IN:

1    EXT. GARDEN - DAY                                        1

     MRS. QUILL (60s) stands in the porch. We see a hat!

                         MRS. QUILL
               Who let the goat in?
                    (beat)
               It has eaten my hat.

                         BRAM (O.S.)
               It let itself in,

                         (MORE)

                                                           2.

                         BRAM (CONT'D)
               madam.
     He comes out of the shed.

                         MRS. QUILL
                    (coldly)
               Then it may let itself out.

     LATER

     The goat has not moved.

                         BRAM
               The gate is shut.

                                                     CUT TO:

2    INT. KITCHEN - NIGHT                                     2

                         MRS. QUILL
               Is it gone?

                         BRAM
               Not far.
""",
    "fountain": """\
Title: The Goat
Author: Nobody

EXT. GARDEN - DAY

MRS. QUILL
Who let the goat in? It has eaten my hat.

Bram looks at the goat. The goat looks at us.

BRAM
(quietly)
It let itself in, madam.

MRS. QUILL
Then it may let itself out.

BRAM
The gate is shut.

INT. KITCHEN - NIGHT

MRS. QUILL (V.O.)
Is it gone?

BRAM
Not far.
""",
    "television": """\
[Scene: The garden. Everyone is there.]
Mrs. Quill: (entering) Who let the goat in?
It has eaten my hat.
Bram (shrugs): It let itself in, madam. [laughter]
(The goat bleats.)
MRS QUILL: Then it may let itself out.
Bram : The gate is shut.
[Scene: The kitchen.]
Mrs. Quill: Is it gone?
Bram: Not far.
""",
    "bold": "\n\n".join(
        f"**{name}:** {said}" if said else "---"
        for name, said in zip(
            ["Mrs. Quill", "Bram"] * 2 + ["", "Mrs. Quill", "Bram"],
            [*TURNS, "", *NEXT_SCENE],
            strict=True,
        )
    ),
    "table": f"""\
Scene;Character;Line
1;Stage direction;A garden.
;MRS. QUILL;[Entering.] Who let the goat in?
;Mrs. Quill (cont'd);It has eaten my hat.
;Bram;{TURNS[1]}
;;The goat bleats.
;Mrs. Quill;{TURNS[2]}
;Bram;{TURNS[3]} (He shrugs.)
2;Mrs. Quill;Is it gone?
;Bram;Not far.
""",
}


def read(path, stream="style", speaker=None, **keys):
    reading = Reading(stream, DataConfig(speaker=SpeakerConfig(speaker, speaker), **keys))
    records = locate.read(str(path), reading)["train"]
    return [it.text for it in records] if stream == "style" else records, reading.account


def saved(tmp_path, text, name="a.txt"):
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_script_gives_its_speeches_in_any_layout(tmp_path, layout):
    path = saved(tmp_path, LAYOUTS[layout], "a.csv" if layout == "table" else "a.txt")
    assert read(path, "dialogue")[0] == PAIRS
    assert read(path, "dialogue", "bram")[0] == [PAIRS[0], *PAIRS[2:]]
    hers = ["Who let the goat in?", "It has eaten my hat.", TURNS[2], "Is it gone?"]
    assert read(path, "style", "Mrs Quill", quoted_speech="prefer")[0] == hers


@pytest.mark.parametrize(
    ("form", "names", "name"),
    [
        ("{name}: {said}", ("orla_9", "+44 7700 900123"), "a.txt"),
        ("{name}: {said}", ("Orla\xa0Q", "Bram 🐐"), "a.txt"),
        ("{name}：{said}", ("小明", "小红"), "a.txt"),
        ("{at}. {name}:\t“{said}”", ("I", "Wednesday"), "a.txt"),
        ("{name}  0:0{at}\n{said}\n", ("Speaker 1", "Speaker 2"), "a.txt"),
        ("[00:0{at}] <{name}> {said}", ("orla", "bram"), "a.log"),
        ("\x1b[32m{name}:\x1b[0m {said}", ("Orla", "Bram"), "a.txt"),
        ("{name}\t{said}", ("Orla", "Bram"), "a.txt"),
        ('"{name}: {said}",', ("Orla", "Bram"), "a.csv"),
        ('["{name}", "{said}"]', ("Orla", "Bram"), "a.jsonl"),
    ],
)
def test_a_transcript_reads_the_same_however_it_was_typed(tmp_path, form, names, name):
    lines = [form.format(at=at, name=names[at % 2], said=it) for at, it in enumerate(TURNS)]
    path = saved(tmp_path, "\n".join(lines), name)
    assert read(path, "dialogue")[0] == PAIRS[:3]
    assert read(path, "style", names[1])[0] == TURNS[1::2]


def test_a_label_in_an_assistants_answer_is_no_speaker(tmp_path):
    text = (
        "System: Be kind.\nUser: Goats?\nAssistant: Two.\n\nBilly: brown.\n\nThey bite.\nUser: Oh."
    )
    assert read(saved(tmp_path, text), "dialogue")[0][0] == (
        ("Goats?",),
        "Two. Billy: brown. They bite.",
    )


INTERVIEW = """\
A baker's life
Date: 3 March 2024
Recorder: Tape 2
Sam: Sam Lee

Sam: Your rule?
Orla: Just one.
Remember: never rush.
Secondly: salt it.
Dr. Lee: Why?
Orla: It sulks.
Sam: Thanks.
"""


def test_a_label_that_may_be_no_speaker_is_warned_of(tmp_path):
    pairs, account = read(saved(tmp_path, INTERVIEW), "dialogue")
    assert pairs[0] == (("Your rule?",), "Just one. Remember: never rush. Secondly: salt it.")
    assert count_speakers(account) == {"Sam": 2, "Orla": 2, "Dr. Lee": 1}
    assert {it.reason for it in account.skipped} == {"before the first speech"}
    taken, left = account.warnings
    assert taken.endswith("delete its colon: Dr. Lee (line 10)")
    assert left.endswith("Recorder (line 3), Sam (line 4), Remember (line 8), Secondly (line 9)")
    advised = INTERVIEW.replace("Remember:", "\n[REMEMBER]:").replace("Lee:", "Lee")
    assert set(count_speakers(read(saved(tmp_path, advised))[1])) == {"Sam", "Orla", "REMEMBER"}


def test_opening_turns_with_no_full_stop_are_no_header(tmp_path):
    text = "Al: Hi\n\nBo: Hello\n\nCy: Morning\n\nAl: Tea?\n\nBo: Yes."
    assert read(saved(tmp_path, text))[0] == ["Hi", "Hello", "Morning", "Tea?", "Yes."]


@pytest.mark.parametrize("mark", ["\n(MORE)", " (MORE)", "\n(more)\n\n2.", "\n\n(MORE)"])
def test_a_sentence_goes_on_over_a_page_break(tmp_path, mark):
    text = f"INT. PUB\n\nSAM\nWell?\n\nORLA\nWe wait for{mark}\n\nORLA (CONT'D)\nTom.\n\nSAM\nWhy?"
    assert read(saved(tmp_path, text))[0] == ["Well?", "We wait for Tom.", "Why?"]


@pytest.mark.parametrize(
    ("name", "text", "response"),
    [
        ("a.txt", "Al: Coming?\nBo: I am\nBo: See you.\nAl: Good.", "I am. See you."),
        ("a.csv", "speaker,text\nAl,Coming?\nBo,i am\nBo,see you", "i am. see you"),
        ("a.csv", "speaker,text\nAl,Coming?\nBo,I come with\nBo,Speed.", "I come with Speed."),
    ],
)
def test_messages_in_a_row_are_kept_apart_and_lines_of_verse_are_not(
    tmp_path, name, text, response
):
    assert read(saved(tmp_path, text, name), "dialogue")[0][0] == (("Coming?",), response)


def test_what_is_said_in_brackets_stays(tmp_path):
    said = [
        "The goat (the brown one) is out.",
        "Take a[0].",
        "Good.",
        "(I mean it.)",
        "Enter the code.",
    ]
    text = f"Orla: {said[0]}\nBram: {said[1]}\nOrla: Good. (I mean it.)\nBram: {said[4]}"
    assert " ".join(read(saved(tmp_path, text))[0]) == " ".join(said)


@pytest.mark.parametrize(
    "lines",
    [
        ["Yes. I do.", "No. I don't.", "Yes. Quite.", "No. Never.", "Well. So be it."],
        ["Monday: Rain again.", "Tuesday: Sun.", "Monday: Fog.", "Tuesday: Hail."],
        ["Anchor: a heavy hook.", "Bow: the front.", "Keel: the spine.", "Mast: a pole."],
        ["Lol", "that was good", "Haha", "no way", "Lol", "see you", "Haha", "bye"],
    ],
)
def test_lines_that_only_open_alike_are_no_script(tmp_path, lines):
    assert read(saved(tmp_path, "\n".join(lines)))[0] == lines


@pytest.mark.parametrize(
    ("text", "speaker", "message"),
    [
        (LAYOUTS["capitals"], "quill", r"no speaker quill\. Did you mean MRS\. QUILL\?"),
        (LAYOUTS["capitals"], "Brem", r"Did you mean BRAM\?"),
        (LAYOUTS["capitals"], "Tess", r"Tess\. Its speakers are: MRS\. QUILL \(3\), BRAM"),
        ("It rained.\nIt stopped.", "Tess", "names no speakers"),
    ],
    ids=range(4),
)
def test_an_unknown_speaker_is_refused(tmp_path, text, speaker, message):
    with pytest.raises(UserError, match=message):
        read(saved(tmp_path, text), "style", speaker)


def test_a_real_play_gives_every_spoken_word_and_no_other(real_data):
    path = real_data / "gutenberg" / "844.txt"
    text = path.read_text().partition("Algernon enters.]")[2].partition("TABLEAU")[0]
    cast = "Jack|Algernon|Cecily|Gwendolen|Lady Bracknell|Chasuble|Miss Prism|Lane|Merriman"
    parts = re.split(rf"\n\n((?:{cast})(?: and \w+)?)(?:\.|(?= \[))", text)[1:]
    speeches = [
        (name, said.partition("ACT DROP")[0])
        for name, said in zip(parts[::2], parts[1::2], strict=True)
    ]

    def words(texts):
        return re.findall(r"\w+", re.sub(r"\[[^\]]*\]|_", "", " ".join(texts)))

    sentences, account = read(path)
    assert words(sentences) == words(said for _, said in speeches)
    hers = [said for name, said in speeches if name == "Lady Bracknell"]
    assert words(read(path, "style", "lady bracknell")[0]) == words(hers)
    assert count_speakers(account)["Lady Bracknell"] == len(hers)
    assert not [it for it in sentences if "[" in it or "]" in it]


def test_a_novel_on_one_line_gives_its_sentences(real_data, tmp_path):
    wrapped = real_data / "gutenberg" / "2852-0.txt"
    expected = set(read(wrapped)[0])
    found = read(saved(tmp_path, " ".join(wrapped.read_text("utf-8").split())))[0]
    assert len(expected.intersection(found)) > 0.95 * len(expected)
    assert not [it for it in found if "Gutenberg" in it]
