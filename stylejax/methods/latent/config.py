"""The latent method's config keys. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from stylejax.config.schema import (
    Config,
    DecodeConfig,
    Fraction,
    Length,
    NonNegative,
    Positive,
    Rate,
    Section,
    Size,
)
from stylejax.decoding.candidates import Dial
from stylejax.models.recurrent import Cell


@dataclass(frozen=True)
class ModelConfig(Section):
    cell: Cell = "lstm"
    vocabulary_size: Annotated[int, Field(ge=5, le=10**6)] = 20_001
    embedding_size: Size = 1000
    width: Size = 1000
    style_size: Size = 50
    layers: Annotated[int, Field(ge=1, le=16)] = 2
    tie_output: bool = False
    latent_every_step: bool = False
    dropout: Rate = 0.0
    word_dropout: Rate = 0.0
    noise: NonNegative = 0.1
    context_turns: Length = 2
    context_length: Length = 90
    response_length: Length = 30
    classifier_width: Size = 32
    classifier_learning_rate: Positive = 3e-3

    def __post_init__(self) -> None:
        if self.style_size >= self.width:
            raise ValueError(
                f"model.style_size ({self.style_size}) must be less than model.width "
                f"({self.width}), to leave room for content."
            )

    @property
    def content_size(self) -> int:
        return self.width - self.style_size


@dataclass(frozen=True)
class LatentDecodeConfig(DecodeConfig):
    dial: Dial = "sum"
    candidates: Length = 10
    radius: NonNegative | None = None
    relevance_weight: Fraction = 0.5
    neural_weight: Fraction = 0.5


@dataclass(frozen=True)
class LatentConfig(Config):
    model: ModelConfig = ModelConfig()
    decode: LatentDecodeConfig = LatentDecodeConfig()

    def __post_init__(self) -> None:
        if self.train.batch_size < 2:
            raise ValueError(
                "train.batch_size must be 2 or more, for a latent to have a neighbour."
            )
        if self.decode.min_length > self.model.response_length:
            raise ValueError("decode.min_length must not be more than model.response_length.")

    @property
    def radius(self) -> float:
        """The paper's radius, 3, is 0.1 for each of its 950 content dimensions in quadrature."""
        given = self.decode.radius
        return 0.1 * self.model.content_size**0.5 if given is None else given
