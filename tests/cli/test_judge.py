import json
import re
from pathlib import Path

import numpy as np
import pytest

import stylejax
from stylejax.data.corpora import sample
from stylejax.evaluation.judges import load_judge
from stylejax.workflows.judge import judge_config
from tiny_bert import write_bert

TEXTS = ["I fancy it is late, my dear Watson.", "Okay, sure, sounds great.", "", "word " * 900]


@pytest.mark.slow
def test_a_bert_judge_learns_the_sample_and_opens_beside_an_svm(cli):
    text = " ".join(" ".join(pair) for pair in sample.load("transfer")["train"])
    write_bert(Path("tiny"), set(re.findall(r"\w+", text.lower())))
    options = "judge.pretrained=tiny", "judge.length=16", "judge.learning_rate=3e-3"
    options += "judge.batch_size=8", "judge.epochs=2"
    trained = json.loads(cli("judge", "quickstart", *options, "--out", "bert", "--json").stdout)
    assert trained["accuracy"] > 0.85
    judge = load_judge(Path("bert").rename("moved"))
    assert {"accuracy": judge.accuracy, "signature": judge.signature} == trained
    together = judge.probability(TEXTS)
    assert together[0] > 0.5 > together[1]
    alone = [load_judge("moved").probability([text])[0] for text in TEXTS[1:3]]
    np.testing.assert_allclose(alone, together[1:3], atol=1e-5)

    assert cli("judge", "quickstart", "judge.kind=svm", "--out", "svm").exit_code == 0
    Path("test.tsv").write_text("a\tb\nc\td\n")
    scores = stylejax.score(TEXTS[:2], "test.tsv", judges=["moved", "svm"])
    assert scores["style_accuracy/bert"] == scores["style_accuracy/svm"] == 50
    assert scores["style_intensity"] == pytest.approx(100 * together[:2].mean(), abs=1e-3)


def test_any_two_corpora_of_sentences_make_a_judge(cli):
    Path("sea.txt").write_text("".join(f"Arr, {at} bells!\n" for at in range(60)))
    Path("land.txt").write_text("".join(f"It is {at} o'clock.\n" for at in range(90)))
    corpora = "data.style=sea.txt", "judge.plain=land.txt"
    cli("judge", "quickstart", "judge.kind=svm", *corpora, "--out", "judge")
    sea, land = load_judge("judge").probability(["Arr, bells!", "It is one o'clock."])
    assert sea > 0.5 > land


def test_another_style_takes_the_place_of_a_presets_transfer_pairs(tmp_path):
    (tmp_path / "book.txt").write_text("Arr!")
    config = judge_config("mpdl-small", ["judge.kind=svm", f"data.style={tmp_path / 'book.txt'}"])
    assert config.data.transfer is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quickstart", "judge.kind=tree"], "judge.kind should be 'bert', 'svm' or 'relevance'"),
        (["quickstart", "judge.kind=svm", "judge.epochs=2"], "does not apply to an SVM"),
        (["quickstart", "judge.pretrained=./gpt2"], "is a gpt2, and stylejax has bert"),
        (["quickstart", "judge.kind=svm", "judge.plain=absent.txt"], "no file or folder absent"),
        (["quickstart", "train.steps=5"], "unknown key train"),
        (["quickstart", "judge.kind=relevance", "judge.plain=sample"], "to a relevance judge"),
        (["quickstart", "judge.kind=relevance", "data.keep_overlap=true"], "to a relevance judge"),
        (["quickstart", "judge.kind=relevance", "data.dialogue=null"], "needs data.dialogue"),
        (["mpdl-tiny", "data.style=sample"], "Set data.transfer=null"),
        (["quickstart", "judge.kind=svm", "--out", "gpt2"], "gpt2 is not an empty folder"),
    ],
)
def test_a_mistake_says_what_to_do(cli, arguments, message):
    Path("gpt2").mkdir()
    Path("gpt2/config.json").write_text('{"model_type": "gpt2"}')
    result = cli("judge", *arguments, *["--out", "judge"] * ("--out" not in arguments))
    assert (result.exit_code, Path("judge").exists()) == (2, False)
    assert message in result.stderr
