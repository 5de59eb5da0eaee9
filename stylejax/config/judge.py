"""The config keys of `stylejax judge`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from stylejax.config.schema import DataConfig, Positive, Section, Seed, Source

# On two cores, BERT-base learns from so many in about 20 minutes.
BERT_EXAMPLES = 20_000


@dataclass(frozen=True)
class JudgeOptions(Section):
    kind: Literal["bert", "svm"] = "bert"
    plain: Source | None = None
    examples: Annotated[int, Field(ge=2)] | None = None
    pretrained: Source | None = None
    epochs: Annotated[int, Field(ge=1, le=100)] = 1
    batch_size: Annotated[int, Field(ge=2, le=1024)] = 32
    learning_rate: Positive = 5e-5
    length: Annotated[int, Field(ge=3, le=512)] = 64

    def __post_init__(self) -> None:
        if self.kind == "svm":
            keys = "pretrained", "epochs", "batch_size", "learning_rate", "length"
            self.refuse("judge", keys, "to an SVM")


@dataclass(frozen=True)
class JudgeConfig(Section):
    seed: Seed = 0
    data: DataConfig = DataConfig()
    judge: JudgeOptions = JudgeOptions()

    @property
    def pretrained(self) -> str:
        case = "uncased" if self.data.lowercase else "cased"
        return self.judge.pretrained or f"google-bert/bert-base-{case}"
