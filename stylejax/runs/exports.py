"""An export's layout and format. docs/using.md describes the files."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from stylejax.config.files import Settings, read_settings, write_settings
from stylejax.config.schema import Config
from stylejax.errors import UserError
from stylejax.methods import METHODS, as_saved
from stylejax.methods.base import Method, Port
from stylejax.training.checkpoints import Snapshot

FORMAT = 1
MANIFEST = "export.json"
NATIVE, PORTED = "stylejax", "transformers"

_CONFIG, _WEIGHTS = "config.yaml", "model.safetensors"


@dataclasses.dataclass(frozen=True)
class ExportFolder:
    path: Path

    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file() and not (self.path / "run.json").exists()

    def write(
        self, settings: Settings, step: int, method: Method, snapshot: Snapshot, port: Port | None
    ) -> None:
        write_settings(settings, self.path / _CONFIG)
        if port:
            self._write_weights(port.tensors, "pt")
            for name, text in port.files.items():
                (self.path / name).write_text(text, encoding="utf-8")
        else:
            self._write_weights(flatten_dict(dict(snapshot.params), sep="/"), "flax")
            method.save(self.path)
        manifest = {"format": FORMAT, "layout": PORTED if port else NATIVE, "step": step}
        text = json.dumps(manifest | {"statistics": snapshot.statistics}, indent=2)
        (self.path / MANIFEST).write_text(text + "\n")

    def settings(self) -> Settings:
        self._manifest()
        return as_saved(read_settings(self.path / _CONFIG))

    def read(self, config: Config) -> tuple[int, Method, Snapshot]:
        manifest, method = self._manifest(), METHODS[config.method].load(config, self.path)
        try:
            flat = safetensors.numpy.load_file(self.path / _WEIGHTS)
        except safetensors.SafetensorError:
            raise UserError(f"{self.path / _WEIGHTS} is damaged. Export the run again.") from None
        params, shapes = unflatten_dict(flat, "/"), jax.eval_shape(method.init, jax.random.key(0))
        if jax.tree.map(np.shape, params) != jax.tree.map(np.shape, shapes):
            raise UserError(f"{self.path / _WEIGHTS} is not the model that {_CONFIG} describes.")
        return manifest["step"], method, Snapshot(jax.device_put(params), manifest["statistics"])

    def _write_weights(self, tensors: Mapping[str, Any], framework: str) -> None:
        # safetensors writes an array's memory as it lies, whatever its strides.
        arrays = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        (self.path / _WEIGHTS).write_bytes(safetensors.numpy.save(arrays, {"format": framework}))

    def _manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise UserError(
                    f"{self.path} has format {manifest['format']}, and this stylejax reads up to "
                    f"{FORMAT}. Upgrade stylejax."
                )
            known = {key: manifest[key] for key in ("layout", "step", "statistics")}
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self.path / MANIFEST} is damaged. Export the run again.") from None
        if known["layout"] != NATIVE:
            raise UserError(
                f"{self.path} was exported for transformers. Give the run's own folder, or an "
                "export made with --native."
            )
        return known
