"""The transformer that a run starts from, and what the run records of it."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Self

from stylejax import storage
from stylejax.errors import UserError
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families.base import Family, HubConfig
from stylejax.models.transformer.hub import FAMILIES, Pretrained
from stylejax.trees import Place, Tree

BACKBONE = "backbone.json"


@dataclasses.dataclass(frozen=True)
class Backbone:
    """A config as transformers has it, and what identifies any pretrained weights."""

    config: HubConfig
    revision: str | None = None
    sha256: str | None = None
    licence: str | None = None

    @classmethod
    def of(cls, model: Pretrained) -> Self:
        tied = model.config["tie_word_embeddings"] and not model.has_own_head()
        config = model.config | {"tie_word_embeddings": tied}
        return cls(config, model.commit(), model.digest(), model.licence())

    @classmethod
    def load(cls, folder: Path) -> Self:
        with storage.parsing(folder / BACKBONE) as content:
            loaded = cls(**json.loads(content))
            # A config that makes no sense should be blamed on its file.
            _ = loaded.architecture
        return loaded

    def save(self, folder: Path) -> None:
        storage.write_json(folder / BACKBONE, dataclasses.asdict(self), indent=2)

    @property
    def family(self) -> Family:
        return FAMILIES[self.config["model_type"]]

    @functools.cached_property
    def architecture(self) -> Architecture:
        return self.family.architecture(self.config)

    def exported_config(self) -> HubConfig:
        return self.family.for_export(self.config) | {"dtype": "float32"}

    def weights(self, name: str, place: Place) -> Tree:
        """Returns the very weights that were recorded, from the hub or the folder `name`."""
        model = Pretrained(name, revision=self.revision)
        wanted = f"the weights that this run adapts (SHA-256 {str(self.sha256)[:12]}...)"
        advice = "Restore them, or give model.pretrained=FOLDER (after --set, except in train)."
        try:
            digest = model.digest()
        except UserError:
            where = f"{name} at revision {self.revision}" if self.revision else name
            raise UserError(f"could not get {wanted} from {where}. {advice}") from None
        if digest != self.sha256:
            raise UserError(f"{name} has changed, and no longer holds {wanted}. {advice}")
        return model.weights(self.family, self.architecture, place)


def load_pretrained(name: str) -> tuple[Architecture, Tree]:
    """Returns a model's sizes, and its weights as the `backbone` of a `Seq2Seq` with a prefix."""
    backbone = Backbone.of(source := Pretrained(name))
    return backbone.architecture, source.weights(backbone.family, backbone.architecture)
