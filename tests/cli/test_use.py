import io
import json
from pathlib import Path

import numpy as np
import pytest

import stylejax
from stylejax.cli.main import main
from stylejax.runs.run import MAX_CHARACTERS
from stylejax.workflows.prepare import load_config


@pytest.fixture
def echo(trained, monkeypatch):
    """Commands get a run that replies with the turns that its method was given."""

    def respond(snapshot, contexts, strength, seed):
        return ["|".join(context) for context in contexts]

    monkeypatch.setattr(trained._method, "respond", respond)
    monkeypatch.setattr("stylejax.runs.run.load_to_reply", lambda *_, **__: trained)
    return trained


def test_generate_prints_what_python_returns_a_line_per_line(trained, cli):
    arguments = "generate", trained.path, "Hello.", "--input", "-", "--strength", "2", "--json"
    printed = [json.loads(line) for line in cli(*arguments, stdin="a\tb\n\n").stdout.splitlines()]
    assert [row["context"] for row in printed] == ["Hello.", "a\tb", ""]
    assert [row["response"] for row in printed] == trained.respond(["Hello.", ["a", "b"], ""], 2)


def test_only_a_line_feed_ends_a_line_wherever_the_reads_end(echo, cli):
    lines = ["a\tb", "", "c\rd", "e\u2028f\x0cg\x85h\0i", *["é" * 999] * 200, "last"]
    Path("in.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    result = cli("generate", "run", "--input", "in.txt")
    assert result.stdout.split("\n") == ["a|b", "", "c d", "e f g h i", *lines[4:], ""]
    assert "carriage return" in result.stderr


def test_a_file_in_another_encoding_is_read_once_that_is_named(echo, cli):
    arguments, text = ("generate", "run", "--input", "-"), "café\n".encode("cp1252")
    assert "not UTF-8 text. Name its encoding with --encoding" in cli(*arguments, stdin=text).stderr
    assert cli(*arguments, "--encoding", "cp1252", stdin=text).stdout == "café\n"
    assert cli(*arguments, stdin="café\n".encode("utf-16")).stdout == "café\n"


def test_a_line_from_a_slow_pipe_is_answered_before_the_next_is_read(echo, monkeypatch, capsys):
    pieces, printed = [b"one\ntw", b"o\n", b""], []

    class Pipe(io.BytesIO):
        def read1(self, size):
            printed.append(capsys.readouterr().out)
            return pieces.pop(0)

    monkeypatch.setattr("sys.stdin", Pipe())
    main(["generate", "run", "--input", "-"], standalone_mode=False)
    assert printed == ["", "one\n", "two\n"]


def test_a_sentence_that_cannot_be_rewritten_stays_as_it_was(run_of, cli, monkeypatch):
    run = run_of("mpdl")
    monkeypatch.setattr("stylejax.runs.run.load_to_reply", lambda *_, **__: run)
    too_long = "word " * 12 + "word", "x" * 10**6
    result = cli("generate", "run", "--task", "transfer", "Hi.", *too_long, "Bye.")
    first, last = run.transfer(["Hi.", "Bye."])
    assert (result.exit_code, result.stdout.splitlines()) == (0, [first, *too_long, last])


def test_a_long_context_is_cut_to_its_end_before_any_work(echo):
    turns = ["old", "a" * 10**6 + "z", " ", "new"]
    assert echo.respond([turns]) == ["a" * (MAX_CHARACTERS - 4) + "z|new"]


@pytest.mark.parametrize("method", ["latent", "mpdl"])
def test_any_context_gets_a_reply(run_of, method):
    huge = [text * (10**6 // len(text)) for text in ("word ", "x", '"', "' ", "a.", "\t")]
    assert all(run_of(method).respond(["", [], "qzx 日本語", ["a turn"] * 200, *huge]))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("strength", it) for it in ("1", [1], True, 1j)),
        *(("seed", it) for it in ("1", 1.5, None)),
    ],
)
def test_a_dial_of_the_wrong_type_is_a_users_error(trained, key, value):
    with pytest.raises(stylejax.UserError, match=f"{key} must be a"):
        trained.respond(["Hi"], **{key: value})


def test_numpys_numbers_are_numbers(trained):
    assert trained.respond(["Hi"], np.float32(1), np.int64(2)) == trained.respond(["Hi"], 1, 2)


