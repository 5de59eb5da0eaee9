import json
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import stylejax

ROOT = Path(__file__).parents[2]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_log_has_every_term_and_each_validation_has_replies(trained):
    log = lines(trained.path / "metrics.jsonl")
    terms = {f"loss/{name}" for name in ("s2s", "fuse", "smooth_conv", "smooth_style")}
    assert [row["step"] for row in log] == [1, 2, 3, 4, 5, 6]
    assert all(row.keys() > terms for row in log)
    assert log[-1]["loss"] == pytest.approx(sum(log[-1][term] for term in terms))
    assert [row["step"] for row in log if "validation/loss" in row] == [2, 4, 6]
    assert {row["step"] for row in lines(trained.path / "samples.jsonl")} == {2, 4, 6}


def test_an_interrupted_run_resumes_to_the_same_weights_and_log(trained, run, tiny, cli):
    shutil.rmtree(run / "checkpoints/6")
    result = cli("train", tiny, "--out", "run", "--json")
    assert json.loads(result.stdout) == {"run": "run", "step": 6}
    assert "Resuming from step 4" in result.stderr
    for name in ("metrics.jsonl", "samples.jsonl"):
        assert lines(run / name) == lines(trained.path / name)
    resumed, whole = (stylejax.load(path, checkpoint="latest") for path in ("run", trained.path))
    jax.tree.map(np.testing.assert_array_equal, resumed._snapshot, whole._snapshot)


@pytest.mark.slow
def test_a_finished_run_is_left_alone_but_can_be_made_longer_with_another_test_set(run, tiny, cli):
    before = contents(run)
    assert cli("train", tiny, "--out", run).exit_code == 0
    assert contents(run) == before
    Path("test.tsv").write_text("Tea?\tYes.\n")
    keys = "train.steps=7", "data.test=test.tsv", "data.header=false"
    assert "Resuming from step 6" in cli("train", tiny, *keys, "--out", run).stderr
    assert stylejax.load(run, checkpoint="latest").step == 7


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=1", "different config (seed was 0, now 1)"),
        ("loss.s2s.weight=2", "different config (loss.s2s.weight"),
        ("data.style=other.txt", "different data.style text"),
        ("train.steps=5", "has already taken 6 steps"),
    ],
)
def test_a_different_run_is_never_overwritten(run, tiny, cli, override, message):
    Path("other.txt").write_text("One.\nTwo.\nThree.\n")
    before = contents(run)
    result = cli("train", tiny, override, "--out", run)
    assert (result.exit_code, contents(run)) == (2, before)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.yaml"], "absent.yaml is neither a preset nor a YAML file"),
        (["train", "quickstart", "data.style=absent.txt"], "no file or folder absent.txt"),
        (["train", "quickstart", "data.style=empty.txt"], "empty.txt is empty"),
        (["train", "quickstart", "data.style=one.txt"], "one.txt is too small to train on"),
        (["train", "quickstart", "data.test=empty.txt"], "empty.txt is empty"),
        (["train", "quickstart", "model.widht=8"], "unknown key model.widht"),
        (["train", "quickstart", "model.width=wide"], "model.width should be a valid integer"),
        (["train", "quickstart", "model.width=8"], "must be less than model.width"),
        (["train", "quickstart", "loss.fuze.weight=0"], "Did you mean fuse?"),
        (["train", "quickstart", "--out", "."], "is not a run, and is not an empty folder"),
        (["train", "quickstart", "\x1b[2J=1"], "unknown key \\x1b[2J"),
        (["generate", ".", "Hello"], ". is not a run"),
        (["eval", "absent"], "absent is not a run"),
    ],
)
def test_a_mistake_exits_2_before_anything_is_written(cli, tmp_path, arguments, message):
    Path("empty.txt").write_text("\n \n")
    Path("one.txt").write_text("Just this.")
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.txt", "one.txt"]


@pytest.mark.slow
def test_a_run_on_ones_own_files_and_term_opens_without_them(tiny, cli, tmp_path):
    Path("chat.tsv").write_text("".join(f"Question {at}?\tAnswer {at}.\n" for at in range(30)))
    Path("book.txt").write_text("".join(f"Arr, {at} bells!\n" for at in range(70)))
    Path("own_term.py").write_text("def norm(fwd, key): return (fwd.stylistic.style**2).sum(-1)")
    own = "data.dialogue=chat.tsv", "data.style=book.txt", "loss.norm.fn=own_term:norm"
    assert cli("train", tiny, *own, "train.steps=1", "model.cell=lstm").exit_code == 0
    assert lines(Path("runs/tiny/metrics.jsonl"))[0]["loss/norm"] > 0

    Path("runs/tiny").rename("moved")
    Path("book.txt").rename("renamed.txt")
    Path("own_term.py").unlink()
    del sys.modules["own_term"]
    assert cli("generate", "moved", "Question 3?").stdout.strip()
    assert "--set data.NAME=PATH" in cli("eval", "moved").stderr
    result = cli("eval", "moved", "--set", "data.style=renamed.txt", "--strength", "1", "--json")
    assert json.loads(result.stdout)[0]["n"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("script", ["train.py", "eval.py"])
def test_the_scripts_are_the_commands(script, tmp_path):
    command = [sys.executable, ROOT / script, "absent"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("error: absent is n")
