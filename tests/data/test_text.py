import pytest

from stylejax.data.text.casing import learn_capitals
from stylejax.data.text.normalise import join, normalise, split
from stylejax.data.tokenisers.words import END, TURN, UNKNOWN, Vocabulary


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
        ("Cafe\u0301  naïve 👩‍👩‍👧 Привет", "Café naïve 👩‍👩‍👧 Привет"),
        ("a\x1b\x07 b\u202e\tc", "a b c"),
        ("\x1b[1;32mGreen\x1b[0m.", "Green."),
    ],
)
def test_any_spacing_becomes_ordinary_text_and_stays_so(raw, tidy):
    assert normalise(raw) == normalise(tidy) == join(split(tidy)) == tidy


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
