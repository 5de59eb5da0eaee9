import math

import numpy as np
import pytest
import sacrebleu
from stylejax.evaluation.judge import Judge

from stylejax.data.corpora import catalogue
from stylejax.data.records import Case
from stylejax.evaluation.metrics import Scorer
from stylejax.evaluation.protocols import plain_words
from stylejax.models.ngram import NgramModel

# Gives 0.9 to a text with "pray" in it, and 0.1 to any other.
JUDGE = Judge(NgramModel([1], {"pray": 2}, -1), math.log(9), 0, lowercase=True, accuracy=1)


@pytest.mark.parametrize(
    "text",
    ["I don't know, I'll ask.", "i do n't know , i 'll ask .", "I don ’ t know , I ' ll ask."],
)
def test_spacing_and_case_earn_nothing(text):
    assert plain_words(text) == "i don't know , i'll ask ."


def test_the_default_protocol_is_sacrebleu_on_all_references_that_are_not_empty():
    cases = [
        Case(("a",), ("we shall go to the park now", "", "let us go to the park")),
        Case(("b",), ("the cat sat on the mat",)),
    ]
    replies = ["let us go to the park now", "the cat sat on a hat"]
    streams = [[case.references[0] for case in cases], [cases[0].references[2], None]]
    scores = Scorer(cases, "sacrebleu", 0)(replies)
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(replies, streams).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(replies, streams).score)


def test_the_latent_protocol_takes_each_reference_as_a_segment():
    cases = [Case(("x",), ("pray b c d", "pray b c e f g"))]
    scores = Scorer(cases, "latent", 1, JUDGE)(["pray b c d"])
    brevity = math.exp(1 - 10 / 8)
    assert scores["bleu_3"] == pytest.approx(100 * 3 / 4 * brevity)
    assert scores["bleu_4"] == pytest.approx(100 * 1 / 2 * brevity)
    assert scores["mean"] == pytest.approx(2 / (1 / 0.9 + 1 / (50 * brevity)))


def test_rates_worked_out_by_hand():
    cases = [Case(("Go home now.", "Why?"), ("a",)), Case(("x",), ("b",)), Case(("y",), ("c",))]
    scorer = Scorer(cases, "sacrebleu", 0, JUDGE, style_corpus=["pray go ."])
    scores = scorer(["go home go home", "Pray go.", ""])
    expected = {
        "n": 3,
        "dist_1": 4 / 7,
        "dist_2": 4 / 7,
        "echo_rate": 2 / 5,
        "empty_rate": 1 / 3,
        "copy_rate": 1 / 3,
        "length": 7 / 3,
        "style_intensity": (10 + 90 + 10) / 3,
        "style_accuracy": 200 / 3,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert (
        f"protocol:sacrebleu|tok:plain-words+13a|style:0|judge:{JUDGE.signature}"
        in scorer.signature
    )


def test_style_picks_the_references_where_there_are_two_kinds():
    cases = [Case(("x",), ("sit down over there",), ("pray take a seat",))]
    bleus = [Scorer(cases, "sacrebleu", style)(["pray take a seat"])["bleu"] for style in (0, 1)]
    assert bleus == pytest.approx([0, 100])


def test_shuffling_hurts_only_replies_that_depend_on_their_context():
    replies = [" ".join(map(str, row)) for row in np.arange(200).reshape(50, 4)]
    scorer = Scorer([Case(("x",), (reply,)) for reply in replies], "sacrebleu", 0)
    fitting, constant = scorer(replies), scorer(replies[:1] * 50)
    assert fitting["bleu_shuffled"] < 10 < fitting["bleu"]
    assert constant["bleu_shuffled"] == constant["bleu"] > 0


@pytest.mark.parametrize(
    ("protocol", "values"),
    [
        ("sacrebleu", {"bleu": 4.95, "chrf": 16.34, "dist_1": 0.0310, "dist_2": 0.1021}),
        ("latent", {"bleu_3": 0.393, "bleu_4": 0.115}),
    ],
)
def test_a_published_hreds_replies_get_their_known_scores(real_data, protocol, values):
    cases = catalogue.load("dailydialog-multiref", "test")["test"]
    replies = (real_data / "dailydialog-multiref/hredf.txt").read_text("utf-8").splitlines()
    scores = Scorer(cases, protocol, 0)(replies)
    assert {key: scores[key] for key in values} == pytest.approx(values, rel=0.005)


@pytest.mark.parametrize(
    ("corpus", "values"), [("tcfc", [56.79, 39.53, 71.96]), ("sdgc", [47.79, 25.28, 60.14])]
)
def test_peoples_plain_replies_get_their_known_scores_against_the_styled(real_data, corpus, values):
    cases = catalogue.load(corpus, "test")["test"]
    scores = Scorer(cases, "mpdl", 1)([case.references[0] for case in cases])
    assert [scores["bleu_1"], scores["bleu_2"], scores["distinct"]] == pytest.approx(values, 0.005)
