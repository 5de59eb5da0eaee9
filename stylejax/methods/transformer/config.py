"""The transformer methods' config keys. The defaults are those of Li et al. 2021."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from stylejax.config.schema import Config, Length, Rate, Section, Size, Source
from stylejax.methods.strategies import SearchConfig

# Only a random model has these keys.
SIZES = "vocabulary_size", "width", "layers", "heads"


@dataclass(frozen=True)
class LoraConfig(Section):
    rank: Annotated[int, Field(ge=0, le=1024)] = 0


@dataclass(frozen=True)
class BackboneConfig(Section):
    """A pretrained model, or else the sizes of a random one."""

    pretrained: Source | None = "microsoft/DialoGPT-small"
    vocabulary_size: Annotated[int, Field(ge=257, le=10**6)] = 2000
    width: Size = 128
    layers: Annotated[int, Field(ge=1, le=64)] = 2
    heads: Size = 4

    # These two are fixed, unless a subclass makes keys of them.
    load_weights = True
    conditioning = "prefix"

    def __post_init__(self) -> None:
        if self.pretrained:
            self.refuse("model", SIZES, "to a pretrained model, which has its own")
        if self.width % self.heads:
            raise ValueError(
                f"model.width ({self.width}) must be a multiple of model.heads ({self.heads})."
            )


@dataclass(frozen=True)
class NetworkConfig(BackboneConfig):
    """A backbone that is told the domains of its source and target, where a chat model is not."""

    load_weights: bool = True
    lora: LoraConfig = LoraConfig()
    dropout: Rate = 0.1
    remat: bool = False
    normalise_source: bool = True
    context_turns: Length = 1
    length: Length = 45

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.pretrained:
            self.refuse("model", ["load_weights"], "without model.pretrained")
        if not (self.pretrained and self.load_weights):
            self.lora.refuse("model.lora", ["rank"], "without pretrained weights to adapt")
        if self.lora.rank and self.conditioning == "cross":
            raise ValueError(
                "model.lora.rank adapts a model's own layers, and cross-attention adds new ones. "
                "Set model.conditioning=prefix."
            )


@dataclass(frozen=True)
class Seq2SeqModelConfig(NetworkConfig):
    conditioning: Literal["cross", "prefix"] = "cross"


@dataclass(frozen=True)
class Seq2SeqConfig(Config):
    model: Seq2SeqModelConfig = Seq2SeqModelConfig()
    decode: SearchConfig = SearchConfig()

    def __post_init__(self) -> None:
        if self.decode.min_length > self.model.length:
            raise ValueError("decode.min_length must not be more than model.length.")
