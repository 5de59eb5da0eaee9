"""Runs that earlier versions saved must still open, reply and resume, on any number of devices.

Each archive in tests/saved holds a run, its corpora, and the greedy replies that it gave when it
was saved. Add one when the layout changes, and never remake one. Orbax's manager wrote the
checkpoints of `*-1`, and `Saver` those of `*-2`.
"""

import os
import shutil
import tarfile
from functools import partial
from pathlib import Path
from signal import SIGTERM

import pytest

import stylejax
from outcomes import assert_identical, lines
from processes import signal_after_step, train, train_on_two_hosts
from stylejax.runs.folder import RunFolder
from stylejax.workflows.prepare import load_config
from stylejax.workflows.train import Training

SAVED = Path(__file__).parents[1] / "saved"
LONGER = "train.steps=96"


def unpack(name, folder):
    with tarfile.open(SAVED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")


class Saved:
    """A method's first saved run. All its resumptions on one device share their compiled steps."""

    def __init__(self, method):
        self.method = method
        self.start_again()
        self._training = Training("run/config.yaml", [LONGER], "run")
        self.resume()
        self.unbroken = Path("run").rename("unbroken")

    def start_again(self, layout=1):
        shutil.rmtree("run", ignore_errors=True)
        unpack(f"{self.method}-{layout}", ".")

    def resume(self):
        """The steps that were taken."""
        return [report.step for report in self._training.steps()]


@pytest.fixture(scope="module", params=["latent", "mpdl"])
def saved(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("saved"))
        yield Saved(request.param)


@pytest.mark.parametrize(("layout", "step"), [(1, 90), (2, 93)])
def test_it_gives_the_replies_that_it_gave_and_resumes(saved, layout, step):
    saved.start_again(layout)
    run, replies = stylejax.load("run"), lines("replies.jsonl")
    for strength in (0, 1):
        rows = [row for row in replies if row["strength"] == strength]
        expected = [row["response"] for row in rows]
        assert run.respond([row["context"] for row in rows], strength) == expected
        assert len(set(expected)) > 1

    assert saved.resume() == list(range(step + 1, 97))
    log = lines("run/metrics.jsonl")
    assert [row["step"] for row in log] == list(range(1, 97))
    term = "loss/s2s" if saved.method == "latent" else "loss/dialogue"
    assert log[step][term] < log[0][term] / 2


def test_a_resumed_run_keeps_a_default_that_has_changed_since(tmp_path):
    unpack("mpdl-2", tmp_path)
    run = RunFolder(tmp_path / "run")
    assert load_config("mpdl-tiny").model.normalise_source
    assert not load_config("mpdl-tiny", [], run.settings()).model.normalise_source
    asked = load_config("mpdl-tiny", ["model.normalise_source=true"], run.settings())
    assert asked.model.normalise_source


def test_it_resumes_exactly_from_each_stage_of_a_save(saved, monkeypatch):
    """What SIGKILL leaves is what was on the disk just then, so a copy stands in for it."""
    rename, copies = os.rename, []

    def copy_and_rename(source, target):
        if Path(target).parent.name == "checkpoints":
            copies.append(f"killed-{len(copies)}")
            shutil.copytree("run", copies[-1], ignore=shutil.ignore_patterns("speed.json*"))
        rename(source, target)

    saved.start_again()
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", copy_and_rename)
        saved.resume()
    for copy, first in zip(copies[:2], (91, 94), strict=True):
        shutil.rmtree("run")
        Path(copy).rename("run")
        assert saved.resume()[0] == first
        assert_identical("run", saved.unbroken)


@pytest.mark.parametrize(
    ("hosts", "layout"),
    [(1, "train.shard=true"), (1, "train.parallel=pmap"), (2, "train.accumulate=2")],
)
def test_more_devices_give_the_same_losses_and_hand_back_to_one(saved, hosts, layout):
    saved.start_again()
    config = Path("run/config.yaml")
    settings = config.read_text()
    # With no validation to compile.
    config.write_text(settings.replace("checkpoint_every: 3", "checkpoint_every: 1000"))
    stop = partial(signal_after_step, 95, SIGTERM)
    arguments = str(config), LONGER, layout, "--out", "run"
    if hosts == 1:
        assert "on 4 CPU devices" in train(*arguments, devices=4, prepare=stop).stderr
    else:
        assert "on 2 CPU devices" in train_on_two_hosts(*arguments, prepare=(stop, None))[0].stderr
    config.write_text(settings)

    assert saved.resume() == [96]
    logs = (lines(Path(run, "metrics.jsonl"))[90:] for run in ("run", saved.unbroken))
    for row, expected in zip(*logs, strict=True):
        assert row == pytest.approx({name: expected[name] for name in row}, rel=1e-4)
    assert len([name for name in row if name.startswith("loss/")]) == 4
    assert lines("run/samples.jsonl")[-2:] == lines(saved.unbroken / "samples.jsonl")[-2:]
