"""Relevance, a user's metrics and paired tests, in `score` and `compare`."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import stylejax
from judges import pretend

LETTERS = "abcdefghijklmnopqrstuvwxyz"
OWN = """
def letters(contexts, responses, references):
    return [len(reply) for reply in responses]

def seen(contexts, responses, references):
    rows = zip(contexts, responses, references)
    return (reply in some and turns[0][1:] == "?" for turns, reply, some in rows)

def short(contexts, responses, references):
    return [1.0]

def words(contexts, responses, references):
    return responses

def undefined(contexts, responses, references):
    return [float("nan")] * len(responses)

def bleu(contexts, responses, references):
    return [0] * len(responses)

def broken(contexts):
    pass
"""


@pytest.fixture
def command(cli, monkeypatch):
    """Each context's reference starts with its letter. So do half of the replies in half.txt."""
    pretend(monkeypatch)
    monkeypatch.delitem(sys.modules, "own", raising=False)
    Path("own.py").write_text(OWN)
    Path("test.tsv").write_text("".join(f"{it}?\t{it} it is.\n" for it in LETTERS))
    Path("half.txt").write_text("".join(f"{it} it is.\n" for it in LETTERS[:13] + "1" * 13))
    return lambda *arguments: cli(*arguments, "--test", "test.tsv")


def test_relevance_stands_beside_the_same_replies_shuffled_and_the_references(command):
    arguments = "score", "--responses", "half.txt", "--judge", "initial"
    scores = json.loads(command(*arguments, "--json").stdout)
    assert [scores["relevance"], scores["relevance_references"]] == pytest.approx([50, 80])
    assert scores["relevance_shuffled"] == pytest.approx(20)
    expected = stats.norm.interval(0.95, 50, 30 / 26**0.5)
    assert scores["intervals"]["relevance"] == pytest.approx(expected, abs=2.5)
    assert "|judge:relevance-initial|" in scores["signature"]
    assert "style_intensity" not in scores
    assert "relevance_references  80.0" in command(*arguments).stdout


def test_each_reply_has_a_line_with_its_own_scores(command):
    options = "--judge", "initial", "--metric", "own:seen", "--each"
    printed = command("score", "--responses", "half.txt", *options).stdout
    rows = list(map(json.loads, printed.splitlines()))
    assert (rows[0]["context"], rows[0]["response"]) == (["a?"], "a it is.")
    assert [(it["relevance"], it["seen"]) for it in rows] == [(80, 1)] * 13 + [(20, 0)] * 13
    assert (rows[0]["bleu"], rows[-1]["length"]) == pytest.approx((100, 4))


def test_compare_gives_scores_figures_and_the_paired_t_tests_verdict(command):
    lengths = np.random.default_rng(0).integers(5, 60, 26)
    more = lengths + np.tile([3, -2], 13) + (np.arange(26) < 8)
    for name, some in {"a.txt": lengths, "b.txt": more, "c.txt": lengths}.items():
        Path(name).write_text("".join("x" * length + "\n" for length in some))
    arguments = "compare", "a.txt", "b.txt", "c.txt", "--metric", "own:letters"
    first, longer, same = json.loads(command(*arguments, "--json").stdout)
    alone = stylejax.score(Path("a.txt").read_text().split(), "test.tsv", metrics=["own:letters"])
    assert first == {"system": "a.txt", "p": {}} | alone
    assert longer["letters"] == pytest.approx(more.mean())
    assert longer["p"]["letters"] == pytest.approx(stats.ttest_rel(more, lengths).pvalue, abs=0.05)
    assert same["p"] == dict.fromkeys(first["intervals"], 1)
    assert {"dist_2", "bleu", "letters"} < set(same["p"])
    assert f"p={longer['p']['letters']:.3f}" in command(*arguments).stdout.splitlines()[-2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--metric own:absent", "--metric: cannot import own:absent"),
        ("--metric own:short", "a number for each of the 26 replies"),
        ("--metric own:words", "a number for each of the 26 replies"),
        ("--metric own:undefined", "gave nan for 'a it is.'"),
        ("--metric own:bleu", "already a score named bleu"),
        ("--metric own:broken", "the metric broken failed with TypeError"),
        ("--judge initial --judge initial", "one relevance judge"),
    ],
)
def test_a_faulty_metric_is_named(command, arguments, message):
    result = command("score", "--responses", "half.txt", *arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_compare_names_the_file_that_does_not_fit(command):
    Path("few.txt").write_text("a\n")
    assert "few.txt: there are 1 responses" in command("compare", "half.txt", "few.txt").stderr
    assert "two files" in command("compare", "half.txt").stderr


def test_python_compares_lists_on_records_as_the_command_does_files(command):
    Path("none.txt").write_text("No.\n" * 26)
    printed = json.loads(command("compare", "half.txt", "none.txt", "--json").stdout)
    records = [{"context": f"{it}?", "response": f"{it} it is."} for it in LETTERS]
    systems = {"half.txt": Path("half.txt"), "none.txt": ["No."] * 26}
    assert stylejax.compare(systems, records) == printed


@pytest.mark.parametrize(
    ("systems", "test", "message"),
    [
        ([["a"], ["b"]], "sample", "two systems or more"),
        ({"a": "a.txt", "b": "b.txt"}, "sample", "a list of strings, one for each context, or"),
        ({"a": ["a"], "b": ["b"]}, [("Hi.", "Hello.")], "a list of {"),
        ({"a": ["a"], "b": ["b"]}, [{"context": "Hi.", "answers": [[]]}], "the list, record 1"),
        ({"a": ["a"], "b": ["b"]}, [{"context": object()}], "test: .* not JSON"),
        ({"a": ["a"], "b": []}, [{"context": "Hi."}], "0 responses, and the list of records has 1"),
    ],
)
def test_python_names_a_mistake_in_the_systems_or_the_records(systems, test, message):
    with pytest.raises(stylejax.UserError, match=message):
        stylejax.compare(systems, test)


def test_python_names_a_wrong_option_and_a_dict_of_overrides(tmp_path):
    with pytest.raises(stylejax.UserError, match=r"no option judge\. Did you mean judges"):
        stylejax.compare({"a": ["a"], "b": ["b"]}, [{"context": "Hi."}], judge=[])
    with pytest.raises(stylejax.UserError, match=r"no option strength\. Did you mean strengths"):
        stylejax.evaluate(tmp_path, strength=1)
    with pytest.raises(stylejax.UserError, match="is a list of settings, and not a dict"):
        stylejax.judge("quickstart", {"judge.kind": "svm"}, out=tmp_path)
