import json
from pathlib import Path

import pytest

import stylejax


def test_generate_prints_what_python_returns_a_line_per_line(trained, cli):
    arguments = "generate", trained.path, "Hello.", "--input", "-", "--strength", "2", "--json"
    printed = [json.loads(line) for line in cli(*arguments, stdin="a\tb\n\n").stdout.splitlines()]
    assert [row["context"] for row in printed] == ["Hello.", "a\tb", ""]
    assert [row["response"] for row in printed] == trained.respond(["Hello.", ["a", "b"], ""], 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate"], "nothing to reply to"),
        (["generate", "Hi", "--strength", "-1"], "strength must be from 0 to 100"),
        (["generate", "Hi", "--strength", "nan"], "strength must be from 0 to 100"),
        (["generate", "Hi", "--set", "model.width=9"], "only decode.* keys"),
        (["generate", "Hi", "--set", "data.test=sample"], "only decode.* keys"),
        (["generate", "Hi", "decode.candidates=1"], "--set decode.candidates=1"),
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


def test_data_counts_what_it_dumps(cli):
    counts = json.loads(cli("data", "quickstart", "--json").stdout)
    dumped = cli("data", "quickstart", "--dump", "dialogue").stdout.splitlines()
    assert len(dumped) == sum(counts["dialogue"].values())
    assert json.loads(dumped[0]) == {
        "context": ["hello there, you!"],
        "response": "hello, it's really good to see you.",
    }
