import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from stylejax.config.schema import DataConfig
from stylejax.data import cache, locate, serialise
from stylejax.data.loader import load_corpora
from stylejax.data.records import Dialogue, pairs
from stylejax.data.tokenisers import arrays
from stylejax.data.tokenisers.words import END, SPECIALS, TURN, Vocabulary


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEJAX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/data"


def test_an_entry_is_made_again_only_if_its_inputs_or_the_code_change_or_it_is_damaged(
    folder, monkeypatch
):
    assert cache.cached("a", [1], lambda: b"first") == b"first"
    assert cache.cached("a", [1], lambda: b"second") == b"first"
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert cache.cached("a", [1], lambda: b"mended") == b"mended"
    assert cache.cached("a", [2], lambda: b"other") == b"other"
    monkeypatch.setattr(cache, "_code_version", lambda: b"later")
    assert cache.cached("a", [1], lambda: b"newer") == b"newer"


def test_writers_at_once_all_get_a_whole_entry(folder):
    content = bytes(2**20)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: cache.cached("a", [], lambda: content), range(8))) == {
            content
        }
    assert len(list(folder.iterdir())) == 1


def test_pruning_spares_other_files(folder, monkeypatch):
    folder.mkdir(parents=True)
    (folder / "my-book.txt").write_bytes(bytes(500))
    monkeypatch.setattr(cache, "MOST_BYTES", 300)
    for at in range(5):
        cache.cached("a", [at], lambda: bytes(100))
    assert sorted(path.name[:2] for path in folder.iterdir()) == ["a-", "a-", "my"]


def test_a_folder_that_cannot_be_written_costs_only_a_warning(folder, caplog):
    folder.parent.write_text("a file")
    assert cache.cached("a", [], lambda: b"made") == b"made"
    assert "Set STYLEJAX_CACHE" in caplog.text


def test_corpora_are_read_once_for_each_content_and_setting(tmp_path, monkeypatch):
    def responses(**keys):
        return load_corpora(DataConfig(str(path), **keys), ["dialogue"]).responses("train")

    path = tmp_path / "a.tsv"
    path.write_text("Hi.\tYes .\nOh.\t")
    assert (responses(), responses(lowercase=True)) == (["Yes."], ["yes."])
    with monkeypatch.context() as patch:
        patch.delattr(locate, "read")
        assert responses() == ["Yes."]
        (skipped,) = load_corpora(DataConfig(str(path)), ["dialogue"]).accounts["dialogue"].skipped
        assert skipped == (f"{path}, line 2", "the response is empty", "Oh.")
    path.write_text("Hi.\tNay .\nOh.\t")
    assert responses() == ["Nay."]


def test_a_checksum_is_that_of_the_records_as_json():
    splits = {"train": [Dialogue(("é", str(at)), "b") for at in range(4001)], "test": []}
    assert serialise.checksum(splits) == hashlib.sha256(json.dumps(splits).encode()).hexdigest()


def test_cached_tokens_follow_the_vocabulary_and_the_lengths(folder, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK", 2)
    contexts = [("a", "b"), ("b",), ("a a",)]
    ab, ba = (Vocabulary([*SPECIALS, *words], None) for words in ("ab", "ba"))
    for _ in range(2):
        rows = ab.encode_contexts(contexts, 2, 3).unpadded()
        assert rows == [[4, TURN, 5, END], [5, END], [4, 4, END]]
        assert ab.encode_contexts(contexts, 1, 3).unpadded()[0] == [5, END]
        assert ab.encode_contexts(contexts, 2, 2).unpadded()[0] == [TURN, 5, END]
        assert ba.encode_contexts(contexts, 2, 3).unpadded()[0] == [5, TURN, 4, END]
    assert len(list(folder.iterdir())) == 4


def test_a_long_conversation_is_stored_in_a_few_numbers_a_pair():
    chat = pairs([f"turn {at % 150}" for at in range(300)])
    splits = {"train": chat[:200] + chat[200::2], "validation": chat[::50], "test": []}
    packed = json.loads(json.dumps(serialise.pack(splits)))
    assert serialise.unpack(packed) == splits
    assert max(map(len, packed["fields"]["train"][0])) == 3
