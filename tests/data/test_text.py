import json
from pathlib import Path

import pytest

from stylejax.data.text.casing import capitalise, learn_capitals
from stylejax.data.text.normalise import normalise
from stylejax.data.text.spacing import join, split
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.data.tokenisers.words import END, SPECIALS, TURN, UNKNOWN, Vocabulary

TYPED = [
    *Path(__file__).with_name("typed.txt").read_text("utf-8").splitlines(),
    "Run `git add . && ls ../src` first, then set x = '' or y = a[1:].",
    "Press ? for help or the ! key and 'd ; )",
    "Bonjour, comment vas-tu ? Bien !",
    "Ça va ?",
    "Well ... I think . . . maybe..",
    'She said "no" (twice) and "(why?)", at a ratio of 3 : 1.',
    "It rose 5 % to $ 20, see p.5 and St.Ives",
    "你好，世界。 ¿Qué? ( sic ) ' \"",
]


@pytest.mark.parametrize(
    ("raw", "tidy"),
    [
        ("I do n't know , my dear sir .", "I don't know, my dear sir."),
        ("I ’ ll go.Next , it ' s 3.50 !", "I'll go. Next, it's 3.50!"),
        ("ca n't you , mr . holmes ?", "can't you, mr. holmes?"),
        ("he said , “ come ( now ) ” . . .", 'he said, "come (now)"...'),
        ("six o ' clock , ma ' am", "six o'clock, ma'am"),
        ("It costs $ 1,000 , or 5 % .", "It costs $1,000, or 5%."),
        ("come in ,", "come in."),
        ("it 's mr wilder 's", "it's mr. wilder's"),
        ("Ask Mr.Lee , he can not go ?", "Ask Mr. Lee, he cannot go?"),
        ("AT&T has -5 on example.com , a.Bc@d.it .", "AT&T has -5 on example.com, a.Bc@d.it."),
        (
            "Say \"but yet ! \" and 'scape the boys ' dog .",
            "Say \"but yet!\" and 'scape the boys' dog.",
        ),
        ("Cafe\u0301  naïve 👩‍👩‍👧 Привет", "Café naïve 👩‍👩‍👧 Привет"),
        ("a\x1b\x07 b\u202e\tc", "a b c"),
        ("\x1b[1;32mGreen\x1b[0m.", "Green."),
    ],
)
def test_any_spacing_becomes_ordinary_text_and_stays_so(raw, tidy):
    assert normalise(raw) == normalise(tidy) == join(split(tidy)) == tidy


def test_typed_text_stays_as_typed_in_training_data(cli):
    Path("typed.txt").write_text("\n".join(TYPED), "utf-8")
    keys = "data.style=typed.txt", "data.prose=false", "data.lowercase=false"
    keys += ("data.keep_private=true",)
    dumped = cli("data", "quickstart", *keys, "--dump", "style").stdout.splitlines()
    assert sorted(json.loads(line)["text"] for line in dumped) == sorted(
        text.removeprefix("*sighs* ").replace("`", "") for text in TYPED
    )


@pytest.mark.parametrize("kind", [Vocabulary, Subwords])
def test_typed_text_stays_as_typed_in_a_reply(kind):
    words = kind.fit(TYPED, 1000, None)
    rows = words.encode(TYPED) if kind is Subwords else words.sentence_ids(TYPED)
    assert [words.decode(ids) for ids in rows] == TYPED


def test_putting_capitals_back_changes_nothing_else():
    assert [capitalise(text.lower(), {}).lower() for text in TYPED] == [t.lower() for t in TYPED]
    text = 'amazon.co.uk is in the uk. it took 20 ms. "so?" https://a.io is down.'
    assert capitalise(text, {"uk": "UK"}) == (
        'amazon.co.uk is in the UK. It took 20 ms. "So?" https://a.io is down.'
    )


def test_a_vocabulary_without_a_marks_spacing_reads_and_writes_the_plain_mark():
    words = Vocabulary([*SPECIALS, "say", '"', "no", "&"], None)
    assert words.decode(words.encode('say "no" no&no')) == 'say "no" no & no'


def test_a_lower_case_model_writes_with_capitals():
    capitals = learn_capitals(["We went to London.", "Well, that is London.", "ask mr. holmes"])
    text = "i don't know, holmes. well, i'm in london with mr. bell!"
    words = Vocabulary.fit([text], 50, capitals)
    assert words.decode(words.encode(text)) == (
        "I don't know, Holmes. Well, I'm in London with Mr. Bell!"
    )


def test_a_cut_sentence_has_no_end_token_and_a_cut_context_keeps_its_latest_words():
    words = Vocabulary.fit(["a a a b b c"], 6, None)
    a, b = words.encode("a b")
    assert words.encode_sentences(["a c", "a b a"], 2).unpadded() == [[a, UNKNOWN, END], [a, b]]
    contexts = words.encode_contexts([("b", "b", "a"), ("b b b", "b a")], turns=2, length=4)
    assert contexts.unpadded() == [[b, TURN, a, END], [b, TURN, b, a, END]]
