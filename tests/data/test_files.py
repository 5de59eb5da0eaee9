import json
from hashlib import sha256

import pytest

from stylejax import UserError
from stylejax.config.schema import ColumnsConfig, DataConfig
from stylejax.data.formats.folders import read_files
from stylejax.data.formats.options import Reading
from stylejax.data.loader import load_corpora, resolve
from stylejax.data.records import Dialogue

PAIRS = [Dialogue(("Hi, you.",), "Café?"), Dialogue(("Bye.",), 'Say "bye".')]


def read(tmp_path, name, content, stream="dialogue", **keys):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return sorted(read_files(tmp_path / name, Reading(stream, DataConfig(**keys)))["train"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", 'Hi, you.\tCafé?\nBye.\tSay "bye".'),
        ("a.TSV", '\ufeffHi, you.\tCafé?\r\n\r\n\t\r\nBye.\t"Say ""bye""."\t\r\n'),
        ("a.tsv", 'My chats\n\nResponse\tid\tContext\nCafé?\t1\tHi, you.\nSay "bye".\t2\tBye.\n'),
        ("a.csv", 'context,response\n"Hi, you.",Café?\nBye.,"Say ""bye""."\n'),
        ("a.csv", 'prompt;reply\nHi, you.;Café?\n;\nBye.;"Say ""bye""."\n'),
        ("a.csv", 'Hi, you.;Café?\nBye.;"Say ""bye""."'),
        ("a.csv", '"Old" chats\nuser,bot\n"Hi, you.",Café?\nuser,bot\nBye.,Say "bye".\nOh.,'),
        ("a.txt", 'Hi, you.\tCafé?\nBye.\tSay "bye".'),
        ("a.json", json.dumps([pair._asdict() for pair in PAIRS], indent=2)),
        ("a.json", json.dumps({"version": 1, "data": [pair._asdict() for pair in PAIRS]})),
        ("a.json", "\n".join(json.dumps([*context, reply]) for context, reply in PAIRS)),
        (
            "a.jsonl",
            '{"context": "Hi, you.", "response": "Caf\\u00e9?"}\n\n'
            '{"Response": "Say \\"bye\\".", "Context": ["Bye."], "id": 2}',
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert read(tmp_path, name, content) == sorted(PAIRS)


@pytest.mark.parametrize("first", ["hi,hello there", "far,very far"])
def test_a_short_first_row_of_plain_words_is_text(tmp_path, first):
    context, response = first.split(",")
    assert ((context,), response) in read(tmp_path, "a.csv", f"{first}\nIs it far?,Not very.")


def test_style_records_that_name_their_speaker_are_not_a_chat(tmp_path):
    content = json.dumps([{"from": "Holmes", "text": text} for text in ("Come.", "Quite so.")])
    assert read(tmp_path, "a.json", content, "style") == [("Come.",), ("Quite so.",)]


def test_further_cells_are_earlier_turns_and_a_typed_quotation_mark_is_text(tmp_path):
    records = read(tmp_path, "a.tsv", '"Well," he said\tb\tc\n')
    assert records == [Dialogue(('"Well," he said', "b"), "c")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tb\nno tab here\n", "a.tsv, line 2 is not a context and a response"),
        ("a.csv", "context,response\na,b,c\n", "line 2 has more cells than the header"),
        ("a.csv", 'context,response\n"a,b\nc,d', "line 2 is not valid CSV"),
        ("a.csv", "context,response,Response\na,b,c", "two columns named response"),
        ("a.csv", "prompt,reply_text\na,b", "Name it with data.columns.response=reply_text"),
        ("a.csv", "Anna,Ben\nIs it far?,Not very.", "line 1 looks like a header"),
        (
            "a.csv",
            "Frage;Antwort\nWie weit?;Sehr weit.",
            "found: Frage, Antwort.*data.columns.context=",
        ),
        ("a.csv", "Oh; well,Yes.", "could be separated by"),
        ("a.tsv", "1\tHi.\tHello.\n2\tBye.\tBye.", "has a column of numbers"),
        ("a.tsv", "Hi.\tHello.\tok\nBye.\tBye.\tok\nOh.\tAh.\tok", "has a column of labels"),
        ("a.csv", "response\nYes.\nOh; no.", "has no context column"),
        ("a.csv", f"context,response\na,{'b' * 100_001}", "line 2 .* limit of 100,000"),
        ("a.csv", f"context,response\na,{'b' * 200_000}", "line 2 .* limit of 100,000"),
        ("a.txt", f"a __eou__ {'b' * 100_001}", "line 1 .* limit of 100,000"),
        ("a.jsonl", '{"context": "a", "context": "b"}', "an object has 'context' twice"),
        ("a.jsonl", '["a", "b"]\n{"context": "a"\n["a", "b"]', "line 2 is not valid JSON"),
        ("a.json", '{"log": ["a", "b"]}', "(?s)found: log.*data.columns.conversation="),
        ("a.json", '{"train": [["a", "b"]], "test": [["a", "b"]]}', "has several lists"),
        ("a.jsonl", '{"context": "a", "text": "b"}', r"no response column \(found: context, text"),
        ("a.jsonl", '{"context": "a", "response": [3]}', "must be text"),
        ("a.jsonl", "[" * 100_000, "line 1 is nested too deeply"),
        ("a.tsv", "é\tb".encode("cp1252"), "not UTF-8 text.*data.encoding"),
        ("a.tsv", "a\tb".encode("utf-16-le"), "not UTF-8 text"),
        ("a.tsv", "context\tresponse 1\tresponse 2\na\tb\tc", "line 1 looks like a header"),
        ("a.png", "a\tb", "must be a .tsv, .csv, .jsonl, .json, .* or .txt file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"a\tb"\t"c ""d"""\ne\tf', [(("a\tb",), 'c "d"'), (("e",), "f")]),
        ('"a\tb"\nc\td', [(('"a',), 'b"'), (("c",), "d")]),
        ('"a\tb\nc"\td', [(('"a',), "b"), (('c"',), "d")]),
    ],
)
def test_a_tab_between_quotation_marks_is_text_only_in_a_spreadsheet(tmp_path, content, expected):
    assert read(tmp_path, "a.tsv", content) == expected


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(UserError, match="limit of 1 GiB"):
        load_corpora(DataConfig(style=str(tmp_path / "a.txt")), ["style"])


def test_columns_may_be_named_and_a_first_row_declared_a_header_or_not(tmp_path):
    table, named = "B,A\nIs it far?,Not very.", ColumnsConfig(context="a", response="b")
    assert read(tmp_path, "a.csv", table, columns=named) == [(("Not very.",), "Is it far?")]
    assert read(tmp_path, "a.csv", table, header=True) == [(("Is it far?",), "Not very.")]
    assert read(tmp_path, "a.csv", table, header=False)[0] == (("B",), "A")
    with pytest.raises(UserError, match="has no b column"):
        read(tmp_path, "a.csv", "a,response\nHi.,Yes.", columns=named)
    with pytest.raises(UserError, match=r"data\.columns\.context applies only"):
        resolve(DataConfig(dialogue="sample", columns=named))


def messages(speaker, words, user, model):
    said = [("system", "Be kind."), (user, "Tea?"), (model, "Да."), (model, "🙂"), (user, "Here.")]
    return [{speaker: who, words: text} for who, text in said]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps({"messages": messages("role", "content", "user", "assistant")})),
        ("a.json", json.dumps(messages("role", "content", "user", "assistant"))),
        ("a.json", json.dumps({"messages": messages("sender", "text", "Ann", "Ben")})),
        ("a.json", json.dumps(messages("speaker", "text", "Ann", "Ben"))),
        ("a.json", json.dumps([{"conversations": messages("from", "value", "human", "gpt")}])),
        ("a.txt", "Tea?__eou__Да. 🙂__eou__Here.__eou__\n\nAlone.__eou__"),
        ("a.txt", "Tea?\tДа. 🙂\nTea?\xa0EOS Да. 🙂\tHere."),
    ],
    ids=["messages", "one chat", "senders", "speakers", "sharegpt", "dailydialog", "stylefusion"],
)
def test_each_turn_of_a_conversation_answers_those_before_it(tmp_path, name, content):
    assert read(tmp_path, name, content) == [(("Tea?",), "Да. 🙂"), (("Tea?", "Да. 🙂"), "Here.")]


def test_a_long_chat_keeps_its_latest_turns_and_a_rare_eos_is_a_word(tmp_path):
    pairs = read(tmp_path, "a.jsonl", json.dumps([f"{at:03}" for at in range(200)]))
    assert len(pairs) == 199
    assert pairs[-1] == (tuple(map(str, range(135, 199))), "199")
    assert read(tmp_path, "a.tsv", "An EOS lens?\tYes.\n" + "Hi.\tHi.\n" * 20)[0][0][1:] == ()


def test_each_stream_or_file_may_have_its_own_encoding(tmp_path):
    (tmp_path / "style").mkdir()
    for name, encoding in {
        "a.tsv": "utf-8",
        "style/a.txt": "cp1252",
        "style/b.txt": "utf-16",
    }.items():
        (tmp_path / name).write_text("é\té", encoding)
    paths = str(tmp_path / "a.tsv"), str(tmp_path / "style")
    data = DataConfig(*paths, encoding={"style": "cp1252", "b.txt": "utf-16"})
    corpora = load_corpora(resolve(data), ["dialogue", "style"])
    assert (corpora.responses("train"), corpora.stylistic("train")) == (["é"], ["é é"] * 2)
    with pytest.raises(UserError, match=r"a.txt is not UTF-8 .* data\.encoding\.style=cp1252"):
        load_corpora(DataConfig(*paths), ["style"])
    with pytest.raises(UserError, match=r"not UTF16 text.*style=utf-8 or \S+style=cp1252 \("):
        load_corpora(DataConfig(*paths, encoding="utf16"), ["style"])
    with pytest.raises(UserError, match="Did you mean style"):
        resolve(DataConfig(*paths, encoding={"stlye": "cp1252"}))


def splits_of(path, rows):
    path.write_text("\n".join(rows))
    return load_corpora(DataConfig(str(path)), ["dialogue"])["dialogue"].values()


def test_held_out_contexts_are_never_trained_on_and_do_not_depend_on_order(tmp_path):
    rows = [f"context {at % 100}\treply {at}" for at in range(300)]
    contexts = [
        [{record.context for record in records} for records in splits_of(tmp_path / "a.tsv", order)]
        for order in (rows, rows[::-1])
    ]
    assert contexts[0] == contexts[1]
    assert [len(some) for some in contexts[0]] == [91, 5, 4]


def test_a_conversation_stays_in_one_split_unless_all_open_alike(tmp_path):
    rows = [f"{at} __eou__ {at} a __eou__ {at} b __eou__ {at} c" for at in range(41)]
    splits = splits_of(tmp_path / "a.txt", rows)
    assert [len({pair.context[0] for pair in some}) for some in splits] == [38, 2, 1]
    assert all(splits_of(tmp_path / "a.txt", [f"Hi. __eou__ {row}" for row in rows]))


def test_pairs_are_held_out_by_the_hash_of_their_whole_context_as_saved_runs_expect(tmp_path):
    contexts = [(f"open {at // 2}", f"then {at}") for at in range(40)]
    ranked = sorted(contexts, key=lambda turns: sha256(" ".join(turns).encode()).digest())
    rows = ["\t".join([*turns, "Yes."]) for turns in contexts]
    _, validation, test = splits_of(tmp_path / "a.tsv", rows)
    assert {pair.context for pair in validation} == set(ranked[:2])
    assert [pair.context for pair in test] == [ranked[2]]


def test_a_folders_files_fill_the_splits_that_they_are_named_for(tmp_path):
    (tmp_path / "test").mkdir()
    for name in ("contest.txt", "my_dev.txt", "test/a.txt", "README.txt", "cover.png"):
        (tmp_path / name).write_text(name)
    reading = Reading("style")
    assert read_files(tmp_path, reading) == {
        "train": [("contest.txt",)],
        "validation": [("my_dev.txt",)],
        "test": [("test/a.txt",)],
    }
    assert len(reading.account.skipped) == 2


def test_a_corpus_that_has_lost_its_case_is_warned_of_or_evened_out(tmp_path, caplog):
    (tmp_path / "a.tsv").write_text("Hello .\tI do n't , Sir .")
    (tmp_path / "a.txt").write_text("i don ' t , sir .")
    paths = str(tmp_path / "a.tsv"), str(tmp_path / "a.txt")
    corpora = load_corpora(DataConfig(*paths, lowercase=True), ["dialogue", "style"])
    assert corpora.responses("train") == corpora.stylistic("train") == ["i don't, sir."]
    assert not caplog.text
    load_corpora(DataConfig(*paths), ["dialogue", "style"])
    assert "the style text has no capitals" in caplog.text


@pytest.mark.parametrize("blank", ["\x1b[0m", "\u200b", "\x07 \ufeff"])
def test_a_text_that_normalises_to_nothing_is_empty(tmp_path, blank):
    wanted = [Dialogue(("Hi.",), "Bye.")]
    assert read(tmp_path, "a.txt", f"Hi.__eou__Bye.__eou__{blank}") == wanted
    table = f"context,response\nHi.,Bye.\nOh.,{blank}\n{blank},Oh."
    assert read(tmp_path, "a.csv", table) == wanted
