"""MPDL's config keys. Where the paper gives a value, it is the default."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from stylejax.config.schema import (
    MAX_STRENGTH,
    Config,
    DecodeConfig,
    Length,
    NonNegative,
    Positive,
    Rate,
    Section,
    Size,
    Source,
)
from stylejax.models.mapper import Conditioning

TopK = Annotated[int, Field(ge=1, le=10**6)]


def _refuse(section: str, config: Any, keys: Any, reason: str) -> None:
    """A key that would be ignored must be left at its default."""
    for field in dataclasses.fields(config):
        if field.name in keys and getattr(config, field.name) != field.default:
            raise ValueError(
                f"{section}.{field.name} does not apply {reason}. "
                f"Leave it at its default, {str(field.default).lower()}."
            )


@dataclass(frozen=True)
class ModelConfig(Section):
    pretrained: Source | None = "microsoft/DialoGPT-small"
    load_weights: bool = True
    vocabulary_size: Annotated[int, Field(ge=257, le=10**6)] = 2000
    width: Size = 128
    layers: Annotated[int, Field(ge=1, le=64)] = 2
    heads: Size = 4
    conditioning: Conditioning = "cross"
    dropout: Rate = 0.1
    remat: bool = False
    context_turns: Length = 1
    length: Length = 45
    rollout_top_k: TopK = 20
    discriminators: bool = True
    discriminator_width: Size = 256
    discriminator_learning_rate: Positive = 3e-4
    negatives: Literal["rollouts", "printed"] = "rollouts"

    def __post_init__(self) -> None:
        if self.pretrained:
            sizes = "vocabulary_size", "width", "layers", "heads"
            _refuse("model", self, sizes, "to a pretrained model, which has its own")
        else:
            _refuse("model", self, ["load_weights"], "without model.pretrained")
        if self.width % self.heads:
            raise ValueError(
                f"model.width ({self.width}) must be a multiple of model.heads ({self.heads})."
            )
        if not self.discriminators:
            keys = "discriminator_width", "discriminator_learning_rate", "negatives"
            _refuse("model", self, keys, "without model.discriminators")


@dataclass(frozen=True)
class MpdlDecodeConfig(DecodeConfig):
    strength: Annotated[float, Field(ge=0, le=MAX_STRENGTH)] = 1.0
    strategy: Literal["sample", "greedy", "beam"] = "sample"
    temperature: Annotated[float, Field(ge=0.01)] = 0.7
    top_k: TopK | None = 20
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    beams: Annotated[int, Field(ge=1, le=64)] = 4
    length_penalty: Annotated[NonNegative, Field(le=10)] = 1.0

    def __post_init__(self) -> None:
        reason = f"when decode.strategy is {self.strategy}"
        if self.strategy != "sample":
            _refuse("decode", self, ["temperature", "top_k", "top_p"], reason)
        if self.strategy != "beam":
            _refuse("decode", self, ["beams", "length_penalty"], reason)


@dataclass(frozen=True)
class MpdlConfig(Config):
    model: ModelConfig = ModelConfig()
    decode: MpdlDecodeConfig = MpdlDecodeConfig()

    def __post_init__(self) -> None:
        if self.decode.min_length > self.model.length:
            raise ValueError("decode.min_length must not be more than model.length.")
        term = self.loss.get("transfer")
        if not self.data.transfer and term and term.weight != 0 and not term.fn:
            raise ValueError("loss.transfer needs pairs to learn from. Set data.transfer.")

    @property
    def positions(self) -> int:
        """The longest sequence: a reply and its first token, after any prefix."""
        return (self.model.length + 1) * (2 if self.model.conditioning == "prefix" else 1)
