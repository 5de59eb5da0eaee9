"""The config keys of `voice` and `prompted`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from stylejax.config.schema import Config, Count, Length, NonNegative, Source
from stylejax.methods.strategies import SearchConfig, Temperature
from stylejax.methods.transformer.config import LoraConfig, SizeConfig
from stylejax.methods.transformer.voice import blend

SMOL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class ChatModelConfig(SizeConfig):
    pretrained: Source | None = SMOL_LM
    context_turns: Length = 7
    context_length: Annotated[int, Field(ge=16, le=8192)] = 256


@dataclass(frozen=True)
class ChatDecodeConfig(SearchConfig):
    # It is not compared, so that every voice shares the compiled searches.
    voice: Source | None = field(default=None, compare=False)
    max_length: Length = 48

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length > self.max_length:
            raise ValueError("decode.min_length must not be more than decode.max_length.")


@dataclass(frozen=True)
class ChatConfig(Config):
    model: ChatModelConfig = ChatModelConfig()
    decode: ChatDecodeConfig = ChatDecodeConfig()

    @property
    def voices(self) -> list[str]:
        return self.data.voice_names

    @property
    def shares(self) -> dict[str, float]:
        """Of every voice, in the blend that `decode.voice` names."""
        return blend.shares(self.decode.voice, self.voices)


@dataclass(frozen=True)
class VoiceModelConfig(ChatModelConfig):
    lora: LoraConfig = LoraConfig(8)
    remat: bool = False
    length: Length = 28
    training_context_length: Annotated[int, Field(ge=16, le=8192)] = 50
    stages: tuple[Count, Count, Count] = (80, 80, 56)
    guidance: NonNegative = 1.5
    context_guidance: NonNegative = 0.75
    rollout_temperature: Temperature = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.lora.rank:
            raise ValueError("each voice is an adapter, so model.lora.rank must be above 0.")


@dataclass(frozen=True)
class VoiceConfig(ChatConfig):
    model: VoiceModelConfig = VoiceModelConfig()

    @property
    def stage_lengths(self) -> list[int]:
        """In steps, unless `train.steps` stretches them. The later two are for each voice."""
        first, *others = self.model.stages
        return [first, *(len(self.voices) * steps for steps in others)]


@dataclass(frozen=True)
class PromptedModelConfig(ChatModelConfig):
    instruction: Source = "You are talking with a friend. Reply in one or two short sentences."
    style_instruction: Source = "Speak exactly as the speaker of these lines does:"
    examples: Annotated[int, Field(ge=1, le=256)] = 8
    examples_as: Literal["instruction", "turns"] = "instruction"


@dataclass(frozen=True)
class PromptedConfig(ChatConfig):
    model: PromptedModelConfig = PromptedModelConfig()
