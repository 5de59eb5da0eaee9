"""`score` and `generate` read their files however those were saved."""

import json
import shutil
from pathlib import Path

import pytest

from stylejax.data.formats.contexts import read_contexts
from stylejax.data.formats.replies import read_replies
from stylejax.errors import UserError

CONTEXTS = [("Tea?",), ("Hi.", "Well?"), ("Why?",)]
REPLIES = ["Yes, do.", 'He said "no".', "So."]


@pytest.fixture
def score(cli):
    shutil.copytree(Path(__file__).with_name("scoring"), ".", dirs_exist_ok=True)
    return lambda test, *others: cli("score", "--test", test, "--json", *others)


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text)
        return read_replies(tmp_path / name, "utf-8", CONTEXTS)

    return read


@pytest.mark.parametrize(
    ("test", "replies"),
    [
        ("test.csv", "lines.json"),
        ("test.csv", "reordered.csv"),
        ("curly_test.csv", "straight.txt"),
        ("curly_test.csv", "decomposed.txt"),
        ("two_references.csv", "second_reference.txt"),
    ],
)
def test_perfect_replies_score_100(score, test, replies):
    result = score(test, "--responses", replies)
    assert [json.loads(result.stdout)[key] for key in ("bleu", "chrf")] == pytest.approx([100] * 2)
    assert not result.stderr


@pytest.mark.parametrize(
    ("replies", "warning"), [("one_empty.csv", ""), ("first_missing.txt", "line 5 is blank")]
)
def test_an_empty_reply_counts_and_one_that_may_be_a_slip_is_named(score, replies, warning):
    result = score("test.csv", "--responses", replies)
    assert [json.loads(result.stdout)[key] for key in ("n", "empty_rate")] == [5, 0.2]
    assert warning in result.stderr
    assert bool(warning) == bool(result.stderr)


def test_a_folders_test_set_is_its_test_split(score):
    assert json.loads(score("folder", "--contexts").stdout) == {"context": ["Any cake?"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Context;Reference 1;Reference 2;response\nTea?;a b c d;e f g h;x\n"),
        ("a.tsv", "context\treply\treply\nTea?\ta b c d\te f g h\n"),
        ("a.jsonl", '{"context": ["Tea?"], "references": ["a b c d", "e f g h"]}'),
        ("a.json", '[{"prompt": "Tea?", "response": ["a b c d", "", "e f g h"]}]'),
    ],
)
def test_every_reference_counts_however_they_are_listed(score, name, text):
    Path(name).write_text(text)
    for reply in ("a b c d", "e f g h"):
        Path("reply.txt").write_text(reply)
        scores = json.loads(score(name, "--responses", "reply.txt").stdout)
        assert scores["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", 'Yes, do.  \n\nHe said "no".\n\nSo.\n\n'),
        ("a.txt", 'Response\nYes, do.\nHe said "no".\nSo.\n'),
        ("a.txt", "\n".join(json.dumps({"response": it}) for it in REPLIES)),
        ("a.txt", 'Why?\tSo.\nHi.\tWell?\tHe said "no".\nTea?\tYes, do.\n'),
        ("a.txt", 'id\treply\n1\t"Yes, do."\n2\t"He said ""no""."\n3\tSo.\n'),
        ("a.csv", '```csv\nresponse\n"Yes, do."\n"He said ""no""."\nSo.\n```\n'),
        ("a.json", json.dumps(REPLIES, indent=1)),
        ("a.csv", '"Yes, do."\n"He said ""no""."\nSo.\n'),
        ("a.csv", 'My replies\n\nresponse\nYes, do.\n"He said ""no""."\n\nSo.\n'),
        ("a.csv", 'Why?;So.\nTea?;Yes, do.\nHi. Well?;"He said ""no""."\n'),
        (
            "a.csv",
            'prompt;prediction\nWHY ?;So.\n;\nTea?;Yes, do.\nWell?;He said "no".\nTea?;Yes, do.',
        ),
        ("a.csv", 'prompt;output\nQ: Tea? A:;Yes, do.\nQ: Well? A:;He said "no".\nQ: Why? A:;So.'),
    ],
)
def test_replies_are_the_same_in_any_layout(read, name, text):
    assert read(name, text) == REPLIES


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "response\na\n\nc\n\n\n"),
        ("a.csv", 'response\n\na\n""\nc\n'),
        ("a.csv", "id,response\n1,a\n\n2,\n3,c\n"),
        ("a.json", '["a", null, "c"]'),
        ("a.jsonl", '{"response": "a"}\n{"response": null}\n{"response": "c"}'),
    ],
)
def test_an_empty_reply_keeps_its_place(read, name, text):
    assert read(name, text) == ["a", "", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("context,response\nTea?,a\nWhy?,b\nWho?,c\n", "no reply to 1 of .* 'Hi. / Well"),
        ("context,response\nTea?,a\nWhy?,b\nWell?,c\nTea?,d\n", "line 5 answers the same context"),
        ("context,mine\nTea?,a\nWell?,b\nWhy?,c\n", "needs a header with a response column"),
        ("response,prediction\na,b\nc,d\ne,f\n", "both response and prediction"),
    ],
)
def test_replies_that_cannot_be_placed_are_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read("a.csv", text)


