import json
from pathlib import Path

import pytest

import stylejax
from stylejax.data.corpora import catalogue

TEST = "context\tresponse\nHi.\tgood day to you\nHi.\they\nBye.\tsee you next week\nSo?\tso what\n"


@pytest.fixture
def score(cli):
    Path("test.tsv").write_text(TEST)

    def run(text, *arguments, test="test.tsv"):
        Path("replies.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("score", "--responses", "replies.txt", "--test", test, "--json", *arguments)

    return run


@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n"])
def test_an_empty_line_is_an_empty_reply_until_the_contexts_run_out(score, ending):
    scores = json.loads(score(f"\ufeffGood day to you\r\n\r\nso what{ending}").stdout)
    assert scores == stylejax.score(["good day to you", "", "so what"], "test.tsv")
    assert (scores["n"], scores["empty_rate"]) == (3, pytest.approx(1 / 3))
    assert scores["intervals"]["empty_rate"] == [0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\n", "there are 2 responses, and test.tsv has 3 contexts"),
        ("a\nb\nc\nd\n", "there are 4 responses, and test.tsv has 3 contexts"),
        ("", "there are 0 responses, and test.tsv has 3 contexts"),
        ("é\nb\nc\n".encode("cp1252"), "--encoding"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(score, text, message):
    result = score(text)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'Response\n"good, day"\nsee you\nso what\n'),
        ("a.tsv", "context\tresponse\nHi.\tgood, day\nBye.\tsee you\nSo?\tso what\n"),
        ("a.jsonl", '{"response": "good, day"}\n{"response": "see you"}\n{"response": "so what"}'),
    ],
)
@pytest.mark.parametrize("protocol", ["sacrebleu", pytest.param("mpdl", marks=pytest.mark.slow)])
def test_a_tables_syntax_and_a_lines_end_are_not_scored(score, cli, name, text, protocol):
    """Only the tokeniser of `mpdl`, which is on the hub, would make a token of a line's end."""
    Path(name).write_text(text)
    result = cli(
        "score", "--responses", name, "--test", "test.tsv", "--protocol", protocol, "--json"
    )
    lines = ["good, day\n", "see you\r\n", "so what"]
    assert json.loads(result.stdout) == stylejax.score(lines, "test.tsv", protocol=protocol)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judges": Path("judge")}, "judges is a list"),
        ({"metrics": len}, "metrics is a list"),
        ({"style": None}, "style must be 0 or 1"),
        ({"protocol": "latnet"}, "Did you mean latent"),
    ],
)
def test_a_mistaken_option_from_python_is_named(score, options, message):
    with pytest.raises(stylejax.UserError, match=message):
        stylejax.score(["a", "b", "c"], "test.tsv", **options)


def test_a_contexts_turns_are_listed_with_tabs_between_them(cli):
    Path("test.jsonl").write_text('{"context": ["Hi.", "So?"], "response": "Well."}\n')
    assert cli("score", "--test", "test.jsonl", "--contexts").stdout == "Hi.\tSo?\n"


def test_the_contexts_are_listed_in_the_order_that_replies_need(score, cli):
    assert cli("score", "--test", "test.tsv", "--contexts").stdout == "Hi.\nBye.\nSo?\n"


@pytest.mark.parametrize(
    ("protocol", "values"),
    [
        ("sacrebleu", {"bleu": 4.95, "chrf": 16.34, "dist_1": 0.0310, "dist_2": 0.1021}),
        ("latent", {"bleu_3": 0.393, "bleu_4": 0.115}),
    ],
)
def test_a_published_hreds_replies_get_their_known_scores(real_data, score, protocol, values):
    replies = (real_data / "dailydialog-multiref/hredf.txt").read_bytes()
    scores = json.loads(score(replies, "--protocol", protocol, test="dailydialog-multiref").stdout)
    assert {key: scores[key] for key in values} == pytest.approx(values, rel=0.005)


@pytest.mark.parametrize(
    ("corpus", "field", "values"),
    [
        ("tcfc", "references", {"bleu_1": 56.79, "bleu_2": 39.53, "distinct": 71.96}),
        ("tcfc", "styled_references", {"distinct": 62.81}),
        ("sdgc", "references", {"bleu_1": 47.79, "bleu_2": 25.28, "distinct": 60.14}),
    ],
)
def test_peoples_replies_get_their_known_scores(real_data, score, corpus, field, values):
    replies = [getattr(case, field)[0] for case in catalogue.load(corpus, "test")["test"]]
    scores = json.loads(score("\n".join(replies), "--protocol", "mpdl", test=corpus).stdout)
    assert {key: scores[key] for key in values} == pytest.approx(values, rel=0.005)
