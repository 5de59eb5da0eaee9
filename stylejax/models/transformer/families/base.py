"""How a family of models in transformers' layout corresponds to our `Transformer`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from flax.traverse_util import flatten_dict

from stylejax.models.transformer.architecture import Architecture
from stylejax.trees import Tree

# What a config.json holds, with transformers' defaults filled in.
HubConfig = dict[str, Any]

# The path of a parameter, such as ("layers", "0", "q_proj", "weight").
Path = tuple[str, ...]


class UnsupportedError(Exception):
    """A config has an option that we do not implement. The message is `name=value`."""


class Family(NamedTuple):
    """All that the rest of the code knows about a `model_type`."""

    architecture: Callable[[HubConfig], Architecture]
    # The options that change the computation, each with the only value that we implement.
    fixed: Mapping[str, object]
    # The checkpoint's name for each of our modules, with `{}` for a layer's number.
    names: Mapping[str, str]
    # In a checkpoint, this starts every name but the head's.
    prefix: str = "model."
    # Whether a checkpoint has a layer's matrices as `[in, out]`.
    transposed: bool = False
    # Returns an export's config, with what older readers know under the keys that they know.
    for_export: Callable[[HubConfig], HubConfig] = dict

    def name(self, path: Path) -> str:
        """Returns a parameter's name in a checkpoint, without the prefix.

        A path ends with the module and its role. In a layer, its second entry is that layer.
        """
        return f"{self.names[path[-2]].format(*path[1:2])}.{path[-1]}"

    def orient(self, path: Path, tensor: Any) -> Any:
        """Turns a tensor from a checkpoint's orientation to ours, or back."""
        return tensor.transpose() if self.transposed and path[0] == "layers" else tensor

    def tensors(self, params: Tree, adapter: Tree) -> Iterator[tuple[str, np.ndarray]]:
        """Yields a checkpoint's tensors in float32, with an adapter that may be empty merged in.

        One tensor at a time is read and merged, on the host, so a model is never held twice.
        """
        for path, stored in flatten_dict(params).items():
            tensor, pair = np.asarray(stored, np.float32), adapter.get(path[-2])
            if pair and path[-1] == "weight":
                low, high = (np.asarray(pair[half])[int(path[1])] for half in ("lora_A", "lora_B"))
                tensor = tensor + high.T @ low
            yield self.prefix * (path[0] != "lm_head") + self.name(path), self.orient(path, tensor)

    def adapter_tensors(self, adapter: Tree) -> Iterator[tuple[str, np.ndarray]]:
        """Yields an adapter's tensors under PEFT's names."""
        for (matrix, half), stack in flatten_dict(adapter).items():
            for layer, tensor in enumerate(np.asarray(stack)):
                name = self.name(("layers", str(layer), matrix, half))
                yield (
                    f"base_model.model.{self.prefix}{name}.weight",
                    tensor.T if half == "lora_B" else tensor,
                )
