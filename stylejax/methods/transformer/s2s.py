"""S2S on a transformer: MPDL's forward network, trained on dialogue alone."""

from typing import Any, ClassVar, NamedTuple

from jaxtyping import PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.methods.base import NO_DIAL, Port
from stylejax.methods.transformer import export
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Batch, Pass, Passes, Rows
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params, PerExample, Reads

PASSES: Passes = {"response_from_context": Pass(FORWARD, "context", "response")}


class Gpt2S2SForward(NamedTuple):
    rows: Rows
    response_from_context: PerExample


def dialogue(fwd: Any, key: PRNGKeyArray) -> PerExample:
    return -fwd.response_from_context


class Gpt2S2S(TransformerMethod):
    config_type = BaselineConfig
    title = "S2S (transformer)"
    built_in = (dialogue,)
    dial = NO_DIAL
    defaults: ClassVar[Settings] = {"decode": {"strength": 0}}
    passes = PASSES
    optional = frozenset(passes)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Gpt2S2SForward:
        return Gpt2S2SForward(batch.rows, **self.likelihoods(params, batch, key, reads, training))

    def port(self, snapshot: Snapshot) -> Port | None:
        return export.port(self, snapshot)
