"""The two main methods resume exactly, and on any number of devices. They start from saved runs."""

import os
import shutil
from functools import partial
from pathlib import Path
from signal import SIGTERM

import pytest

from outcomes import assert_identical, lines, unpack
from processes import signal_after_step, train, train_on_two_hosts
from stylejax.workflows.train import Training

LONGER = "train.steps=156"


class Saved:
    """A saved run. All its resumptions on one device share their compiled steps."""

    def __init__(self, method):
        self.method = method
        self.start_again()
        self._training = Training("run/config.yaml", [LONGER], "run")
        self.resume()
        self.unbroken = Path("run").rename("unbroken")

    def start_again(self):
        shutil.rmtree("run", ignore_errors=True)
        unpack(self.method, ".")
        config = Path("run/config.yaml")
        config.write_text(config.read_text().replace("every: 150", "every: 3"))

    def resume(self):
        """The steps that were taken."""
        return [report.step for report in self._training.steps()]


@pytest.fixture(scope="module")
def opened():
    return {}


@pytest.fixture
def saved(request, opened, tmp_path_factory, monkeypatch):
    (folder := tmp_path_factory.getbasetemp() / f"saved-{request.param}").mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    if request.param not in opened:
        opened[request.param] = Saved(request.param)
    return opened[request.param]


@pytest.mark.parametrize(
    "saved", ["latent", pytest.param("mpdl-cross", marks=pytest.mark.slow)], indirect=True
)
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
    for copy, first in zip(copies[:2], (151, 154), strict=True):
        shutil.rmtree("run")
        Path(copy).rename("run")
        assert saved.resume()[0] == first
        assert_identical("run", saved.unbroken)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("saved", "hosts", "layout"),
    [
        ("latent", 1, "train.parallel=pmap"),
        ("latent", 2, "train.accumulate=3"),
        ("mpdl-cross", 1, "train.shard=true"),
    ],
    indirect=["saved"],
)
def test_more_devices_give_the_same_losses_and_hand_back_to_one(saved, hosts, layout):
    saved.start_again()
    config = Path("run/config.yaml")
    settings = config.read_text()
    # With no validation to compile.
    config.write_text(settings.replace("checkpoint_every: 3", "checkpoint_every: 1000"))
    stop = partial(signal_after_step, 155, SIGTERM)
    arguments = str(config), LONGER, layout, "--out", "run"
    if hosts == 1:
        assert "on 8 CPU devices" in train(*arguments, devices=8, prepare=stop).stderr
    else:
        assert "on 2 CPU devices" in train_on_two_hosts(*arguments, prepare=(stop, None))[0].stderr
    config.write_text(settings)

    assert saved.resume() == [156]
    logs = (lines(Path(run, "metrics.jsonl"))[150:] for run in ("run", saved.unbroken))
    for row, expected in zip(*logs, strict=True):
        assert row == pytest.approx({name: expected[name] for name in row}, rel=1e-4)
    assert len([name for name in row if name.startswith("loss/")]) == 4
    assert lines("run/samples.jsonl")[-2:] == lines(saved.unbroken / "samples.jsonl")[-2:]
