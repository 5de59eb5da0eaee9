import pytest

from stylejax import UserError
from stylejax.config.schema import DataConfig
from stylejax.data.files import read_splits
from stylejax.data.records import Dialogue
from stylejax.data.sources import load_corpora

PAIRS = [Dialogue(("Hi, you.",), "Café?"), Dialogue(("Bye.",), 'Say "bye".')]


def read(tmp_path, name, content, stream="dialogue", encoding="utf-8"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    splits = read_splits(stream, tmp_path / name, encoding)
    return sorted(record for records in splits.values() for record in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", 'Hi, you.\tCafé?\nBye.\tSay "bye".'),
        ("a.TSV", '\ufeffHi, you.\tCafé?\r\n\r\n\t\r\nBye.\t"Say ""bye""."\t\r\n'),
        ("a.tsv", 'My chats\n\nResponse\tid\tContext\nCafé?\t1\tHi, you.\nSay "bye".\t2\tBye.\n'),
        ("a.csv", 'context,response\n"Hi, you.",Café?\nBye.,"Say ""bye""."\n'),
        ("a.csv", 'prompt;reply\nHi, you.;Café?\n;\nBye.;"Say ""bye""."\n'),
        (
            "a.jsonl",
            '{"context": "Hi, you.", "response": "Caf\\u00e9?"}\n\n'
            '{"Response": "Say \\"bye\\".", "Context": ["Bye."], "id": 2}',
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert read(tmp_path, name, content) == sorted(PAIRS)


def test_further_cells_are_earlier_turns_and_a_typed_quotation_mark_is_text(tmp_path):
    records = read(tmp_path, "a.tsv", '"Well," he said\tb\tc\n')
    assert records == [Dialogue(('"Well," he said', "b"), "c")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tb\nno tab here\n", "a.tsv, line 2 is not a context and a response"),
        ("a.csv", "context,response\na,b,c\n", "line 2 has more cells than the header"),
        ("a.csv", "context,response\na,\n", "line 2: the response is empty"),
        ("a.jsonl", '{"context": "a", "text": "b"}', r"line 1 needs .* \(found: context, text\)"),
        ("a.jsonl", '{"context": "a", "response": 3}', "must be text"),
        ("a.jsonl", "[" * 100_000, "line 1 is not a JSON object"),
        ("a.tsv", "é\tb".encode("cp1252"), "not UTF-8 text.*data.encoding"),
        ("a.tsv", "a\tb".encode("utf-16-le"), "not UTF-8 text"),
        ("a.tsv", "context\tresponse 1\tresponse 2\na\tb\tc", "line 1 looks like a header"),
        ("a.docx", "a\tb", "must be a .tsv or .csv or .jsonl file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


def test_a_named_encoding_is_used(tmp_path):
    assert read(tmp_path, "a.txt", "é\n".encode("cp1252"), "style", "cp1252") == [("é",)]


def test_held_out_contexts_are_never_trained_on_and_do_not_depend_on_order(tmp_path):
    rows = [f"context {at % 100}\treply {at}" for at in range(300)]
    contexts = []
    for order in (rows, rows[::-1]):
        (tmp_path / "a.tsv").write_text("\n".join(order))
        splits = read_splits("dialogue", tmp_path / "a.tsv", "utf-8")
        contexts.append([{record.context for record in records} for records in splits.values()])
    assert contexts[0] == contexts[1]
    assert [len(some) for some in contexts[0]] == [91, 5, 4]


def test_a_folders_files_fill_the_splits_that_they_are_named_for(tmp_path):
    for name in ("contest", "my_dev", "test"):
        (tmp_path / f"{name}.txt").write_text(name)
    assert read_splits("style", tmp_path, "utf-8") == {
        "train": [("contest",)],
        "validation": [("my_dev",)],
        "test": [("test",)],
    }


def test_a_corpus_that_has_lost_its_case_is_warned_of_or_evened_out(tmp_path, caplog):
    (tmp_path / "a.tsv").write_text("Hello .\tI do n't , Sir .")
    (tmp_path / "a.txt").write_text("i don ' t , sir .")
    paths = str(tmp_path / "a.tsv"), str(tmp_path / "a.txt")
    corpora = load_corpora(DataConfig(*paths, lowercase=True), ["dialogue", "style"])
    assert corpora.responses("train") == corpora.stylistic("train") == ["i don't, sir."]
    assert not caplog.text
    load_corpora(DataConfig(*paths), ["dialogue", "style"])
    assert "the style text has no capitals" in caplog.text
