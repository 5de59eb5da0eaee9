"""The config keys of `voice` and `prompted`, and the blend that `decode.voice` names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from stylejax.config.schema import Config, Count, Fraction, Length, Section, Source, TrainConfig
from stylejax.errors import UserError, suggest
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.config import BackboneConfig, LoraConfig


@dataclass(frozen=True)
class ChatModelConfig(BackboneConfig):
    pretrained: Source | None = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    context_turns: Length = 63
    context_length: Annotated[int, Field(ge=16, le=8192)] = 1024


@dataclass(frozen=True)
class ChatDecodeConfig(SearchConfig):
    # It is not compared, so that every voice shares the compiled searches.
    voice: Source | None = field(default=None, compare=False)
    max_length: Length = 256

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length > self.max_length:
            raise ValueError("decode.min_length must not be more than decode.max_length.")


@dataclass(frozen=True)
class ChatConfig(Config):
    model: ChatModelConfig = ChatModelConfig()
    decode: ChatDecodeConfig = ChatDecodeConfig()

    def __post_init__(self) -> None:
        # A blend that cannot be read is refused at once.
        _ = self.shares

    @property
    def shares(self) -> dict[str, float]:
        """Every voice's share in the blend that `decode.voice` names."""
        return shares(self.decode.voice, self.data.voice_names)


@dataclass(frozen=True)
class MeaningConfig(Section):
    """The sentence encoder that checks pairs and rewrites, and the `least` cosine to pass."""

    pretrained: Source | None = None
    least: Fraction = 0.6


@dataclass(frozen=True)
class VoiceModelConfig(ChatModelConfig):
    instruction: Source | None = None
    lora: LoraConfig = LoraConfig(8)
    remat: bool = False
    pairs: Count = 1024
    prompts: Count = 256
    length: Length = 112
    least_rewritten: Fraction = 0.5
    exchanges: Fraction = 0.5
    meaning: MeaningConfig = MeaningConfig()
    stages: tuple[Count, Count] = (96, 48)
    # A run with a `plain` adapter, which is on at every strength, has no rewriter and cannot train.
    plain: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.lora.rank:
            raise ValueError("each voice is an adapter, so model.lora.rank must be above 0.")


@dataclass(frozen=True)
class VoiceMethodConfig(ChatConfig):
    model: VoiceModelConfig = VoiceModelConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data.transfer and len(self.shares) > 1:
            raise ValueError("data.transfer has one voice's pairs, and data.voices has several.")
        if self.train.steps < 2:
            raise ValueError("train.steps must be 2 or more, since each stage takes a step.")


@dataclass(frozen=True)
class PromptedModelConfig(ChatModelConfig):
    instruction: Source = "You are talking with a friend. Reply in one or two short sentences."
    style_instruction: Source = "Speak exactly as the speaker of these lines does:"
    examples: Annotated[int, Field(ge=1, le=256)] = 8
    examples_as: Literal["instruction", "turns"] = "instruction"


@dataclass(frozen=True)
class PromptedConfig(ChatConfig):
    model: PromptedModelConfig = PromptedModelConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train != TrainConfig() or self.loss:
            raise ValueError("the prompted method trains nothing, so train and loss do not apply.")
        if not self.model.pretrained:
            raise ValueError("the prompted method trains nothing, so it needs model.pretrained.")


def shares(voice: str | None, names: Sequence[str]) -> dict[str, float]:
    """Returns every name's share in a blend such as `A=0.7,B=0.3`. The default is the first voice.

    A name alone has weight 1. Weights that add up to more than 1 are scaled down to that.
    """
    weights: dict[str, float] = {}
    known = {name.casefold(): name for name in names}
    blend = re.sub(" ?([=,]) ?", r"\1", " ".join((names[0] if voice is None else voice).split()))
    for part in re.split("[, ]", blend):
        typed, equals, number = part.partition("=")
        if not (name := typed if typed in names else known.get(typed.casefold())):
            raise UserError(f"this run has no voice {typed[:40]!r}. {suggest(typed[:40], names)}")
        if name in weights:
            raise UserError(f"the voice {name} is named twice.")
        try:
            weights[name] = float(number) if equals else 1.0
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] <= 1e6:
            raise UserError(
                f"a voice's weight is 0 or more, as in {name}=0.7, and not {number[:40]!r}."
            )
    if not (total := sum(weights.values())):
        raise UserError("give some voice a weight above 0. For the plain voice, use strength 0.")
    return {name: weights.get(name, 0.0) / max(1.0, total) for name in names}
