"""A pretrained model's config, tokeniser and weights, by hub name or from a folder."""

import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError, safe_open

from stylejax import storage
from stylejax.errors import UserError
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.bert import BERT
from stylejax.models.transformer.family import Family, HubConfig, UnsupportedError
from stylejax.models.transformer.gpt2 import GPT2
from stylejax.models.transformer.llama import LLAMA
from stylejax.models.transformer.stack import shapes_of
from stylejax.trees import Place, Tree, on_first_device

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

# By transformers' `model_type`.
FAMILIES = {"gpt2": GPT2, "llama": LLAMA, "qwen2": LLAMA, "bert": BERT}
DECODERS, ENCODERS = ("gpt2", "llama", "qwen2"), ("bert",)

_EXAMPLES = {
    DECODERS: "HuggingFaceTB/SmolLM2-135M-Instruct or distilbert/distilgpt2",
    ENCODERS: "google-bert/bert-base-cased or sentence-transformers/all-MiniLM-L6-v2",
}


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """`key` is the config key that names it, and `kinds` are the model types that will do."""

    name: str
    key: str = "model.pretrained"
    kinds: tuple[str, ...] = DECODERS
    revision: str | None = None

    @functools.cached_property
    def config(self) -> HubConfig:
        """With transformers' defaults filled in."""
        from transformers import AutoConfig

        if not (path := self._file("config.json")):
            raise self._error(
                "is neither a folder with a config.json nor a model that the hub would give. "
                f"Check the name and the connection, or try {_EXAMPLES[self.kinds]}"
            )
        with storage.parsing(path) as content:
            given = json.loads(content)
            kind = given["model_type"]
        if kind not in self.kinds:
            raise self._error(
                f"is a {kind}, not a {' or '.join(self.kinds)}. Try {_EXAMPLES[self.kinds]}"
            )
        try:
            for option, value in {**FAMILIES[kind].fixed, "quantization_config": None}.items():
                if given.get(option, value) != value:
                    raise UnsupportedError(f"{option}={str(given[option])[:80]}")
            config = AutoConfig.for_model(**given).to_dict()
            FAMILIES[kind].architecture(config)
        except UnsupportedError as error:
            raise self._error(f"has {error}, which stylejax does not implement") from None
        # transformers checks a config with exceptions of several libraries' own.
        except Exception as error:
            raise self._error(f"has a config.json that is not valid ({error})") from None
        return json.loads(json.dumps(config | {"_name_or_path": ""}))

    @property
    def family(self) -> Family:
        return FAMILIES[self.config["model_type"]]

    def tokeniser(self) -> "PreTrainedTokenizerFast":
        from transformers import AutoTokenizer

        try:
            loaded = AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
        except (OSError, ValueError, TypeError):
            loaded = None
        # Given no files, transformers makes an empty tokeniser instead of failing.
        if loaded is None or len(loaded) < 256:
            raise UserError(
                f"could not load the tokeniser of {self.name}. It needs a connection to the hub "
                "or, in a folder, tokenizer.json or else the vocabulary's own files."
            )
        return loaded  # type: ignore[return-value]

    @functools.cached_property
    def files(self) -> list[Path]:
        """Those of the weights, which are downloaded if need be."""
        names = ["model.safetensors"]
        if not self._file(names[0]) and (index := self._file("model.safetensors.index.json")):
            with storage.parsing(index) as content:
                names = sorted(set(json.loads(content)["weight_map"].values()))
        found = {name: self._file(name) for name in names}
        if absent := [name for name, path in found.items() if not path]:
            raise self._error(
                f"has no {absent[0]}, or could not be reached. If its weights have another "
                "format, load it with transformers, call save_pretrained(FOLDER), and give that"
            )
        return list(filter(None, found.values()))

    def commit(self) -> str | None:
        """The hub's revision. Its client keeps each one's files in a folder of that name."""
        return None if Path(self.name).is_dir() else self.files[0].parent.name

    def licence(self) -> str | None:
        """As its model card names it."""
        card = self._file("README.md")
        named = card and re.search(rb"(?m)^license: *([\w.+-]+)\s*$", card.read_bytes())
        return named[1].decode() if named else None

    def digest(self) -> str:
        """The SHA-256 of the weights' files, end to end."""
        digest = hashlib.sha256()
        for path in self.files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def tensors(self, family: Family) -> dict[str, Callable[[], np.ndarray]]:
        """A reader for each, by its name without the family's prefix."""

        def read(path: Path, name: str) -> np.ndarray:
            with safe_open(path, "numpy") as file:
                return file.get_tensor(name).astype(np.float32, copy=False)

        found: dict[str, Callable[[], np.ndarray]] = {}
        for path in self.files:
            try:
                names = safe_open(path, "numpy").keys()
            except SafetensorError as error:
                raise self._error(f"has damaged weights ({error})") from None
            for name in names:
                # The first BERTs named a norm's parameters as TensorFlow does.
                usual = name.replace(".gamma", ".weight").replace(".beta", ".bias")
                found[usual.removeprefix(family.prefix)] = functools.partial(read, path, name)
        # Where the two are tied, some files keep only the head.
        if head := found.get("lm_head.weight"):
            found.setdefault(f"{family.names['words'][0]}.weight", head)
        return found

    def has_own_head(self) -> bool:
        """Whether a stored head differs from the embeddings, whatever the config says."""
        stored = self.tensors(self.family)
        head, words = stored.get("lm_head.weight"), f"{self.family.names['words'][0]}.weight"
        return head is not None and not np.array_equal(head(), stored[words]())

    def weights(self, family: Family, sizes: Architecture, place: Place = on_first_device) -> Tree:
        """A `Transformer`'s parameters."""
        stored = self.tensors(family)
        try:
            return family.load(lambda name: stored[name](), shapes_of(sizes), place)
        except KeyError as error:
            raise self._error(
                f"has no tensor {error.args[0]}, so it is not a whole model"
            ) from None
        except ValueError:
            raise self._error("has weights that are not the size its config gives") from None

    def _file(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        if (folder := Path(self.name)).is_dir():
            return folder / name if (folder / name).is_file() else None
        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        # The client raises its transport's own errors too.
        except Exception:
            return None

    def _error(self, problem: str) -> UserError:
        return UserError(f"{self.key}: {self.name} {problem}.")
