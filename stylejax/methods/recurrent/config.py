"""The config keys of every recurrent method. The defaults are those of Zhu et al. 2021."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from stylejax.config.schema import Rate, Size
from stylejax.methods.words import VocabularyConfig, WordModelConfig
from stylejax.models.recurrent.layers import Cell


@dataclass(frozen=True)
class RecurrentModelConfig(WordModelConfig):
    cell: Cell = "lstm"
    embedding_size: Size = 1000
    width: Size = 1000
    layers: Annotated[int, Field(ge=1, le=16)] = 2
    tie_output: bool = False
    latent_every_step: bool = False
    dropout: Rate = 0.0
    word_dropout: Rate = 0.0

    @property
    def content_size(self) -> int:
        """The rest of a latent is its style part."""
        return self.width


@dataclass(frozen=True)
class RecurrentConfig(VocabularyConfig):
    model: RecurrentModelConfig = RecurrentModelConfig()
