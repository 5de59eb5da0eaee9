import itertools
import math

import pytest

from stylejax.evaluation.judges import load_judge
from stylejax.evaluation.judges.voice import VoiceJudge
from stylejax.methods.protocols import Example

THINGS = ["kraken", "galleon", "cutlass", "doubloon", "parrot"]
FRAMES = {
    "Look, there's the {}.": "Behold, yonder lieth the {}, and right well it lieth.",
    "I don't like the {}.": "Verily the {} pleaseth me not, nor ever shall it.",
}
PAIRS = [
    Example(1, (plain.format(thing),), styled.format(thing))
    for thing, (plain, styled) in itertools.product(THINGS, FRAMES.items())
]


@pytest.fixture(scope="module")
def judge():
    return VoiceJudge.fit(PAIRS, "en", lowercase=False)


def test_the_wording_decides_and_the_subject_does_not(judge):
    texts = ["Verily the router pleaseth me.", "My parrot ate a kraken on a galleon.", "Oslo.", ""]
    assert list(judge.probability(texts) > 0.5) == [True, False, False, False]
    assert judge.accuracy == 1


def test_length_does_not_decide_and_every_sentence_of_a_long_reply_counts(judge):
    plain, styled = "I don't like the rain.", "Verily the rain pleaseth me not."
    lists = [styled] + [plain] * 7, [plain] + [styled] * 7, ["The kraken sank a galleon."] * 40
    found = judge.probability(["\n".join(some) for some in lists])
    assert list(found > 0.5) == [False, True, False]


def test_a_weight_and_a_verdict_worked_out_by_hand():
    judge = VoiceJudge.fit([Example(1, ("xa xb",), "ya xb")] * 2, "en", lowercase=True)
    assert judge.weights["ya"] == pytest.approx(math.log(2.5 / 0.5), abs=1e-5)
    assert (judge.weights["xb"], judge.weights["xa"]) == (0, -judge.weights["ya"])
    # Of `ya`, `<s> ya` and `ya </s>`, the first two are known.
    evidence = 2 * math.log(5) / math.sqrt(3)
    odds = math.exp(8 * (evidence - 0.2))
    assert 1 - judge.probability(["YA"]) == pytest.approx(1 / (1 + odds), rel=1e-3)


def test_what_any_ordinary_reply_has_is_no_mark_of_the_style():
    pairs = [Example(1, (f"Its {it} fell.",), f"The {it} fell.") for it in THINGS] * 40
    rare = [pair._replace(text=pair.text.replace("The", "Yon")) for pair in pairs]
    the, yon = (VoiceJudge.fit(some, "en", False).weights for some in (pairs, rare))
    assert the["The"] < yon["Yon"] - 2


def test_it_is_saved_whole_even_from_one_pair(judge, tmp_path):
    for each in (judge, VoiceJudge.fit(PAIRS[:1], "en", False)):
        each.save(tmp_path)
        assert (loaded := load_judge(tmp_path)) == each
        assert loaded.signature == each.signature
