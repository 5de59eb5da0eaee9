"""Lifting what an older stylejax saved, as it is opened. Nothing else knows of old formats.

In format 1 a transformer had a tree for each layer, and a run had one prompt format.
"""

import collections
import contextlib
import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from flax.traverse_util import unflatten_dict

from stylejax import storage
from stylejax.config.files import Settings, merge
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.methods.recurrent.latent.config import unused_weights
from stylejax.methods.transformer.prompts import PROMPT, plain_format
from stylejax.models.transformer import gpt2
from stylejax.models.transformer.backbone import Backbone
from stylejax.training.checkpoints import Checkpoints
from stylejax.trees import Tree, by_path

Tensors = dict[str, np.ndarray]

_RENAMED = {
    r"\b(gpt2|bert)/": "backbone/",
    r"/(final|embedding)_norm/": "/norm/",
    r"(backbone/\w+)/embedding$": r"\1",
    r"/segment$": "/segments",
    r"/attention/output/": "/output/",
    r"/cross/": "/cross_",
}


def settings(saved: Settings, found: int) -> Settings:
    """`found` is the format of their run or export."""
    if found > 1:
        return saved
    decode = saved.get("decode", {})
    ignored = unused_weights(decode.get("candidates"), decode.get("relevance_weight"))
    kept = {key: value for key, value in decode.items() if key not in ignored}
    return merge({"data": {"keep_overlap": True}}, saved | {"decode": kept})


def text_advice(found: int) -> str:
    """Why a run's corpora may no longer have the checksums that it recorded."""
    return (found == 1) * (
        " If the files are the same, then an older stylejax read them differently. The run still "
        "replies, evaluates and exports. To train it further, try data.keep_overlap=true, or else "
        "use commit 10a12be."
    )


@contextlib.contextmanager
def method_files(folder: Path, found: int) -> Iterator[Path]:
    """A folder from which a method can load what its `fit` made."""
    if found > 1 or not (folder / "architecture.json").exists():
        yield folder
        return
    with tempfile.TemporaryDirectory() as name:
        lifted, words = Path(name), Subwords.load(folder)
        for file in ("tokenizer.json", "subwords.json"):
            shutil.copy(folder / file, lifted)
        with storage.parsing(folder / "architecture.json") as content:
            Backbone(gpt2.config_for(**json.loads(content))).save(lifted)
        storage.write_json(
            lifted / PROMPT, plain_format(words)._replace(whole_turns=False)._asdict()
        )
        yield lifted


def tensors(saved: Tensors, found: int) -> Tensors:
    """By path. Weights and an optimiser's moments alike are stacked by layer."""
    if found > 1:
        return saved
    lifted: dict[str, np.ndarray] = {}
    layers: dict[str, dict[int, np.ndarray]] = collections.defaultdict(dict)
    for path, value in saved.items():
        if "/attention/key_value/" in path:
            continue
        if "/attention/query/" in path:
            value = np.concatenate([value, saved[path.replace("/query/", "/key_value/")]], axis=-1)
            path = path.replace("/attention/query/", "/qkv/")
        for old, new in _RENAMED.items():
            path = re.sub(old, new, path)
        if layer := re.search(r"/blocks_(\d+)/", path):
            layers[path.replace(layer[0], "/blocks/")][int(layer[1])] = value
        else:
            lifted[path] = value[None] if path.endswith("/segments") else value
    return lifted | {path: np.stack([it[at] for at in sorted(it)]) for path, it in layers.items()}


def judge(manifest: dict[str, Any], saved: Tensors) -> tuple[dict[str, Any], Tensors]:
    """A BERT judge's manifest and weights. It keeps the signature that its scores were given."""
    if manifest["format"] > 1:
        return manifest, saved
    digest = hashlib.sha256(f"{manifest['length']} {manifest['lowercase']}".encode())
    for leaf in jax.tree.leaves(unflatten_dict(saved, "/")):
        digest.update(leaf.tobytes())
    sizes = manifest["architecture"]
    heads = {"key_value_heads": sizes["heads"], "head_width": sizes["width"] // sizes["heads"]}
    bert = sizes | heads | {"activation": "gelu", "encoder": True, "segments": 1}
    lifted = {"architecture": bert, "signature": f"bert-{digest.hexdigest()[:8]}"}
    return manifest | lifted, tensors(saved, 1)


class AnyCheckpoints(Checkpoints):
    """A run that was resumed may hold checkpoints of both formats."""

    def read(self, step: int, shapes: Tree) -> Tree:
        if "format" in self.metrics(step):
            return super().read(step, shapes)
        return {name: self._lift(step, name, wanted) for name, wanted in shapes.items()}

    def _lift(self, step: int, name: str, wanted: Tree) -> Tree:
        empty = jax.tree.map(lambda it: np.empty(it.shape, it.dtype), self.stored(step, name))
        reader = ocp.Checkpointer(ocp.StandardCheckpointHandler())
        lifted = tensors(by_path(reader.restore(self.folder / str(step) / name, empty)), 1)
        self.check_fit(lifted, flat := by_path(wanted))
        placed = [
            jax.make_array_from_callback(
                it.shape, it.sharding, np.asarray(lifted[path]).__getitem__
            )
            for path, it in flat.items()
        ]
        return jax.tree.unflatten(jax.tree.structure(wanted), placed)
