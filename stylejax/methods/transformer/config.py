"""The config keys of every GPT-2 method. Where Li et al. 2021 give a value, it is the default."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from stylejax.config.schema import Config, Length, Rate, Section, Size, Source
from stylejax.methods.strategies import SearchConfig
from stylejax.models.transformer.seq2seq import Conditioning


@dataclass(frozen=True)
class Gpt2ModelConfig(Section):
    pretrained: Source | None = "microsoft/DialoGPT-small"
    load_weights: bool = True
    vocabulary_size: Annotated[int, Field(ge=257, le=10**6)] = 2000
    width: Size = 128
    layers: Annotated[int, Field(ge=1, le=64)] = 2
    heads: Size = 4
    dropout: Rate = 0.1
    remat: bool = False
    normalise_source: bool = True
    context_turns: Length = 1
    length: Length = 45

    def __post_init__(self) -> None:
        if self.pretrained:
            sizes = "vocabulary_size", "width", "layers", "heads"
            self.refuse("model", sizes, "to a pretrained model, which has its own")
        else:
            self.refuse("model", ["load_weights"], "without model.pretrained")
        if self.width % self.heads:
            raise ValueError(
                f"model.width ({self.width}) must be a multiple of model.heads ({self.heads})."
            )

    @property
    def wiring(self) -> Conditioning:
        """How a network reads its source."""
        raise NotImplementedError

    @property
    def positions(self) -> int:
        """The longest sequence: a reply and its first token, after any prefix."""
        return self.length + 1 + (self.length + 1 if self.wiring == "prefix" else 1)


@dataclass(frozen=True)
class MapperConfig(Gpt2ModelConfig):
    conditioning: Literal["cross", "prefix"] = "cross"

    @property
    def wiring(self) -> Conditioning:
        return self.conditioning


@dataclass(frozen=True)
class Gpt2Config(Config):
    model: Gpt2ModelConfig = MapperConfig()
    decode: SearchConfig = SearchConfig()

    def __post_init__(self) -> None:
        if self.decode.min_length > self.model.length:
            raise ValueError("decode.min_length must not be more than model.length.")


@dataclass(frozen=True)
class BaselineConfig(Gpt2Config):
    model: MapperConfig = MapperConfig()
