"""The config keys of the latent method and StyleFusion. The defaults are the papers'."""

from dataclasses import dataclass, replace
from typing import Self

from stylejax.config.schema import DecodeConfig, Fraction, Length, NonNegative, Positive, Size
from stylejax.decoding.candidates import Dial
from stylejax.methods.recurrent.base import RecurrentConfig, RecurrentModelConfig


@dataclass(frozen=True)
class FusionModelConfig(RecurrentModelConfig):
    """StyleFusion has no style part, so `style_size` says only how much a report's probe reads."""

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


@dataclass(frozen=True)
class LatentModelConfig(FusionModelConfig):
    @property
    def content_size(self) -> int:
        return self.width - self.style_size


def unused_weights(candidates: object, relevance_weight: object) -> list[str]:
    """Returns the keys of re-ranking that those values leave with no effect."""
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
        cause = "with one candidate" if self.candidates == 1 else "with a relevance_weight of 1"
        self.refuse("decode", unused_weights(self.candidates, self.relevance_weight), cause)

    def without_noise(self) -> Self:
        return replace(self, radius=0.0)


@dataclass(frozen=True)
class LatentDecodeConfig(CandidatesConfig):
    dial: Dial = "sum"


@dataclass(frozen=True)
class FusionConfig(RecurrentConfig):
    model: FusionModelConfig = FusionModelConfig()
    decode: CandidatesConfig = CandidatesConfig()  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train.batch_size < 2:
            raise ValueError(
                "train.batch_size must be 2 or more, for a latent to have a neighbour."
            )

    def radius_at(self, strength: float) -> float:
        """The paper's radius, 3, is 0.1 for each of its 950 content dimensions in quadrature.

        With no style part, style lies at a distance from the latent, so the dial is the radius.
        """
        given, content_size = self.decode.radius, self.model.content_size
        radius = 0.1 * content_size**0.5 if given is None else given
        return radius if content_size < self.model.width else strength * radius


@dataclass(frozen=True)
class LatentConfig(FusionConfig):
    model: LatentModelConfig = LatentModelConfig()
    decode: LatentDecodeConfig = LatentDecodeConfig()
