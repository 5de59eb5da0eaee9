"""An export's layout and format. docs/using.md describes the files."""

import dataclasses
import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from stylejax import storage
from stylejax.config.files import Settings, read_settings, write_settings
from stylejax.config.schema import Config
from stylejax.errors import UserError
from stylejax.methods import find_method
from stylejax.methods.base import BASE, Export, Method
from stylejax.runs import migrations
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import FROZEN
from stylejax.trees import same_shapes

MANIFEST = "export.json"
NATIVE, TRANSFORMERS, ADAPTER = "stylejax", "transformers", "peft"

# An export's config and card have this in place of the name of a user's file or folder.
UNNAMED = "(not named)"

_CONFIG, _WEIGHTS = "config.yaml", "model.safetensors"
# A model that is larger than this is written as several files.
SHARD_BYTES = 2**30

_AGAIN = "Export the run again."


@dataclasses.dataclass(frozen=True)
class ExportFolder:
    path: Path

    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file() and not (self.path / "run.json").exists()

    def write(
        self,
        settings: Settings,
        step: int,
        method: Method,
        snapshot: Snapshot,
        export: Export | None,
        inherited: list[str],
    ) -> None:
        """Writes `export`, or else the native layout. `inherited` lists earlier runs' sources."""
        write_settings(settings, self.path / _CONFIG)
        if export:
            write_export(self.path, export)
        else:
            _write_weights(
                self.path / _WEIGHTS, flatten_dict(dict(snapshot.params), sep="/"), "flax"
            )
            method.save(self.path)
        manifest = {"format": storage.FORMAT, "layout": layout_of(export), "step": step}
        manifest |= {"statistics": snapshot.statistics, "inherited": inherited}
        storage.write_json(self.path / MANIFEST, manifest, 2)

    def settings(self) -> Settings:
        found = self.manifest()["format"]
        return migrations.settings(read_settings(self.path / _CONFIG), found)

    def read(self, config: Config) -> tuple[int, Method, Snapshot]:
        manifest = self.manifest()
        with migrations.method_files(self.path, manifest["format"]) as files:
            method = find_method(config.method).load(config, files)
        with storage.parsing(self.path / _WEIGHTS, _AGAIN) as content:
            flat = migrations.tensors(safetensors.numpy.load(content), manifest["format"])
        params = unflatten_dict(flat, "/")
        trained = {group: tree for group, tree in params.items() if group != FROZEN}
        if not same_shapes(trained, method.shapes() if method.trains else {}):
            raise UserError(f"{self.path / _WEIGHTS} is not the model that {_CONFIG} describes.")
        params |= jax.device_put(trained)
        return manifest["step"], method, Snapshot(params, manifest["statistics"])

    def manifest(self) -> dict[str, Any]:
        with storage.parsing(self.path / MANIFEST, _AGAIN) as content:
            manifest = json.loads(content)
            storage.check_format(self.path, manifest["format"])
            known = {key: manifest[key] for key in ("format", "layout", "step", "statistics")}
        if known["layout"] != NATIVE:
            raise UserError(
                f"{self.path} was exported for {known['layout']}. Give the run's own folder, or "
                "an export made with --native."
            )
        return manifest


def layout_of(export: Export | None) -> str:
    return NATIVE if export is None else ADAPTER if export.adapter else TRANSFORMERS


def write_export(folder: Path, export: Export) -> None:
    folder.mkdir(exist_ok=True)
    if export.adapter:
        _write_weights(folder / f"adapter_{_WEIGHTS}", dict(export.tensors), "pt")
    else:
        _write_shards(folder, export.tensors)
    for name, content in export.files.items():
        (folder / name).write_bytes(content)
    if export.base:
        write_export(folder / BASE, export.base)


def _write_shards(folder: Path, tensors: Iterator[tuple[str, np.ndarray]]) -> None:
    """Writes a model in transformers' layout, holding no more than one file's tensors at a time."""
    shards: list[list[str]] = []
    held: dict[str, np.ndarray] = {}
    for name, tensor in itertools.chain(tensors, [("", np.empty(0))]):
        if held and (not name or sum(each.nbytes for each in held.values()) > SHARD_BYTES):
            _write_weights(folder / str(len(shards)), held, "pt")
            shards, held = [*shards, list(held)], {}
        held[name] = tensor
    files = [f"model-{at + 1:05}-of-{len(shards):05}.safetensors" for at in range(len(shards))]
    for at, file in enumerate(files if shards[1:] else [_WEIGHTS]):
        (folder / str(at)).rename(folder / file)
    if shards[1:]:
        where = {name: file for file, names in zip(files, shards, strict=True) for name in names}
        storage.write_json(folder / f"{_WEIGHTS}.index.json", {"metadata": {}, "weight_map": where})


def _write_weights(path: Path, tensors: Mapping[str, Any], framework: str) -> None:
    # safetensors writes an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    path.write_bytes(safetensors.numpy.save(arrays, {"format": framework}))
