"""How a voice avoids saying an aside again, in a whole reply and in one that is being written."""

import random

import pytest

from stylejax.methods.transformer.voice.repetition import Variation


def varied(reply, earlier, asides, seed=0):
    context = (*(turn for text in earlier for turn in ("Go on.", text)), "And now?")
    return Variation(dict.fromkeys(asides, 1), context, seed)(reply)


@pytest.mark.parametrize(
    ("reply", "other", "wanted"),
    [
        ("It is late, I am sure.", "by thunder", "It is late, by thunder."),
        ("It is, I am sure, late!", "by thunder", "It is, by thunder, late!"),
        ("I am sure that it is late.", "it is clear that", "It is clear that it is late."),
        ("Go. But I'm sure that it is late.", "you see,", "Go. But you see, it is late."),
        ("Well, I am sure that it is late.", "you see,", "Well, you see, it is late."),
        ("I am sure, it is late.", "my dear fellow,", "My dear fellow, it is late."),
        ("- It is late, I am sure.\n- Go.", "sir", "- It is late, sir.\n- Go."),
        ('Say "tea", I am sure.', "sir", 'Say "tea", sir.'),
    ],
)
def test_an_aside_of_the_last_reply_gives_way_to_one_that_fits_its_place(reply, other, wanted):
    assert varied(reply, ["I am quite sure that we won."], ["I am sure", other]) == wanted


@pytest.mark.parametrize(
    ("reply", "other", "wanted"),
    [
        ("It is late, by gum.", "it is clear that", "It is late."),
        ("Yes, by gum, it is late.", "look here,", "Yes, it is late."),
        ("By gum, go home.", "it is clear that", "Go home."),
        ("Sir, by gum, Paris is far, sir!", "it is clear that", "Paris is far!"),
        ("I am tired, by gum.", "I presume", "I am tired."),
        ("Is it late, sir?", "I assure you", "Is it late?"),
    ],
)
def test_an_aside_is_taken_out_if_no_other_fits(reply, other, wanted):
    assert varied(reply, ["It is so, by gum. Go, sir."], ["by gum", "sir", other]) == wanted


@pytest.mark.parametrize(
    ("reply", "other"),
    [
        ("Write to them, by post.", "mate"),
        ("It was held on by gum.", "mate"),
        ('Say "It is late, sir." and `echo a, sir.` to him.', "mate"),
        ("```\necho a, sir.\n```", "mate"),
    ],
)
def test_other_text_stays_as_it_is(reply, other):
    earlier = ["It is so, by gum. Go, sir. Send it, by post."]
    assert varied(reply, earlier, ["by gum", "sir", other]) == reply


def test_an_aside_may_come_back_after_five_replies_and_the_users_own_do_not_count():
    reply, asides = "It is late, sir.", {"sir": 1, "mate": 1}
    assert varied(reply, ["Yes, sir.", *["No."] * 4], asides) == "It is late, mate."
    assert varied(reply, ["Yes, sir.", *["No."] * 5], asides) == reply
    assert Variation(asides, ("Hello, sir.", "Hello.", "Is it late, sir?"), 0)(reply) == reply


def test_a_model_that_has_only_one_aside_says_each_of_the_styles_in_turn():
    asides, replies = ["sir", "mate", "lad", "my man", "my son", "sonny"], []
    for _ in range(6):
        replies.append(varied("It is so, sir.", replies, asides))
    assert sorted(replies) == sorted(f"It is so, {aside}." for aside in asides)
    assert varied("Go, sir. Sit, sir.", [], ["sir", "mate"]) == "Go, sir. Sit, mate."


def test_what_is_shown_of_a_reply_is_never_taken_back():
    asides = ["I am sure that", "sir", "my dear fellow,", "by the powers", "you see,", "by gum"]
    pieces = [*asides, "I am sure", "Italy", "it is", "a", "and", "but", "my dear", "3.5", "sirs"]
    joints = [" ", " ", ", ", ", ", ", ", ". ", ". ", "\n", '" ', " `", "? "]
    earlier = "I am sure that it is, sir. My dear fellow, it is, by the powers. You see, by gum."
    weights = dict.fromkeys([*asides, "mate", "look here,", "well now,", "no doubt"], 1)
    vary, draw, changed = Variation(weights, ("Hi.", earlier, "So?"), 0), random.Random(0), 0
    for _ in range(200):
        reply = "".join(draw.choice(pieces) + draw.choice(joints) for _ in range(6))
        whole = vary(reply)
        changed += whole != reply
        assert all(whole.startswith(vary.so_far(reply[:end])) for end in range(len(reply))), reply
    assert changed > 50


def test_only_words_that_may_become_an_aside_are_held_back():
    vary = Variation({"by the powers": 1}, ("Hi.",), 0)
    assert vary.so_far("The tide is going ou") == "The tide is going ou"
    assert vary.so_far("The tide is out, by the pow") == "The tide is out"
    assert Variation({}, ("Hi.",), 0).so_far("The tide is out, by") == "The tide is out, by"
