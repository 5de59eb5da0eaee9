"""Reading what a command left behind, and comparing two trainings by it."""

import csv
import json
import tarfile
from pathlib import Path

import jax
import numpy as np
import pytest
from ruamel.yaml import YAML

import stylejax
from stylejax.config.files import merge


def unpack(name, folder, saved_format=1):
    """Unpacks what a release saved under that name, with the corpora that it was trained on."""
    path = Path(__file__).parent / "saved" / f"format-{saved_format}" / f"{name}.tar.xz"
    with tarfile.open(path) as archive:
        archive.extractall(folder, filter="data")


def edit_config(run, changes):
    path, yaml = Path(run, "config.yaml"), YAML()
    yaml.dump(merge(yaml.load(path), changes), path)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def checkpoints(run):
    return sorted(path.name for path in Path(run, "checkpoints").iterdir())


def assert_identical(run, other):
    for name in ("metrics.jsonl", "samples.jsonl"):
        assert lines(Path(run, name)) == lines(Path(other, name))
    weights = (stylejax.load(path, checkpoint="latest")._snapshot for path in (run, other))
    jax.tree.map(np.testing.assert_array_equal, *weights)


def assert_same_losses(run, other):
    logs = [lines(Path(path, "metrics.jsonl")) for path in (run, other)]
    for row, expected in zip(*logs, strict=True):
        assert row == pytest.approx(expected, rel=1e-4)
