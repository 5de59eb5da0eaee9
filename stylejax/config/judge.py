"""The config keys of `stylejax judge`."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from stylejax.config.schema import DataConfig, Positive, Precision, Section, Seed, Source


class FineTuningOptions(NamedTuple):
    examples: int
    epochs: int
    batch_size: int
    learning_rate: float
    length: int


# On two cores, BERT-base takes about 20 minutes with these. docs/judges.md has the other's time.
_DEFAULTS = {
    "bert": FineTuningOptions(20_000, 1, 32, 5e-5, 64),
    "relevance": FineTuningOptions(48_000, 1, 96, 2e-4, 40),
}


@dataclass(frozen=True)
class JudgeOptions(Section):
    kind: Literal["bert", "svm", "relevance"] = "bert"
    plain: Source | None = None
    examples: Annotated[int, Field(ge=2)] | None = None
    pretrained: Source | None = None
    epochs: Annotated[int, Field(ge=1, le=100)] | None = None
    batch_size: Annotated[int, Field(ge=2, le=1024)] | None = None
    learning_rate: Positive | None = None
    length: Annotated[int, Field(ge=3, le=512)] | None = None
    precision: Precision = "float32"

    def __post_init__(self) -> None:
        if self.kind == "svm":
            keys = "pretrained", "epochs", "batch_size", "learning_rate", "length", "precision"
            self.refuse("judge", keys, "to an SVM")
        if self.kind == "relevance":
            self.refuse("judge", ["plain"], "to a relevance judge")


@dataclass(frozen=True)
class JudgeConfig(Section):
    seed: Seed = 0
    data: DataConfig = DataConfig()
    judge: JudgeOptions = JudgeOptions()

    def __post_init__(self) -> None:
        if self.judge.kind == "relevance":
            self.data.refuse("data", ["keep_overlap"], "to a relevance judge")

    @property
    def pretrained(self) -> str:
        if self.judge.kind == "relevance":
            return self.judge.pretrained or "sentence-transformers/all-MiniLM-L6-v2"
        case = "uncased" if self.data.lowercase else "cased"
        return self.judge.pretrained or f"google-bert/bert-base-{case}"

    @property
    def options(self) -> FineTuningOptions:
        """The options that were given, with the kind's own defaults for the rest."""
        defaults = _DEFAULTS[self.judge.kind]._asdict().items()
        return FineTuningOptions(*(getattr(self.judge, key) or usual for key, usual in defaults))
