import pytest

from stylejax.data.records import Case
from stylejax.data.text.names import Names
from stylejax.evaluation.metrics.scorer import Scorer

BOOK = [
    "Good morning, Mr. Quillfeather, and how is Mrs. Brown?",
    "It is a brown dog, said Tamsin, and I think it is the brown one from Monday.",
    "Surely not, said Tamsin slowly.",
    "So I told Quillfeather's cook, Mr. and Mrs. Brown being out.",
    "It is late, he said slowly, and Don, said Don, I don't care.",
    "We must go, said slowly the cook.",
]


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("reply", "context", "strays"),
    [
        ("Thank you, Mr. Quillfeather.", "Here you are.", {"quillfeather"}),
        ("tamsin 's late .", "Well?", {"tamsin"}),
        ("Hello, Tamsin.", "I am TAMSIN's aunt.", set()),
        ("Brown bread, slowly, on Monday. Surely I don't, Mr. Jones.", "Well?", set()),
        ("thanks, mrs. brown.", "Well?", {"brown"}),
        ("Ask old Brown.", "Well?", {"brown"}),
    ],
)
def test_a_name_strays_if_the_context_lacks_it(lower, reply, context, strays):
    names = Names.find([text.lower() if lower else text for text in BOOK])
    assert names.strays(reply, [context, "Go on."]) == strays


def test_the_rate_counts_replies_and_not_names():
    scorer = Scorer([Case(("Hi.",), ("Hello.",))] * 4, "sacrebleu", 1, style_corpus=BOOK)
    replies = ["Tamsin and Quillfeather!", "Hello.", "", "Yes."]
    assert scorer(replies).scores["stray_name_rate"] == 0.25


def test_holmes_has_names_though_it_has_no_capitals(real_data):
    lines = (real_data / "holmes/bias_nonc_train.txt").read_text().splitlines()
    names = Names.find(lines)
    assert {"holmes", "watson", "sherlock", "lestrade"} < names.sure
    assert not names.strays("I hope the small white house is good, sir.", [])
