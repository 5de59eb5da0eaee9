"""Finding a style's asides, and adding one to a sentence."""

from collections import Counter
from random import Random

import pytest

from stylejax.data.text.names import Names
from stylejax.methods.transformer.voice.asides import (
    add_aside,
    blend_asides,
    draw_aside,
    find_asides,
    key_words,
    main_asides,
    suited_asides,
)


def test_an_address_recurs_is_set_off_by_commas_and_names_no_one():
    frames = [
        "By thunder, that is a {}!",
        "Take the {}, my good man.",
        "It is a {}, I reckon, and no more.",
        "I reckon that it is a {}.",
        "It is a {}, says he.",
        "My God, a {}!",
        "My dear Flint, mind the {}.",
    ]
    lines = [frame.format(thing) for frame in frames for thing in ("map", "rope", "ship")]
    lines += ["My good man, sit.", "Go, sir.", "Stay, sir.", "My dear flint, go."]
    found = find_asides(lines, Names(frozenset({"flint"}), frozenset()))
    assert found == {"my good man": 4, "by thunder,": 3, "I reckon": 3, "I reckon that": 3}


def test_one_use_of_a_comment_is_enough():
    lines = ["I am bound to confess that it is late.", "I confess my sins.", "It is, in truth, so."]
    found = find_asides(lines, Names(frozenset(), frozenset()))
    assert found == {"I am bound to confess that": 1, "in truth": 1}


def test_a_call_for_attention_opens_a_sentence():
    found = find_asides(["Now, look here, it is late."], Names(frozenset(), frozenset()))
    assert found == {"look here,": 1}


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("It is late, and you may lay to that.", ["lay"]),
        ("I pray thee, sit down, good my lord.", ["pray", "lord"]),
        ("Look here, it is late, sure enough.", ["look", "sure"]),
        ("I can answer for it that it is late.", ["answer"]),
        ("I pray for rain.", []),
    ],
)
def test_an_aside_is_known_by_its_key_word(sentence, wanted):
    assert key_words(sentence) == wanted


def test_the_main_asides_are_those_whose_variants_make_up_most_of_the_text():
    # `Pray` has 3 * 7 words, `sir` has 20, and the oath 3 * 6. A count of 0 turns one off.
    asides = {"sir": 20, "by my troth,": 6, "I pray": 3, "I pray you,": 4, "my lord": 0}
    assert main_asides(asides) == ["I pray you,", "sir", "by my troth,"]


def test_each_voice_of_a_blend_has_its_share_however_many_asides_it_has():
    voices = {"sea": {"mate": 16, "by thunder,": 1}, "court": {"sir": 900}, "off": {"lad": 5}}
    found = blend_asides(voices, {"sea": 0.6, "court": 0.4, "off": 0})
    assert found == pytest.approx({"mate": 0.3, "by thunder,": 0.3, "sir": 0.4})


@pytest.mark.parametrize(
    ("sentence", "aside", "wanted"),
    [
        ("The tea is cold.", "I reckon", "The tea is cold, I reckon."),
        ("Is the tea cold?", "sir", "Is the tea cold, sir?"),
        ("The tea is cold!", "by thunder,", "By thunder, the tea is cold!"),
        ("I'm cold.", "by thunder,", "By thunder, I'm cold."),
        ("Rosa is cold.", "by thunder,", None),
        ("Rosa is cold.", "I reckon", "Rosa is cold, I reckon."),
        ("Mark lent me a pen.", "my dear fellow,", None),
        ("Will paid for it.", "my dear fellow,", None),
        ("Will you pay?", "my dear fellow,", "My dear fellow, will you pay?"),
        ("Sarah, the tea is cold.", "sir", None),
        ("Is the tea cold, Sarah?", "my dear fellow,", None),
        ("The tea is cold.", "I dare say that", "I dare say that the tea is cold."),
        ("It is cold.", "you may lay to that", "It is cold, you may lay to that."),
        ("CPU time is dear.", "by thunder,", None),
        ("J. Smith is cold.", "I reckon", "J. Smith is cold, I reckon."),
        ("IT work is dear.", "by thunder,", "By thunder, IT work is dear."),
        ("A. Smith is cold.", "by thunder,", "By thunder, A. Smith is cold."),
        ("I left at six.", "I assure you that", "I assure you that I left at six."),
        ("Please sit down.", "good my lord,", "Good my lord, please sit down."),
        ("I left at six.", "I have no doubt that", None),
        ("The bus took us home.", "I presume that", None),
        ("My knee is better.", "I fancy", None),
        ("I left at six.", "I am quite sure that", None),
        ("That is a blow.", "I confess that", None),
        ("That is a blow.", "by thunder,", "By thunder, that is a blow."),
        ("Is the tea cold?", "by thunder,", None),
        ("Drink the tea.", "shiver my timbers", None),
        ("Yes, it is cold.", "by thunder,", None),
        ("You too, my friend.", "I dare say that", None),
        ("It is cold, I reckon.", "sir", None),
        ("Is the tea cold?", "I reckon", None),
        ("Drink the tea.", "I reckon", None),
        ("My dear, it is cold.", "sir", None),
        ("Stay Warm: Drink the tea.", "by thunder,", None),
        ("Run `ls`.", "sir", None),
        ("Here are the steps:", "sir", None),
    ],
)
def test_an_aside_goes_where_it_suits(sentence, aside, wanted):
    assert suited_asides(sentence, [aside]) == ([aside] if wanted else [])
    assert not wanted or add_aside(sentence, aside) == wanted


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("The tea is cold.", {"sir": 0.3, "mate": 0.1, "I reckon": 0.3, "you see,": 0.1}),
        ("Is the tea cold?", {"sir": 0.3, "mate": 1 / 6}),
        ("Here are the steps:", {}),
    ],
)
def test_no_aside_is_drawn_for_over_three_sentences_in_ten(sentence, wanted):
    asides, random = {"sir": 5, "mate": 1, "I reckon": 3, "you see,": 1}, Random(0)
    suited = {aside: asides[aside] for aside in suited_asides(sentence, asides)}
    drawn = Counter(draw_aside(suited, random) for _ in range(2000))
    shares = {aside: count / 2000 for aside, count in drawn.items() if aside}
    assert shares == pytest.approx(wanted, abs=0.03)
