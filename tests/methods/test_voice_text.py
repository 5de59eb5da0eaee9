import pytest

from stylejax import UserError
from stylejax.data.text.clauses import whole_sentences
from stylejax.methods.transformer.voice.config import shares
from stylejax.methods.transformer.voice.speech import impersonal, most_typical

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


def test_a_prompts_examples_are_the_least_like_plain_replies():
    plain = [f"I think you have {count} of them." for count in range(8)]
    styled = [*plain[:2], *(f"Prithee, thou hast {count} of them." for count in range(6))]
    assert all(line.startswith("Prithee") for line in most_typical(styled, plain, 6))


@pytest.mark.parametrize(
    ("cut", "whole"),
    [
        ("I saw Mr. Grey. He was going to", "I saw Mr. Grey."),
        ("It is late; we must go to the", "It is late."),
        ("It is late. So is she; but the", "It is late."),
        ("It is late. Go!", "It is late. Go!"),
        ("It is very very", "It is very very"),
        ("Try these:\n1. Tea\n2.", "Try these:\n1. Tea"),
        ("Try these:\n\n1. Brew the", "Try these:"),
        ("Go. Now.\nAsk Mr. Grey and", "Go. Now."),
        ("Go. Now.\n- Sit. Then ask the", "Go. Now.\n- Sit."),
        ("Go.\n\n2. Sit.", "Go.\n\n2. Sit."),
    ],
)
def test_a_reply_that_was_cut_ends_at_a_sentence(cut, whole):
    assert whole_sentences(cut) == whole
