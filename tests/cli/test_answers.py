"""Test sets with answers or with only contexts, and replies that have line breaks."""

import json
import shutil
from pathlib import Path

import pytest
import sacrebleu

import stylejax
from outcomes import rows
from stylejax.data.loader import load_test_set
from stylejax.data.records import Case

MIXED = [
    {"context": "Capital of Japan?", "answers": ["Tokyo", "Edo"]},
    {"context": ["Hi.", "Legs of a spider?"], "answers": [8, "eight"]},
    {"context": "I can't sleep."},
    {"context": "Tea?", "response": "yes please , with milk", "answers": None},
]


def write(name, items):
    Path(name).write_text("".join(json.dumps(item) + "\n" for item in items))
    return name


@pytest.mark.parametrize(
    ("answer", "reply", "right"),
    [
        ("Tokyo", "It is **TOKYO**, sir.", True),
        ("Tokyo", "Well:\n- Tokyo's the one", True),
        ("ice", "It is nice, and iced.", False),
        ("New York", "New\nYork—of course", True),
        ("New York", "York is new.", False),
        ("3", "It is 3.", True),
        ("3", "It is 3.5, or 1,3, or 30.", False),
        ("O'Neill (Eugene)", "o’neill (eugene)", True),
        ("can", "You can't.", False),
        ("东京", "日本的首都是东京。", True),
    ],
)
def test_an_answer_counts_only_as_whole_words(cli, answer, reply, right):
    test = write("test.jsonl", [{"context": "Well?", "answers": [answer, " "]}])
    scores = stylejax.score([reply], test, language="en" if answer.isascii() else "zh")
    assert scores["answer_accuracy"] == 100 * right
    assert not {"bleu", "chrf", "bleu_shuffled"} & scores.keys()


def test_each_score_is_of_just_the_cases_that_can_have_it(cli):
    test, replies = write("test.jsonl", MIXED), ["Edo.", "Six.", "Tokyo", "yes please , with it"]
    scores = stylejax.score(replies, test)
    assert (scores["n"], scores["answer_accuracy"]) == (4, 50)
    expected = sacrebleu.corpus_bleu(replies[3:], [[MIXED[3]["response"]]]).score
    assert [scores["bleu"], *scores["intervals"]["bleu"]] == pytest.approx([expected] * 3)
    write("a.jsonl", replies)
    write("b.jsonl", ["Kyoto,\nor Tokyo.", "1. Count.\n\n2. Get 8.", "", ""])
    _, better = json.loads(cli("compare", "a.jsonl", "b.jsonl", "--test", test, "--json").stdout)
    assert [better["answer_accuracy"], *better["intervals"]["answer_accuracy"]] == [100] * 3
    assert 0.2 < better["p"]["answer_accuracy"] < 1
    each = cli("score", "--responses", "a.jsonl", "--test", test, "--each").stdout.splitlines()
    assert [json.loads(line).get("answer_accuracy") for line in each] == [100, 0, None, None]


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("a.txt", "Why, then?\n\nWho?\n", ()),
        ("a.csv", 'id,prompt\n1,"Why, then?"\n2,\n3,Who?\n', ()),
        ("a.json", '[{"question": "Why, then?"}, {"question": ["Who?"]}]', ()),
        ("a.csv", "Question;Answers\nWhy, then?;\nWho?;Ann\nWho?;['Bo', 'Ann']\n", ("Ann", "Bo")),
    ],
)
def test_a_test_set_needs_no_references(cli, name, text, answers):
    Path(name).write_text(text)
    assert load_test_set(name, "utf-8") == [Case(("Why, then?",)), Case(("Who?",), answers=answers)]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"context": "Tea?", "said_back": "Yes, with milk."}, "has no response column"),
        ({"context": "Tea?", "answers": [{"text": "Yes"}]}, "line 1: the answers must be text"),
    ],
)
def test_replies_or_answers_that_cannot_be_read_are_not_passed_over(cli, item, message):
    with pytest.raises(stylejax.UserError, match=message):
        load_test_set(write("test.jsonl", [item, item]), "utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("items", [MIXED, MIXED[2:3]])
def test_eval_and_report_take_such_sets_and_replies_of_several_lines(
    run_of, cli, monkeypatch, items
):
    reply = "Try these:\n\n1. Tokyo\r\n2. tea\twith milk"
    run, test = shutil.copytree(run_of("s2s").path, Path("run")), write("test.jsonl", items)
    monkeypatch.setattr("stylejax.Run.respond", lambda _, some, *__: [reply] * len(some))
    options = "--set", f"data.test={test}", "--protocol", "sacrebleu"
    (row,) = json.loads(cli("eval", run, *options, "--style", "1", "--json").stdout)
    assert row.get("answer_accuracy") == (50 if items[1:] else None)
    (saved,) = run.glob("eval/*/responses-0.txt")
    assert saved.read_text() == "Try these: 1. Tokyo 2. tea with milk\n" * len(items)
    given = "--responses", saved, "--test", test, "--judge", run / "judge", "--json"
    again = json.loads(cli("score", *given).stdout)
    assert again["intervals"].items() <= row["intervals"].items()
    assert "the references" not in cli("eval", run, *options).stdout

    monkeypatch.setattr("stylejax.workflows.report.analyse", lambda *_: dict.fromkeys(ANALYSES))
    cli("report", run, *options, "--out", "report")
    first = rows("report/results-styled.csv")[0]
    assert ("answer_accuracy low" in first) == ("bleu" in first) == bool(items[1:])
    assert rows("report/replies.csv")[0]["reply"] == "Try these: 1. Tokyo 2. tea with milk"


ANALYSES = "probes", "mds", "tsne"


def test_a_test_set_without_answers_keeps_the_digest_of_its_saved_evaluations(run, cli):
    Path("test.tsv").write_text("Hi.\tHello.\n")
    stylejax.evaluate(run, strengths=[0], overrides=["data.test=test.tsv"])
    (scores,) = run.glob("eval/*/scores.json")
    # This is the start of the SHA-256 of `[[["Hi."], ["Hello."], []]]`.
    assert json.loads(scores.read_text())["settings"]["cases"] == "cd70f173"


def test_webquestions_has_its_published_sizes(real_data):
    test, validation = (load_test_set(f"webquestions{it}", "utf-8") for it in ("", "-validation"))
    assert (len(test), len(validation)) == (2032, 755)
    assert validation[2] == Case(("where is rome italy located on a map?",), answers=("Rome",))


@pytest.mark.parametrize(
    "text",
    [
        "question,answers,answers_2\nLegs?,eight,8\n",
        "Question,Answers,Answer 2\nLegs?,eight,8\n",
        "question,answers 1,answers 2\nLegs?,eight,8\n",
        "question,answers\nLegs?,eight | 8\n",
        "question,answers\nLegs?,eight; 8;\n",
    ],
)
def test_a_table_may_give_several_answers_in_several_ways(cli, text):
    Path("a.csv").write_text(text)
    assert [stylejax.score([it], "a.csv")["answer_accuracy"] for it in ("8", "Eight")] == [100] * 2


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ('question,answers\nLegs?,"eight, 8"\n', "'eight, 8' is one answer"),
        ("question,answer\nLegs?,8\n", "For answer_accuracy, name it answers"),
    ],
)
def test_answers_that_may_be_meant_otherwise_get_a_notice(cli, text, notice):
    Path("a.csv").write_text(text)
    Path("replies.txt").write_text("8\n")
    assert notice in cli("score", "--responses", "replies.txt", "--test", "a.csv").stderr
