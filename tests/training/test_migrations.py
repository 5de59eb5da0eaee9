"""Lifting an optimiser's state. The saved runs of each format have tests of their own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import stylejax
from outcomes import assert_identical
from stylejax.runs import migrations

pytestmark = pytest.mark.usefixtures("_toy")

NOISY = """
import optax

def noisy(schedule):
    return optax.chain(optax.add_noise(1, 0, key=0), optax.adam(schedule, mu_dtype="bfloat16"))
"""


def test_another_methods_experts_are_left_alone():
    saved = {"params/model/experts/w": np.ones(1), "optimiser/model/1/mu/experts/w": np.ones(1)}
    assert migrations.tensors(saved, 2).keys() == saved.keys()


def test_an_older_checkpoint_has_its_checksum_checked_and_keeps_an_optimisers_keys(caplog):
    """The toy's arrays are laid out alike in formats 2 and 3."""
    Path("noisy.py").write_text(NOISY)
    given = "toy.yaml", ["train.optimiser=noisy:noisy"]
    stylejax.train(*given, out="whole")
    shutil.copytree("whole", "run")
    for step in (6, 8):
        path = Path(f"run/checkpoints/{step}/metrics/metadata")
        metrics = json.loads(path.read_text()) | {"format": 2}
        metrics["checksums"]["optimiser"] += step == 8
        path.write_text(json.dumps(metrics))
    stylejax.train(*given, out="run")
    assert "step 8 is damaged, and is passed over. (the checksum of optimiser" in caplog.text
    assert "step 6 is damaged" not in caplog.text
    assert_identical("run", "whole")
