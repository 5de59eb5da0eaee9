"""How a kind of model in transformers' layout corresponds to a `Transformer`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from stylejax.models.transformer.architecture import Architecture
from stylejax.trees import Place, Tree

# What a config.json holds.
HubConfig = dict[str, Any]


class UnsupportedError(Exception):
    """A config's option that we do not implement, as `name=value`."""


class Family(NamedTuple):
    """`fixed` has the options that change the computation, with the only values that we have.

    `names` maps a path of ours to their modules, whose outputs lie side by side in ours. `{}`
    stands for a layer. In a file, all names but the head's may start with `prefix`.
    """

    architecture: Callable[[HubConfig], Architecture]
    fixed: Mapping[str, object]
    names: Mapping[str, tuple[str, ...]]
    prefix: str
    transposed: bool = True

    def load(self, tensor: Callable[[str], np.ndarray], shapes: Tree, place: Place) -> Tree:
        """Parameters of those shapes, from their tensors by name."""

        def read(path: str, shape: tuple[int, ...]) -> np.ndarray:
            whole = np.empty(shape, np.float32)
            for part, names in self._parts(path, whole):
                np.concatenate([self._ours(path, tensor(name)) for name in names], -1, out=part)
            return whole

        # Each array is placed as it is made, so that the model is never held twice.
        flat = flatten_dict(shapes, sep="/")
        return unflatten_dict({at: place(at, read(at, flat[at].shape)) for at in flat}, "/")

    def tensors(self, params: Tree, sizes: Architecture) -> dict[str, np.ndarray]:
        """The inverse of `load`."""
        found = {}
        for path, whole in flatten_dict(jax.device_get(params), sep="/").items():
            for part, names in self._parts(path, whole):
                widths = sizes.outputs(path.split("/")[1]) if names[1:] else ()
                for name, own in zip(
                    names, np.split(part, np.cumsum(widths[:-1], dtype=int), -1), strict=True
                ):
                    found[self.prefix * (path != "head") + name] = self._ours(path, own)
        return found

    def adapter_tensors(self, adapter: Tree, sizes: Architecture) -> dict[str, np.ndarray]:
        """As PEFT names them: a `lora_A` and a `lora_B` for each matrix of each layer."""
        found: dict[str, np.ndarray] = {}
        for dense, pair in jax.device_get(adapter["blocks"]).items():
            widths, modules = sizes.outputs(dense), self.names[f"blocks/{dense}"]
            halves = {
                "A": np.split(pair["a"], len(widths), -1),
                "B": np.split(pair["b"], np.cumsum(widths[:-1], dtype=int), -1),
            }
            for half, stacks in halves.items():
                for module, stack in zip(modules, stacks, strict=True):
                    name = f"base_model.model.{self.prefix}{module}.lora_{half}.weight"
                    found |= {name.format(layer): matrix.T for layer, matrix in enumerate(stack)}
        return found

    def _parts(self, path: str, whole: np.ndarray) -> Iterator[tuple[np.ndarray, list[str]]]:
        module, _, role = path.rpartition("/")
        suffix, modules = "bias" if role == "bias" else "weight", self.names[module or role]
        for layer, part in enumerate(whole if path.startswith("blocks/") else [whole]):
            yield part, [f"{name.format(layer)}.{suffix}" for name in modules]

    def _ours(self, path: str, tensor: np.ndarray) -> np.ndarray:
        return tensor.T if self.transposed and path.endswith("kernel") else tensor