def contexts_in(name, text, rewrite=False):
    groups = read_contexts(Path(name), iter([text.split("\n")]), rewrite)
    return [context for group in groups for context in group]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Title\n\nid;Prompt;response\n1;Tea, sir?;x\n;;\n2;Hi. EOS Well?;y"),
        ("a.tsv", "context\nTea, sir?\nHi.\tWell?"),
        ("a.tsv", "Tea, sir?\nHi.\tWell?"),
        ("<stdin>", 'context,response\n"Tea, sir?",x\nHi. EOS Well?,y'),
        ("<stdin>", '{"context": "Tea, sir?"}\n\n{"context": ["Hi.", "Well?"]}'),
        ("a.json", json.dumps(["Tea, sir?", ["Hi.", "Well?"]], indent=1)),
        ("a.json", json.dumps({"data": [{"input": "Tea, sir?"}, {"input": "Hi.\tWell?"}]})),
    ],
)
def test_contexts_are_the_same_in_any_layout(name, text):
    assert contexts_in(name, text) == ["Tea, sir?", "Hi.\tWell?"]


@pytest.mark.parametrize("line", ["Question?", "question", "Message, sir", "[laughs] Hi", "{x}"])
def test_a_plain_line_is_not_taken_for_a_header_or_for_json(line):
    assert contexts_in("a.txt", f"{line}\n\nBye.") == [line, "", "Bye."]


def test_json_lines_are_answered_as_they_arrive():
    def pipe():
        yield ['{"context": "Hi."}']
        raise AssertionError

    assert next(read_contexts(Path("<stdin>"), pipe(), False)) == ["Hi."]


@pytest.mark.parametrize("name", ["contexts.csv", "contexts.jsonl"])
def test_generate_replies_to_the_contexts_that_a_file_holds(score, trained, cli, name):
    printed = cli("generate", trained.path, "--input", name, "--json").stdout.splitlines()
    contexts = [json.loads(line)["context"] for line in printed]
    assert [context[:14] for context in contexts] == ["Would you like", "Where is the s"]
    assert [json.loads(line)["response"] for line in printed] == trained.respond(contexts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score --test test.csv --responses a --responses b", "use `stylejax compare`"),
        ("eval run --strength 0 --strength=1", "Put commas between"),
        ("train quickstart --out a --out b", "--out takes one value, and was given 2"),
        ("survey summarise a --encoding utf-8 --encoding cp1252", "--encoding takes one value"),
    ],
)
def test_an_option_that_takes_one_value_refuses_a_second(cli, arguments, message):
    result = cli(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("mark", ["\u202e", "\u2066", "\u061c", "\u2028", "\x9b"])
def test_no_control_character_reaches_the_terminal(cli, mark):
    Path("test.tsv").write_text(f"Hi {mark}there 👩\u200d🔬\tHello.\n")
    listed = cli("score", "--test", "test.tsv", "--contexts")
    assert listed.stdout == "Hi there 👩\u200d🔬\n"
    for arguments in (["--test", f"a{mark}b", "--contexts"], ["--test", "test.tsv", f"a{mark}b"]):
        assert f"a{ascii(mark)[1:-1]}b" in cli("score", *arguments).stderr


def test_a_column_of_the_contexts_orders_the_replies_whatever_its_name(tmp_path):
    (path := tmp_path / "replies.csv").write_text("Customer;Reply\nMilk?;No.\nTea?;Yes.\n")
    assert read_replies(path, "utf-8", [("Tea?",), ("Milk?",)]) == ["Yes.", "No."]
