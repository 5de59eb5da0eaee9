import pytest

from stylejax import UserError
from stylejax.data.records import Dialogue
from stylejax.data.text.clauses import whole_sentences
from stylejax.methods.transformer.voice.config import shares
from stylejax.methods.transformer.voice.recall import recall
from stylejax.methods.transformer.voice.speech import impersonal, joined, most_typical

NAMES = ["holmes", "Alice"]


@pytest.mark.parametrize(
    ("voice", "wanted"),
    [
        (None, [1, 0]),
        ("alice", [0, 1]),
        (" Holmes = 0.5 ", [0.5, 0]),
        ("holmes,Alice", [0.5, 0.5]),
        ("Alice=30,holmes=70", [0.7, 0.3]),
        ("holmes=0.7 alice=0.3", [0.7, 0.3]),
        ("holmes =0.7 ,\talice= 0.3", [0.7, 0.3]),
    ],
)
def test_a_blend_is_read_as_typed(voice, wanted):
    assert shares(voice, NAMES) == dict(zip(NAMES, wanted, strict=True))


@pytest.mark.parametrize(
    ("voice", "cause"),
    [
        ("homes", "holmes"),
        ("holmes=0,7", "no voice '7'"),
        ("holmes=nan", "is 0 or more"),
        ("holmes=-1", "is 0 or more"),
        ("holmes=", "is 0 or more"),
        ("holmes=0", "use strength 0"),
        ("holmes,HOLMES", "named twice"),
    ],
)
def test_a_blend_that_means_nothing_is_refused(voice, cause):
    with pytest.raises(UserError, match=cause):
        shares(voice, NAMES)


def test_an_address_loses_its_name_and_any_other_sentence_with_one_goes():
    said = {
        "Come, my dear Watson, and look at it.": "Come, and look at it.",
        "Watson, the game is up.": "The game is up.",
        "I am obliged to you, Mr. Frankland.": "I am obliged to you.",
        "Well, sir, it is late.": "Well, sir, it is late.",
        "I sent Watson to the moor.": None,
        "Yes, Watson.": None,
    }
    assert impersonal(list(said)) == list(filter(None, said.values()))


def test_a_short_sentence_runs_on_into_the_next_if_they_fit():
    def count(texts):
        return [len(text.split()) for text in texts]

    given = ["Yes.", "No, sir.", "It is a long way.", "Ah!", "One two three four five six."]
    assert joined(given, 3, count, 6) == ["Yes. No, sir.", given[2], given[4]]


def test_a_prompts_examples_are_the_least_like_plain_replies():
    plain = [f"I think you have {count} of them." for count in range(8)]
    styled = [*plain[:2], *(f"Prithee, thou hast {count} of them." for count in range(6))]
    assert all(line.startswith("Prithee") for line in most_typical(styled, plain, 6))


def test_what_is_asked_for_was_told_in_the_first_turn():
    for turns, answer in recall([Dialogue(("Tea?",), "Yes.")], 50, lowercase=False):
        words = [{word.strip(".,?") for word in text.split()} for text in (*turns, answer)]
        assert words[0] & words[-1] - set().union(*words[1:-1])
        assert turns[2:-1] in ((), ("Tea?", "Yes."))


def test_a_fact_is_told_back_only_when_it_is_asked_for():
    made = recall([], 300, lowercase=False)
    unasked = [answer for turns, answer in made if not turns[-1].endswith("?")]
    assert 80 < len(unasked) < 120
    assert not any(answer.startswith("You") for answer in unasked)


@pytest.mark.parametrize(
    ("cut", "whole"),
    [
        ("I saw Mr. Grey. He was going to", "I saw Mr. Grey."),
        ("It is late; we must go to the", "It is late."),
        ("It is late. So is she; but the", "It is late."),
        ("It is late. Go!", "It is late. Go!"),
        ("It is very very", "It is very very"),
    ],
)
def test_a_reply_that_was_cut_ends_at_a_sentence(cut, whole):
    assert whole_sentences(cut) == whole
