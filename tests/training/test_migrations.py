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


def test_each_stage_of_voice_gets_its_own_moments_and_a_copy_of_the_count():
    parts = "plain", "backbone", "experts", "changes"
    kept = {f"params/model/{part}/w": 0 for part in parts} | {"optimiser/loss/mine/1/mu/w": 9}
    moments = {f"optimiser/model/1/mu/{part}/w": at for at, part in enumerate(parts)}
    saved = kept | moments | {"optimiser/model/1/count": 7}
    assert migrations._split_optimiser_by_stage(saved) == kept | {
        "optimiser/model/dialogue/1/mu/plain/w": 0,
        "optimiser/model/dialogue/1/mu/backbone/w": 1,
        "optimiser/model/dialogue/1/count": 7,
        "optimiser/model/speech/1/mu/experts/w": 2,
        "optimiser/model/speech/1/count": 7,
        "optimiser/model/distillation/1/mu/changes/w": 3,
        "optimiser/model/distillation/1/count": 7,
    }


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
