"""The examples of `voice`'s second stage, made from answers and their rewrites."""

from collections import Counter

import pytest

from stylejax.data.text.documents import Rewrite
from stylejax.methods.protocols import Example
from stylejax.methods.transformer.voice.replies import restyled_examples, with_history

# This has 17 words, so it is too long to be learnt in several versions.
LONG = "It is a long way from here to house {}, and the road to it is steep."


def restyled(answers, rewrite, asides, least=0.5):
    examples = [Example(1, (f"Where is {at}?",), text) for at, text in enumerate(answers)]

    def rewriting(sentences):
        return [Rewrite(each.text, rewrite(each.text)) for each in sentences]

    found = restyled_examples(examples, rewriting, asides, "en", least)
    return [getattr(each, "text", each) for each in found]


def endings(texts):
    return Counter(text.partition("steep")[2] for text in texts if text != "stayed plain")


def test_every_second_example_follows_two_short_exchanges_that_lack_its_aside():
    said = {"Tea?": "Aye, sir.", "Rum?": "Aye, mate.", "Ale?": "Nay, lad.", "Gin?": "Nay, sir."}
    tea, rum, ale, gin = (Example(1, (asked,), text) for asked, text in said.items())
    # None of these may be history, and the one with its own gets no more.
    cut, long = Example(1, ("Jam?",), "Aye, and", False), Example(1, (LONG,), LONG)
    later = Example(1, ("Hi.", "Ho.", "So?"), "So.")
    found = with_history([tea, rum, ale, gin, cut, later, long], "en")
    assert found[1].context == ("Tea?", "Aye, sir.", "Gin?", "Nay, sir.", "Rum?")
    assert found[3].context == ("Rum?", "Aye, mate.", "Ale?", "Nay, lad.", "Gin?")
    assert [found[at] for at in (0, 2, 4, 5, 6)] == [tea, ale, cut, later, long]
    assert [each.text for each in found[:4]] == list(said.values())


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        ("I'm sorry, but I can't help with that.", "declined to answer"),
        (
            "I am sorry for the confusion, but as a text-based AI, I have no door.",
            "declined to answer",
        ),
        ("I'm sorry to hear that, but it will pass.", "Lo, it is so."),
    ],
)
def test_an_answer_that_declines_is_not_learnt(answer, wanted):
    assert restyled([answer], lambda text: "Lo, it is so.", {}) == [wanted]


@pytest.mark.parametrize(
    ("rewrites", "dropped"),
    [
        # They keep five words of six, and two. An aside is enough, though it keeps all six.
        (["The tea is on the board.", "The brew stands upon yon table.", "{}, I reckon."], [0]),
        (["The brew stands upon yon table.", "The brew is upon the board.", "{}, sir."], []),
        # All are mild, and only the mildest third goes.
        (
            ["The tea is upon the board.", "The tea is on the board.", "A tea is upon the table."],
            [1],
        ),
    ],
)
def test_the_plainest_answers_are_not_learnt(rewrites, dropped):
    answer = "The tea is on the table"
    texts = [rewrite.format(answer) for rewrite in rewrites]
    written = iter(texts)
    found = restyled([f"{answer}."] * 3, lambda text: next(written), {})
    kept = [text for at, text in enumerate(texts) if at not in dropped]
    assert found == kept + ["stayed plain"] * len(dropped)


@pytest.mark.parametrize(
    ("least", "wanted"), [(0.25, "Aye, sir. Go. Sit. Eat."), (0.3, "stayed plain")]
)
def test_an_answer_is_learnt_only_if_enough_of_its_sentences_changed(least, wanted):
    answers = ["Yes, sir. Go. Sit. Eat."]
    assert restyled(answers, lambda text: text.replace("Yes", "Aye"), {}, least) == [wanted]


def test_asides_are_given_out_evenly_and_variants_count_as_one():
    asides = {"and you may lay to that": 11, "you may lay to it": 5, "sir": 90, "by thunder": 3}
    found = restyled([LONG.format(at) for at in range(48)], str, asides)
    # Each stops at an eighth of the answers, so the other 30 stay as they were.
    assert endings(found) == {", and you may lay to that.": 6, ", sir.": 6, ", by thunder.": 6}
    assert found.count("stayed plain") == 30


def test_only_the_twelve_main_asides_are_taught():
    asides = {f"my {letter}ad": 3 + at for at, letter in enumerate("bcdfghjklmnpqr")}
    found = restyled([LONG.format(at) for at in range(24)], str, asides)
    assert endings(found) == {f", my {letter}ad.": 2 for letter in "dfghjklmnpqr"}


def test_a_rewriters_own_tic_is_not_learnt():
    answers = [LONG.format(at) for at in range(48)]
    found = restyled(answers, lambda text: f"{text[:-1]}, you see.", {"you see": 9, "mate": 3})
    assert endings(found) == {", you see.": 2, ", mate.": 6}


@pytest.mark.parametrize(
    ("rewrites", "wanted"),
    [
        (["It is, you see, late.", "We go, you see."], "It is, you see, late. We go."),
        (["It is, you see, late, you see.", "We go, sir."], "It is late. We go, sir."),
    ],
)
def test_no_reply_has_one_aside_twice(rewrites, wanted):
    by_source = dict(zip(["It is late.", "We go."], rewrites, strict=True))
    answers = ["It is late. We go.", *["No."] * 95]
    assert restyled(answers, lambda text: by_source.get(text, text), {})[0] == wanted


def test_a_short_answer_is_learnt_with_three_asides_in_turn():
    asides = {"sir": 9, "by thunder": 4, "mate": 3, "lad": 2}
    found = restyled(["It is late.", *["Go:"] * 7], str, asides)
    assert found[:3] == ["It is late, sir.", "It is late, by thunder.", "It is late, mate."]
    assert found[3:] == ["stayed plain"] * 7


def test_an_answer_that_takes_the_users_part_is_not_learnt():
    said = ["I found a coin in my coat.", "Is the coin in my coat?", "I found a coin in my coat."]
    answers = ["I found a coin in my coat.", "The coin is in my coat.", "That is a lucky find."]
    examples = [Example(1, (turn,), text) for turn, text in zip(said, answers, strict=True)]

    def rewriting(sentences):
        return [Rewrite(each.text, f"Lo {at}.") for at, each in enumerate(sentences)]

    found = restyled_examples(examples, rewriting, {}, "en", 0.5)
    texts = [getattr(each, "text", each) for each in found]
    assert texts == ["Lo 1.", "Lo 2.", "only repeated the prompt"]
