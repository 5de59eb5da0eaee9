"""MPDL's own config keys. Where the paper gives a value, it is the default."""

from dataclasses import dataclass
from typing import Literal

from stylejax.config.schema import Positive, Size
from stylejax.methods.strategies import TopK
from stylejax.methods.transformer.config import Seq2SeqConfig, TransformerConfig


@dataclass(frozen=True)
class ModelConfig(Seq2SeqConfig):
    rollout_top_k: TopK = 20
    discriminators: bool = True
    discriminator_width: Size = 256
    discriminator_learning_rate: Positive = 3e-4
    negatives: Literal["rollouts", "printed"] = "rollouts"

    def __post_init__(self) -> None:
        super().__post_init__()
        # Their size and rate stay allowed, so that this ablation is one key on any preset.
        if not self.discriminators:
            self.refuse("model", ["negatives"], "without model.discriminators")


@dataclass(frozen=True)
class MpdlConfig(TransformerConfig):
    model: ModelConfig = ModelConfig()

    def __post_init__(self) -> None:
        super().__post_init__()
        term = self.loss.get("transfer")
        if not self.data.transfer and term and term.weight != 0 and not term.fn:
            raise ValueError("loss.transfer needs pairs to learn from. Set data.transfer.")
