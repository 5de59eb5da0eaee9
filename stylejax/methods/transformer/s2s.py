"""S2S on a transformer: MPDL's forward network, trained on dialogue alone."""

from typing import ClassVar

from jaxtyping import PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.methods.base import NO_DIAL, Export
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Pass, Passes
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.methods.transformer.export.domains import prefix_model
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Forward, PerExample

PASSES: Passes = {"response_from_context": Pass(FORWARD, "context", "response")}


def dialogue(fwd: Forward, key: PRNGKeyArray) -> PerExample:
    return -fwd.response_from_context


class Gpt2S2S(TransformerMethod):
    config_type = BaselineConfig
    title = "S2S (transformer)"
    built_in = (dialogue,)
    dial = NO_DIAL
    defaults: ClassVar[Settings] = {"decode": {"strength": 0}}
    passes = PASSES

    def export(self, snapshot: Snapshot) -> Export | None:
        return prefix_model(self, snapshot)
