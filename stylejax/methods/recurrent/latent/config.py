"""The latent method's config keys. The defaults are the paper's."""

from dataclasses import dataclass, replace
from typing import Self

from jaxtyping import Array, ScalarLike

from stylejax.config.schema import DecodeConfig, Fraction, Length, NonNegative, Positive, Size
from stylejax.decoding.candidates import Dial, soft_style
from stylejax.methods.recurrent.config import RecurrentConfig, RecurrentModelConfig


@dataclass(frozen=True)
class ModelConfig(RecurrentModelConfig):
    style_size: Size = 50
    noise: NonNegative = 0.1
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


def unused_weights(candidates: object, relevance_weight: object) -> list[str]:
    if candidates == 1:
        return ["relevance_weight", "neural_weight"]
    return ["neural_weight"] if relevance_weight == 1 else []


@dataclass(frozen=True)
class CandidatesConfig(DecodeConfig):
    candidates: Length = 10
    radius: NonNegative | None = None
    relevance_weight: Fraction = 0.5
    neural_weight: Fraction = 0.5

    def __post_init__(self) -> None:
        cause = "one candidate" if self.candidates == 1 else "a relevance_weight of 1"
        self.refuse(
            "decode", unused_weights(self.candidates, self.relevance_weight), f"with {cause}"
        )

    def without_noise(self) -> Self:
        return replace(self, radius=0.0)

    def restyle(self, own: Array, mean: Array, strength: ScalarLike) -> Array:
        """The style part that candidates are decoded with."""
        return own


@dataclass(frozen=True)
class LatentDecodeConfig(CandidatesConfig):
    dial: Dial = "sum"

    def restyle(self, own: Array, mean: Array, strength: ScalarLike) -> Array:
        return soft_style(own, mean, strength, self.dial)


@dataclass(frozen=True)
class FusedConfig(RecurrentConfig):
    """What the latent method has in common with StyleFusion."""

    model: ModelConfig = ModelConfig()
    decode: CandidatesConfig = CandidatesConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train.batch_size < 2:
            raise ValueError(
                "train.batch_size must be 2 or more, for a latent to have a neighbour."
            )

    def radius_at(self, strength: float) -> float:
        """The paper's radius, 3, is 0.1 for each of its 950 content dimensions in quadrature."""
        given = self.decode.radius
        return 0.1 * self.model.content_size**0.5 if given is None else given


@dataclass(frozen=True)
class LatentConfig(FusedConfig):
    decode: LatentDecodeConfig = LatentDecodeConfig()
