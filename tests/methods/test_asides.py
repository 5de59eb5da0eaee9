"""Finding a style's asides, and adding one to a sentence."""

from random import Random

import pytest

from stylejax.data.text.names import Names
from stylejax.methods.transformer.voice.asides import add_aside, find_asides


def test_an_aside_recurs_is_set_off_by_commas_and_names_no_one():
    frames = [
        "By thunder, that is a {}!",
        "Take the {}, my good man.",
        "It is a {}, I reckon, and no more.",
        "I reckon that it is a {}.",
        "It is a {}, says he.",
        "My dear Flint, mind the {}.",
    ]
    lines = [frame.format(thing) for frame in frames for thing in ("map", "rope", "ship")]
    lines += ["My good man, sit.", "Go, sir.", "Stay, sir.", "My dear flint, go."]
    found = find_asides(lines, Names(frozenset({"flint"}), frozenset()))
    assert found == {"my good man": 4, "by thunder,": 3, "I reckon": 3}


@pytest.mark.parametrize(
    ("sentence", "aside", "wanted"),
    [
        ("The tea is cold.", "I reckon", "The tea is cold, I reckon."),
        ("Is the tea cold?", "sir", "Is the tea cold, sir?"),
        ("The tea is cold!", "by thunder,", "By thunder, the tea is cold!"),
        ("I'm cold.", "by thunder,", "By thunder, I'm cold."),
        ("Rosa is cold.", "by thunder,", "By thunder, Rosa is cold."),
        ("Is the tea cold?", "I reckon", None),
        ("Drink the tea.", "I reckon", None),
        ("My dear, it is cold.", "sir", None),
        ("Stay Warm: Drink the tea.", "by thunder,", None),
        ("Run `ls`.", "sir", None),
        ("Here are the steps:", "sir", None),
    ],
)
def test_an_aside_goes_where_it_suits(sentence, aside, wanted):
    found = add_aside(sentence, {aside: 1}, Random(0), opens_with_name=sentence.startswith("Rosa"))
    assert found == (wanted or sentence)
