import dataclasses
import math
import tracemalloc

import numpy as np
import pytest
import sacrebleu

from stylejax.data.records import Case
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.metrics import ngrams
from stylejax.evaluation.metrics.bootstrap import interval, resample
from stylejax.evaluation.metrics.protocols import plain_words
from stylejax.evaluation.metrics.scorer import Scorer
from stylejax.models.ngram import NgramModel

# Gives 0.9 to a text with "pray" in it, and 0.1 to any other.
JUDGE = SvmJudge(NgramModel([1], {"pray": 2}, -1), math.log(9), 0, lowercase=True, accuracy=1)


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
    scores = Scorer(cases, "sacrebleu", 0)(replies).scores
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(replies, streams).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(replies, streams).score)


def test_the_latent_protocol_takes_each_reference_as_a_segment():
    cases = [Case(("x",), ("pray b c d", "pray b c e f g"))]
    scores = Scorer(cases, "latent", 1, [JUDGE])(["pray b c d"]).scores
    brevity = math.exp(1 - 10 / 8)
    assert scores["bleu_3"] == pytest.approx(100 * 3 / 4 * brevity)
    assert scores["bleu_4"] == pytest.approx(100 * 1 / 2 * brevity)
    assert scores["mean"] == pytest.approx(2 / (1 / 0.9 + 1 / (50 * brevity)))


def test_rates_worked_out_by_hand():
    cases = [Case(("Go home now.", "Why?"), ("a",)), Case(("x",), ("b",)), Case(("y",), ("c",))]
    scorer = Scorer(cases, "sacrebleu", 0, [JUDGE], style_corpus=["pray go ."])
    scores = scorer(["go home go home", "Pray go.", ""]).scores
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
    scored = [Scorer(cases, "sacrebleu", style)(["pray take a seat"]) for style in (0, 1)]
    assert [each.scores["bleu"] for each in scored] == pytest.approx([0, 100])


def test_shuffling_hurts_only_replies_that_depend_on_their_context():
    replies = [" ".join(map(str, row)) for row in np.arange(200).reshape(50, 4)]
    scorer = Scorer([Case(("x",), (reply,)) for reply in replies], "sacrebleu", 0)
    fitting, constant = scorer(replies).scores, scorer(replies[:1] * 50).scores
    assert fitting["bleu_shuffled"] < 10 < fitting["bleu"]
    assert constant["bleu_shuffled"] == constant["bleu"] > 0


def test_each_of_several_judges_has_its_own_keys_and_the_first_has_the_plain_ones():
    contrary = dataclasses.replace(JUDGE, slope=-JUDGE.slope)
    scores = Scorer([Case(("x",), ("a",))], "sacrebleu", 1, [JUDGE, contrary])(["pray"]).scores
    keys = [f"style_intensity/{judge.signature}" for judge in (JUDGE, contrary)]
    assert [scores[key] for key in ("style_intensity", *keys)] == pytest.approx([90, 90, 10])


def test_a_resample_scores_as_sacrebleu_scores_the_same_contexts():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(list("abc"), random.integers(4, 9))) for _ in range(40)]
    replies, references = np.array(texts[:20]), np.array(texts[20:])
    cases = [Case(("x",), (reference,)) for reference in references]
    resampled, drawing = Scorer(cases, "sacrebleu", 0)(replies).resampled, np.random.RandomState(0)
    for value in resampled["bleu"][:3]:
        drawn = drawing.randint(20, size=20)
        expected = sacrebleu.corpus_bleu(replies[drawn].tolist(), [references[drawn].tolist()])
        assert value == pytest.approx(expected.score)


def test_chrf_and_each_replys_own_scores_are_sacrebleus_on_odd_texts():
    random = np.random.default_rng(0)

    def text(least):
        return " ".join(random.choice(["a", "bc", "def"], random.integers(least, 7)))

    cases = [Case(("x",), (text(1), text(1), text(1))) for _ in range(60)]
    replies, scorer = [text(0) for _ in cases], Scorer(cases, "sacrebleu", 0)
    streams = list(zip(*(case.references for case in cases), strict=True))
    scores = scorer(replies).scores
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(replies, streams).score)
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(replies, streams).score)
    for own, reply, case in zip(scorer.each(replies), replies, cases, strict=True):
        assert own["bleu"] == pytest.approx(sacrebleu.sentence_bleu(reply, case.references).score)
        assert own["chrf"] == pytest.approx(sacrebleu.sentence_chrf(reply, case.references).score)


@pytest.mark.parametrize("protocol", ["sacrebleu", "latent"])
def test_memory_grows_with_the_references_and_not_with_contexts_times_references(protocol):
    def peak(contexts, references):
        cases = [Case(("x",), ("a",))] * contexts + [Case(("y",), ("b",) * references)]
        tracemalloc.start()
        Scorer(cases, protocol, 0)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(1500, 1500) < 1.2 * (peak(1500, 1) + peak(1, 1500))


def test_distincts_interval_covers_what_other_test_sets_of_that_size_give():
    random = np.random.default_rng(0)

    def draw():
        replies = [" ".join(map(str, random.zipf(1.3, random.integers(2, 12)))) for _ in range(100)]
        return ngrams.distinct(replies, "dist_2", 2)

    values = [draw().whole()["dist_2"] for _ in range(300)]
    ends = np.array([interval(resample([draw()])["dist_2"]) for _ in range(40)])
    assert np.mean((ends[:, 0] < np.mean(values)) & (np.mean(values) < ends[:, 1])) >= 0.9
    assert np.diff(ends).mean() == pytest.approx(2 * 1.96 * np.std(values), rel=0.25)


def test_the_unseen_part_scores_as_a_test_set_of_its_own():
    replies = ["pray sit down here", "a b c d", "pray a b c", "go to bed now"]
    cases = [Case((reply[::-1],), (f"{reply} e",)) for reply in replies]
    unseen = Scorer(cases, "sacrebleu", 1, [JUDGE], unseen=[1, 2])(replies).scores["unseen"]
    alone = Scorer(cases[1:3], "sacrebleu", 1, [JUDGE])(replies[1:3]).scores
    for key in ("bleu", "dist_1", "style_intensity"):
        assert (unseen[key], unseen["intervals"][key]) == (alone[key], alone["intervals"][key])
