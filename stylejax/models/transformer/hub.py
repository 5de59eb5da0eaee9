"""A pretrained model's config, tokeniser and weights, by hub name or from a folder."""

import dataclasses
import functools
import hashlib
import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from safetensors import SafetensorError, safe_open

from stylejax import storage
from stylejax.errors import UserError
from stylejax.models.transformer import families
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families.base import Family, HubConfig, UnsupportedError
from stylejax.trees import Place, Tree, on_first_device

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

FAMILIES = families.DECODERS | families.ENCODERS
DECODERS, ENCODERS = tuple(families.DECODERS), tuple(families.ENCODERS)

_EXAMPLES = {
    DECODERS: "HuggingFaceTB/SmolLM2-135M-Instruct or distilbert/distilgpt2",
    ENCODERS: "google-bert/bert-base-cased or sentence-transformers/all-MiniLM-L6-v2",
}


_FIXED_FOR_ALL = {"quantization_config": None, "is_causal": True}
_EMBEDDINGS = "embed_tokens", "weight"


@dataclasses.dataclass(frozen=True)
class StoredTensor:
    """A tensor in a checkpoint's file, which `np.asarray` reads as float32."""

    file: Path
    name: str
    shape: tuple[int, ...]
    transposed: bool = False

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        with safe_open(self.file, "numpy") as file:
            tensor = file.get_tensor(self.name).astype(np.float32, copy=False)
        return np.ascontiguousarray(tensor.T) if self.transposed else tensor

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def transpose(self) -> "StoredTensor":
        return StoredTensor(self.file, self.name, self.shape[::-1], not self.transposed)


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A model on the hub or in a folder.

    `key` is the config key that names it, and `kinds` are the model types that will do. An
    error suggests what to try `instead`, which by default is some model of those kinds.
    """

    name: str
    key: str = "model.pretrained"
    kinds: tuple[str, ...] = DECODERS
    revision: str | None = None
    instead: str | None = None

    @functools.cached_property
    def config(self) -> HubConfig:
        """Its config.json, with transformers' defaults filled in."""
        from transformers import AutoConfig

        instead = self.instead or _EXAMPLES[self.kinds]
        if not (path := self.file("config.json")):
            raise self._error(
                "is neither a folder with a config.json nor a model that the hub would give. "
                f"Check the name and the connection, or try {instead}"
            )
        with storage.parsing(path) as content:
            given = json.loads(content)
            kind = given["model_type"]
        if kind not in self.kinds:
            raise self._error(
                f"is a {kind}, and stylejax has {', '.join(self.kinds)}. Try {instead}"
            )
        try:
            for option, value in {**FAMILIES[kind].fixed, **_FIXED_FOR_ALL}.items():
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
                "or, in a folder, a tokenizer.json or vocabulary files with at least 256 tokens."
            )
        return loaded  # type: ignore[return-value]

    @functools.cached_property
    def files(self) -> list[Path]:
        """The files of its weights, which are downloaded if need be."""
        names = ["model.safetensors"]
        if not self.file(names[0]) and (index := self.file("model.safetensors.index.json")):
            with storage.parsing(index) as content:
                names = sorted(set(json.loads(content)["weight_map"].values()))
        found = {name: self.file(name) for name in names}
        if absent := [name for name, path in found.items() if not path]:
            raise self._error(
                f"has no {absent[0]}, or could not be reached. If its weights have another "
                "format, load it with transformers, call save_pretrained(FOLDER), and give that"
            )
        return list(filter(None, found.values()))

    def commit(self) -> str | None:
        """Returns the hub's revision, whose client keeps the files in a folder of that name."""
        return None if Path(self.name).is_dir() else self.files[0].parent.name

    def licence(self) -> str | None:
        """Returns the licence that its model card names."""
        card = self.file("README.md")
        named = card and re.search(rb"(?m)^license: *([\w.+-]+)\s*$", card.read_bytes())
        return named[1].decode() if named else None

    def digest(self) -> str:
        """Returns the SHA-256 of the weights' files, end to end."""
        digest = hashlib.sha256()
        for path in self.files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def tensors(self, family: Family) -> dict[str, "StoredTensor"]:
        """Returns the checkpoint's tensors, unread, by their names without the family's prefix."""
        found = {}
        for path in self.files:
            try:
                file = safe_open(path, "numpy")
            except SafetensorError as error:
                raise self._error(f"has damaged weights ({error})") from None
            for name in file.keys():  # noqa: SIM118
                # The first BERTs named a norm's parameters as TensorFlow does.
                usual = name.replace(".gamma", ".weight").replace(".beta", ".bias")
                shape = tuple(file.get_slice(name).get_shape())
                found[usual.removeprefix(family.prefix)] = StoredTensor(path, name, shape)
        return found

    def has_own_head(self) -> bool:
        """Says whether a stored head differs from the embeddings, whatever the config says."""
        stored = self.tensors(self.family)
        head, embeddings = stored.get("lm_head.weight"), stored.get(self.family.name(_EMBEDDINGS))
        return bool(head and embeddings and not np.array_equal(head, embeddings))

    def weights(self, family: Family, sizes: Architecture, place: Place = on_first_device) -> Tree:
        """Returns a `Transformer`'s parameters. Each is read only as `place` takes it."""
        stored, params = self.tensors(family), {}
        # Where the two are tied, some files keep only the head.
        if sizes.tied and "lm_head.weight" in stored:
            stored.setdefault(family.name(_EMBEDDINGS), stored["lm_head.weight"])
        for path, shape in flatten_dict(sizes.shapes()).items():
            if (name := family.name(path)) not in stored:
                raise self._error(f"has no tensor {name}, so it is not a whole model")
            if (tensor := family.orient(path, stored[name])).shape != shape:
                raise self._error("has weights that are not the size its config gives")
            params[path] = place(tensor)
        return unflatten_dict(params)

    def file(self, name: str) -> Path | None:
        """Returns one of its files, which is downloaded if need be, or None if there is none."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import GatedRepoError

        if (folder := Path(self.name)).is_dir():
            return folder / name if (folder / name).is_file() else None
        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except GatedRepoError:
            raise self._error(
                "is gated. Accept its terms on its page on the hub, and then set HF_TOKEN or run "
                "`hf auth login`"
            ) from None
        # The client raises its transport's own errors too.
        except Exception:
            return None

    def _error(self, problem: str) -> UserError:
        return UserError(f"{self.key}: {self.name} {problem}.")
