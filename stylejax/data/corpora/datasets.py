"""Any TFDS dataset, given as `tfds:NAME`."""

import ast
import importlib.util
import inspect
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import tensorflow_datasets as tfds

from stylejax.data.corpora.base import prepare
from stylejax.data.formats.objects import read_objects
from stylejax.data.formats.options import Reading, excerpt
from stylejax.data.records import SPLITS, Splits
from stylejax.data.splits import split_named
from stylejax.errors import UserError

# All that TFDS wants of TensorFlow to unpack an archive.
_FILE_ACCESS = SimpleNamespace(
    compat=SimpleNamespace(as_text=os.fsdecode),
    io=SimpleNamespace(gfile=SimpleNamespace(GFile=open)),
)


def load(name: str, reading: Reading) -> Splits:
    """As a test set, a dataset gives just its test split, if it has one."""
    sources = _open(name, reading.key)
    named = {part: split_named(part) for part in sources}
    kept = ("test",) if reading.stream == "test" and "test" in named.values() else SPLITS
    splits: Splits = {split: [] for split in SPLITS}
    for part, source in sources.items():
        split = named[part] or (None if "train" in named.values() else "train")
        if split not in kept:
            reading.account.skip(f"tfds:{name}, {part}", f"not a split of {reading.key}")
            continue
        examples = enumerate(map(_plain, source), 1)
        items = ((f"tfds:{name}, {part} example {at}", example) for at, example in examples)
        splits[str(split)] += read_objects(f"tfds:{name}", items, reading)
    return splits


def _open(name: str, key: str) -> Mapping[str, Any]:
    try:
        builder = tfds.builder(name, data_dir=os.environ.get("TFDS_DATA_DIR"))
        if not builder.is_prepared() and _lacks_tensorflow(builder):
            raise ImportError("its builder needs TensorFlow. Install that, or give a file instead.")
        with mock.patch("tensorflow_datasets.core.download.extractor.tf", _FILE_ACCESS):
            prepare(builder)
        return builder.as_data_source()
    except tfds.core.DatasetNotFoundError:
        raise UserError(
            f"{key}: TFDS has no dataset {name}, in its catalogue or under $TFDS_DATA_DIR."
        ) from None
    # Each dataset's own code runs here, and fails in ways of its own.
    except Exception as error:
        problem = excerpt(f"{type(error).__name__}: {error}", 400)
        raise UserError(f"{key}: TFDS could not load {name}. {problem}") from error


def _lacks_tensorflow(builder: tfds.core.DatasetBuilder) -> bool:
    """TFDS imports it on first use, which is after the download."""
    code = ast.parse(inspect.getsource(inspect.getmodule(builder) or type(builder)))
    names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    return "tf" in names and not importlib.util.find_spec("tensorflow")


def _plain(value: Any) -> Any:
    """An example as JSON would have it. TFDS stores a list of objects as an object of lists."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        return list(map(_plain, value))
    if not isinstance(value, Mapping):
        return value if isinstance(value, str) else False
    fields = {name: _plain(inner) for name, inner in value.items()}
    lists = {name: inner for name, inner in fields.items() if isinstance(inner, list)}
    if {"role", "content"} <= set(lists) or {"from", "value"} <= set(lists):
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=False)]
    return fields
