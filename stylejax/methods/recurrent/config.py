"""The config keys of every recurrent method. The defaults are those of Zhu et al. 2021."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from stylejax.config.schema import Config, Length, Rate, Section, Size
from stylejax.models.recurrent.layers import Cell


@dataclass(frozen=True)
class RecurrentModelConfig(Section):
    cell: Cell = "lstm"
    vocabulary_size: Annotated[int, Field(ge=5, le=10**6)] = 20_001
    embedding_size: Size = 1000
    width: Size = 1000
    layers: Annotated[int, Field(ge=1, le=16)] = 2
    tie_output: bool = False
    latent_every_step: bool = False
    dropout: Rate = 0.0
    word_dropout: Rate = 0.0
    context_turns: Length = 2
    context_length: Length = 90
    response_length: Length = 30


@dataclass(frozen=True)
class RecurrentConfig(Config):
    model: RecurrentModelConfig = RecurrentModelConfig()

    def __post_init__(self) -> None:
        if self.decode.min_length > self.model.response_length:
            raise ValueError("decode.min_length must not be more than model.response_length.")
