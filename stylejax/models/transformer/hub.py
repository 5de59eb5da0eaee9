"""A pretrained model's config, tokeniser and weights, by hub name or from a folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from stylejax.errors import UserError


class Family(NamedTuple):
    """A kind of model, and the config key that names one.

    `fixed` has the options of transformers' config that change the computation, with our values.
    """

    key: str
    title: str
    model_type: str
    fixed: Mapping[str, Any]
    examples: str

    def config(self, name: str) -> dict[str, Any]:
        from transformers import PreTrainedConfig

        try:
            given = PreTrainedConfig.get_config_dict(name)[0]
        except (OSError, ValueError):
            given = {}
        if not given:
            raise UserError(
                f"{self.key}: {name} is neither a folder with a config.json nor a model that the "
                f"hub would give. Check the name and the connection, or try {self.examples}."
            )
        if (kind := given.get("model_type")) != self.model_type:
            raise UserError(
                f"{self.key}: {name} is a {kind}, not a {self.title}. Try {self.examples}."
            )
        for option, value in self.fixed.items():
            if given.get(option, value) != value:
                raise UserError(
                    f"{self.key}: {name} has {option}={given[option]}, and stylejax's "
                    f"{self.title} has only {value}. Try {self.examples}."
                )
        return given

    def tokeniser(self, name: str, needed: str) -> Any:
        """transformers' own, which must have the special token `needed`."""
        from transformers import AutoTokenizer

        try:
            loaded: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError, TypeError):
            loaded = None
        # Given no files, transformers makes an empty tokeniser instead of failing.
        if loaded is None or len(loaded) < 256 or getattr(loaded, needed) is None:
            raise UserError(
                f"could not load the tokeniser of {name}. It needs a connection to the hub or, in "
                "a folder, tokenizer.json or else the vocabulary's own files."
            )
        return loaded

    def files(self, name: str) -> list[str]:
        """The paths of the weights' files, which are downloaded if need be."""
        from transformers.utils import cached_file

        def find(file: str) -> str | None:
            return cached_file(name, file, _raise_exceptions_for_missing_entries=False)

        try:
            if whole := find("model.safetensors"):
                return [whole]
            if index := find("model.safetensors.index.json"):
                shards = set(json.loads(Path(index).read_bytes())["weight_map"].values())
                return [str(cached_file(name, shard)) for shard in shards]
        except OSError as error:
            raise UserError(f"{self.key}: could not get {name}'s weights ({error}).") from None
        raise UserError(
            f"{self.key}: {name} has no model.safetensors. Load it once with transformers and "
            "PyTorch, call save_pretrained(FOLDER), and give that folder."
        )

    def weights(self, name: str) -> dict[str, np.ndarray]:
        try:
            return {key: it for file in self.files(name) for key, it in load_file(file).items()}
        except SafetensorError as error:
            raise UserError(f"{self.key}: {name}'s weights are damaged ({error}).") from None

    def tensor(self, name: str, stored: Mapping[str, np.ndarray], key: str) -> np.ndarray:
        if key not in stored:
            raise UserError(f"{self.key}: {name}'s weights lack {key}. Is it a whole {self.title}?")
        return stored[key].astype(np.float32, copy=False)
