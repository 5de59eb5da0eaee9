"""`stylejax pairs`."""

import itertools
import json
from pathlib import Path

import pytest

from conftest import TINY_VOICE
from outcomes import lines
from stylejax.data.cache import cache_folder
from stylejax.workflows.train import Training
from writers import backwards, record_writing, stand_in

THINGS = "tea", "rum", "ship", "map", "gold", "rope", "oar", "hat"
BOOK = [f"Fetch me the {one} ere the {two}." for one, two in itertools.permutations(THINGS, 2)]
RANDOM_MODEL = "model={pretrained: null, width: 16, vocabulary_size: 400, meaning: {least: 0}}"


@pytest.fixture
def pairs(cli):
    Path("my: book #1.txt").write_text("\n".join(BOOK))

    def run(*keys, config="voice-tiny", out="new/pairs.jsonl"):
        return cli("pairs", config, *keys, "--out", out, "--json")

    return run


def in_the_books_style(key="data.style"):
    return f"{key}={json.dumps('my: book #1.txt')}"


def test_what_is_dropped_is_counted_and_mpdl_trains_on_the_rest(pairs, tiny_gpt2, monkeypatch):
    seen = []

    def paraphrase(text):
        seen.append(text)
        return "" if "me the tea" in text else text if "me the rum" in text else backwards(text)

    stand_in(monkeypatch, paraphrase)
    result = pairs(in_the_books_style())
    lost, same = (sum(f"me the {thing}" in text for text in seen) for thing in ("tea", "rum"))
    kept = [text for text in seen if text.split()[3] not in ("tea", "rum")]
    assert min(lost, same, len(kept)) > 3
    assert set(seen) < set(BOOK)
    assert json.loads(result.stdout) == {"file": "new/pairs.jsonl", "pairs": len(kept)}
    assert f"{lost} that lost the meaning" in result.stderr
    assert f"{same} that changed too little" in result.stderr
    assert lines("new/pairs.jsonl") == [{"source": backwards(it), "target": it} for it in kept]

    mpdl = Training(tiny_gpt2, ["data.transfer=new/pairs.jsonl"], "run")
    read = itertools.chain(*mpdl.corpora["transfer"].values())
    assert sorted(read) == sorted((backwards(it), it) for it in kept)


def test_it_resumes_after_its_last_whole_chunk_and_is_then_free(pairs, monkeypatch):
    def written(out, most=None):
        with monkeypatch.context() as patch:
            calls = record_writing(patch, most)
            assert pairs(*TINY_VOICE, out=out).exit_code == (2 if most else 0)
        return calls

    def forget():
        for path in cache_folder().glob("data/text-*"):
            path.unlink()

    monkeypatch.setattr("stylejax.methods.transformer.voice.examples._SENTENCES", 8)
    forget()
    first, second = written("whole.jsonl")
    forget()
    assert written("resumed.jsonl", most=1) == [first]
    assert not Path("resumed.jsonl").exists()
    assert written("resumed.jsonl") == [second]
    assert written("cached.jsonl") == []
    assert lines("whole.jsonl") == lines("resumed.jsonl") == lines("cached.jsonl") != []


def test_they_are_the_pairs_that_training_makes(pairs, run_of):
    made = lines(run_of("voice").path / "examples-rewriting.jsonl")
    pairs(*TINY_VOICE)
    assert [(*row.values(),) for row in lines("new/pairs.jsonl")] == [
        (*row["context"], row["text"]) for row in made
    ]


@pytest.mark.parametrize(
    ("config", "keys"),
    [
        ("mpdl-tiny", [in_the_books_style(), "data.lowercase=true"]),
        ("prompted", [in_the_books_style("data.voices.mine"), "data.voices.other=sample"]),
        ("voice", ["data.voices.a=sample", in_the_books_style("data.voices.b"), "decode.voice=b"]),
        ("voice-tiny", [in_the_books_style(), "data.transfer=sample"]),
    ],
)
def test_any_config_lends_one_style_and_none_of_its_own_pairs(pairs, monkeypatch, config, keys):
    stand_in(monkeypatch)
    assert pairs(*keys, RANDOM_MODEL, config=config).exit_code == 0
    assert set() < {row["target"] for row in lines("new/pairs.jsonl")} < set(BOOK)


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ([], {"out": "pairs.csv"}, "must name a .jsonl file"),
        ([], {"out": "mine.jsonl"}, "does not exist yet"),
        ([], {"out": "mine.jsonl/pairs.jsonl"}, "mine.jsonl"),
        ([], {"config": "voice"}, "needs data.style"),
        (["data.style=absent.txt"], {}, "no file or folder absent.txt"),
        (["model.pretrained=./absent"], {}, "./absent is neither a folder"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(pairs, monkeypatch, keys, options, message):
    Path("mine.jsonl").write_text("Mine.")
    record_writing(monkeypatch, most=0)
    result = pairs(*keys, **options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert (Path("mine.jsonl").read_text(), Path("new").exists()) == ("Mine.", False)


def test_a_model_that_makes_no_good_pair_leaves_no_file(pairs, monkeypatch):
    stand_in(monkeypatch, paraphrase=str)
    result = pairs(in_the_books_style())
    assert (result.exit_code, Path("new/pairs.jsonl").exists()) == (2, False)
    assert "try a stronger model.pretrained" in result.stderr