def test_another_strategy_drops_the_inherited_keys_but_not_the_typed_ones(run_of, tmp_path):
    assert load_config("mpdl-small", ["decode.strategy=sample"]).decode.temperature == 0.45
    beam = load_config("mpdl-small", ["decode.strategy=beam", "decode.beams=2"]).decode
    assert (beam.strategy, beam.beams, beam.min_length) == ("beam", 2, 5)
    stylejax.export(run_of("mpdl").path, tmp_path, native=True, overrides=["decode.top_k=3"])
    greedy = ["decode.strategy=greedy"]
    assert stylejax.load(tmp_path, overrides=greedy).config.decode.strategy == "greedy"
    with pytest.raises(stylejax.UserError, match="top_k does not apply"):
        stylejax.load(tmp_path, overrides=["decode.top_k=3", *greedy])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate"], "nothing to reply to"),
        (["generate", "Hi", "--strength", "-1"], "strength must be from 0 to 100"),
        (["generate", "Hi", "--strength", "nan"], "strength must be from 0 to 100"),
        (["generate", "Hi", "--set", "model.width=9"], "only decode.* keys"),
        (["generate", "Hi", "--set", "data.test=sample"], "only decode.* keys"),
        (["generate", "Hi", "decode.candidates=1"], "--set decode.candidates=1"),
        (["generate", "--input", "-", "--strength", "-1"], "strength must be from 0 to 100"),
        (["generate", "Hi", "--encoding", "hex"], "not an encoding"),
        (["chat", "--strength", "-1"], "strength must be from 0 to 100"),
        (["eval", "--strength", "0;1"], "not a list of numbers"),
        (["eval", "--protocol", "blue"], "unknown protocol blue"),
        (["eval", "--judge", "absent"], "absent is not a judge"),
        (["eval", "--split", "validation", "--set", "data.test=sample"], "data.test"),
    ],
)
def test_a_mistake_exits_2(trained, cli, arguments, message):
    result = cli(arguments[0], trained.path, *arguments[1:])
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_bare_string_is_not_taken_for_a_list_of_letters(trained):
    with pytest.raises(stylejax.UserError, match="list of contexts"):
        trained.respond("Hello.")
    with pytest.raises(stylejax.UserError, match="list of settings"):
        stylejax.load(trained.path, overrides="decode.candidates=1")
    with pytest.raises(stylejax.UserError, match="list of settings"):
        stylejax.train("quickstart", "seed=1")


def test_a_run_of_a_newer_format_is_refused(run, cli):
    (run / "run.json").write_text('{"format": 99}')
    assert "Upgrade stylejax" in cli("generate", run, "Hi").stderr


def test_eval_saves_what_it_scores_and_keeps_its_judge(run, trained, cli):
    result = cli("eval", run, "--strength", "0,0.5", "--limit", "5", "--json")
    rows, (folder,) = json.loads(result.stdout), (run / "eval").iterdir()
    assert [(row["strength"], row["n"]) for row in rows] == [(0, 5), (0.5, 5)]
    assert ["|style:1|" in row["signature"] for row in rows] == [False, True]
    assert rows[0].keys() > {"bleu", "chrf", "bleu_shuffled", "style_intensity", "copy_rate"}
    assert json.loads((folder / "scores.json").read_text())["scores"] == rows
    contexts = (folder / "contexts.txt").read_text().splitlines()
    assert (folder / "responses-0.5.txt").read_text().splitlines() == trained.respond(contexts, 0.5)
    assert (folder / "trade-off.png").read_bytes().startswith(b"\x89PNG")
    assert "Fitting" in result.stderr

    again = cli("eval", run, "--strength", "0", "--protocol", "latent", "--split", "validation")
    assert "Fitting" not in again.stderr
    assert all(text in again.stdout for text in ("bleu_4", "echo the context", "n:112|protocol"))
    assert len(list((run / "eval").iterdir())) == 2


def test_a_judge_is_never_kept_for_text_that_the_run_did_not_train_on(run, cli):
    Path("other.txt").write_text("".join(f"Arr, {at} bells!\n" for at in range(30)))
    result = cli("eval", run, "--set", "data.style=other.txt")
    assert (result.exit_code, (run / "judge").exists()) == (2, False)
    assert "Give --judge" in result.stderr


def test_eval_takes_another_test_file_with_several_references(run, cli):
    Path("test.tsv").write_text("Hi.\tHello.\nHi.\tHey.\nBye.\tGoodbye.\n")
    result = cli("eval", run, "--set", "data.test=test.tsv", "--strength", "1", "--json")
    assert json.loads(result.stdout)[0]["n"] == 2


def test_a_fraction_of_the_dialogue_keeps_all_of_a_smaller_one_and_the_held_out_splits(cli):
    def dump(*settings):
        return cli("data", "quickstart", *settings, "--dump", "dialogue").stdout.splitlines()

    less, more = dump("data.dialogue_fraction=0.25", "seed=1"), dump("data.dialogue_fraction=0.5")
    assert (len(less), len(more)) == (4032 // 4 + 1008, 4032 // 2 + 1008)
    assert set(less) < set(more)
    assert less[-1008:] == dump()[-1008:]


def test_a_fraction_of_the_transfer_pairs_leaves_the_other_streams_whole(cli):
    def counts(*settings):
        return json.loads(cli("data", "mpdl-tiny", *settings, "--json").stdout)

    whole, less = counts(), counts("data.transfer_fraction=0.25")
    assert less["transfer"].pop("train") == -(-whole["transfer"].pop("train") // 4)
    assert less == whole
    refused = cli("data", "quickstart", "data.transfer_fraction=0.25")
    assert "does not apply without data.transfer" in refused.stderr


def test_data_counts_what_it_dumps(cli):
    counts = json.loads(cli("data", "quickstart", "--json").stdout)
    dumped = cli("data", "quickstart", "--dump", "dialogue").stdout.splitlines()
    assert len(dumped) == sum(counts["dialogue"].values())
    assert json.loads(dumped[0]) == {
        "context": ["hello there, you!"],
        "response": "hello, it's really good to see you.",
    }
