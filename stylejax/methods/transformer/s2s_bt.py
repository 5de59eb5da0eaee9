"""S2S+BT: S2S's reply, rewritten in the style by a second network that never sees the context.

The published rewriter is unsupervised. This one learns from transfer pairs, so it is a substitute.
"""

from collections.abc import Sequence
from typing import NamedTuple

from jaxtyping import PRNGKeyArray

from stylejax.data.records import Context
from stylejax.methods.base import Dial
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Batch, Pass, Passes, Rows
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params, PerExample, Reads

REWRITER = "rewriter"
PASSES: Passes = {**s2s.PASSES, "styled_from_plain": Pass(REWRITER, "plain", "styled")}


class S2SBTForward(NamedTuple):
    rows: Rows
    response_from_context: PerExample
    styled_from_plain: PerExample


def transfer(fwd: S2SBTForward, key: PRNGKeyArray) -> PerExample:
    return -fwd.styled_from_plain


class S2SBT(TransformerMethod):
    config_type = BaselineConfig
    title = "S2S+BT (supervised substitute)"
    streams = ("dialogue", "style", "transfer")
    optional_streams = ()
    built_in = (s2s.dialogue, transfer)
    dial = Dial(stops=(0, 1))
    passes = PASSES
    optional = frozenset(passes)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> S2SBTForward:
        return S2SBTForward(batch.rows, **self.likelihoods(params, batch, key, reads, training))

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        replies = self.write(
            snapshot.params, FORWARD, self.prompt.contexts(contexts), CONTEXT, 0, seed
        )
        if strength:
            replies = self.write(snapshot.params, REWRITER, replies, PLAIN, 1, seed)
        return self.prompt.texts(replies)

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        return self.rewrite(snapshot.params, REWRITER, sentences, seed)
