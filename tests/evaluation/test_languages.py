"""Scores in other languages than English, against sacreBLEU and values worked out by hand."""

import json
from pathlib import Path

import pytest
import sacrebleu

import stylejax
from outcomes import rows, unpack
from stylejax.decoding.rerank import NgramClassifiers
from stylejax.evaluation.judges import load_judge
from stylejax.workflows.prepare import read_corpora

# By language: sacreBLEU's tokeniser, two references, and two replies that are partly right.
CASES = {
    "zh": (
        "zh",
        ["雨停了。她走到门口。", "院子里只有一只山羊。"],
        ["雨停了。他走到门口。", "院子里有一只goat。"],
    ),
    "ja": (
        "char",
        ["雨が止んだので外に出た。", "庭にはヤギがいます。"],
        ["雨が止んだから外に出た。", "庭にはネコがいます。"],
    ),
    "hi": (
        "intl",
        ["बारिश रुक गई और वह बाहर गई।", "आँगन में एक बकरी खड़ी है।"],
        ["बारिश रुक गई और वह सो गई", "आँगन में एक गाय खड़ी है।"],
    ),
    "de": (
        "13a",
        ["Wie geht 's der Ziege heute früh?", "Sie hat sich selbst bedient, glaube ich."],
        ["Wie geht's der Ziege heute früh?", "Sie hat sich selbst geholfen, glaube ich."],
    ),
}
THINGS = "山水火木金土日月星云风雨雪花草树鸟鱼马牛羊狗猫茶酒米面书笔纸门窗床桌车船路桥田海"


def write_test_set(references):
    lines = [f"{index}?\t{text}\n" for index, text in enumerate(references)]
    Path("test.tsv").write_text("context\tresponse\n" + "".join(lines), "utf-8")


@pytest.mark.parametrize("language", CASES)
def test_the_references_language_chooses_sacrebleus_tokeniser(cli, language):
    tokeniser, references, replies = CASES[language]
    write_test_set(references)
    scores = stylejax.score(replies, "test.tsv")
    bleu = sacrebleu.corpus_bleu(replies, [references], lowercase=True, tokenize=tokeniser)
    chrf = sacrebleu.CHRF(lowercase=True).corpus_score(replies, [references])
    assert 20 < bleu.score < 90
    assert [scores["bleu"], scores["chrf"]] == pytest.approx([bleu.score, chrf.score])
    assert f"|lang:{language}|tok:plain-words+{tokeniser}|" in scores["signature"]
    assert stylejax.score(references, "test.tsv")["bleu"] == pytest.approx(100)


def test_chinese_rates_count_characters(cli):
    Path("test.tsv").write_text("context\tresponse\n你好吗\t我很好。\n再见\t明天见。\n", "utf-8")
    scores = stylejax.score(["你好你好", "好的"], "test.tsv")
    expected = {"dist_1": 3 / 6, "dist_2": 3 / 6, "length": 3, "echo_rate": 2 / 4}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_the_language_may_be_given_and_must_be_a_code(cli):
    write_test_set(references := CASES["zh"][1])
    Path("replies.txt").write_text("\n".join(references), "utf-8")
    command = "score", "--responses", "replies.txt", "--test", "test.tsv", "--language"
    assert "protocol:sacrebleu|tok:plain-words+13a|" in cli(*command, "en").stdout
    assert "ISO 639-1 code, such as de or zh, not 'zh-CN'" in cli(*command, "zh-CN").stderr


def test_german_has_a_copy_rate_and_no_stray_name_rate(cli):
    _, references, replies = CASES["de"]
    write_test_set(references)
    book = [f"Im Jahr {year} stand die Ziege vor dem Haus." for year in range(1800, 1840)]
    for name, lines in {"book.txt": book, "a.txt": replies, "b.txt": references}.items():
        Path(name).write_text("\n".join(lines), "utf-8")
    options = "--test", "test.tsv", "--style-corpus", "book.txt"
    for command in (["score", "--responses", "a.txt"], ["compare", "a.txt", "b.txt"]):
        printed = cli(*command, *options).stdout
        assert "copy_rate" in printed
        assert "stray_name_rate" not in printed


@pytest.mark.slow
def test_a_chinese_run_replies_is_judged_and_is_reported_by_characters(cli, tiny):
    pairs = [(a, b) for a in THINGS for b in THINGS[:8] if a != b]
    chats = "".join(f"你喜欢{a}还是{b}？\t我觉得{a}比{b}好。\n" for a, b in pairs)
    Path("chats.tsv").write_text(f"context\tresponse\n{chats}", "utf-8")
    Path("book.txt").write_text("".join(f"吾观{a}胜于{b}也。\n" for a, b in pairs), "utf-8")
    keys = ["method=s2s", "data.dialogue=chats.tsv", "data.style=book.txt", "data.test=null"]
    run = stylejax.train(tiny, keys, out="run")
    words = json.loads(Path("run/vocabulary.json").read_text())["words"][4:]
    assert set(words) == set(THINGS + "你喜欢还是？我觉得比好。吾观胜于也")
    assert " " not in run.respond(["你喜欢茶还是酒？"])[0]

    cli("report", "run", "--protocol", "sacrebleu", "--out", "report")
    (saved,) = Path("run/eval").glob("*/scores.json")
    (scores,) = json.loads(saved.read_text())["scores"]
    assert "|lang:zh|tok:plain-words+zh|" in scores["signature"]
    table = rows("report/results-styled.csv")
    assert float(table[-1]["length"]) == len("我觉得山比水好。")
    for found in (scores, table[0]):
        assert "copy_rate" in found
        assert "stray_name_rate" not in found
    styled, plain = load_judge("run/judge").probability(["吾观天地也。", "我觉得天地好。"])
    assert styled > 0.8 > 0.2 > plain

    reranker = NgramClassifiers.fit(read_corpora(run.config))
    assert reranker.probability(["吾观天地也。"]) > 0.5 > reranker.probability(["我觉得天地好。"])


def test_a_run_keeps_the_language_that_it_began_in(run):
    manifest = json.loads((run / "run.json").read_text())
    assert manifest["language"] == "en"
    (run / "run.json").write_text(json.dumps(manifest | {"language": "de"}))
    assert read_corpora(stylejax.load(run).config, run=run).language == "de"


def test_a_run_of_an_older_release_is_english(cli):
    unpack("latent-typed", ".")
    assert stylejax.load("run").config.data.language == "en"
