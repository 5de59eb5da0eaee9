"""S2S+BT: S2S's reply, rewritten in the style by a second network that never sees the context.

The published rewriter is unsupervised. This one learns from transfer pairs, so it is a substitute.
"""

from collections.abc import Sequence

from jaxtyping import PRNGKeyArray

from stylejax.data.records import Context
from stylejax.errors import UserError
from stylejax.methods.base import Dial
from stylejax.methods.scoring import Likelihoods
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import Pass, Passes
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.models.transformer.seq2seq import PLAIN
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Forward, PerExample

REWRITER = "rewriter"
PASSES: Passes = {**s2s.PASSES, "styled_from_plain": Pass(REWRITER, "plain", "styled")}


def transfer(fwd: Forward, key: PRNGKeyArray) -> PerExample:
    return -fwd.styled_from_plain


class S2SBT(TransformerMethod):
    config_type = BaselineConfig
    title = "S2S+BT (supervised substitute)"
    streams = ("dialogue", "style", "transfer")
    optional_streams = ()
    built_in = (s2s.dialogue, transfer)
    dial = Dial(stops=(0, 1))
    passes = PASSES

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        params = snapshot.params
        replies = self.write(self.responder(params, 0), self.prompt.contexts(contexts), seed)
        if strength:
            replies = self.write(self.writer(params, REWRITER, PLAIN, 1), replies, seed)
        return self.prompt.texts(replies)

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        if strength:
            raise UserError(
                "S2S+BT's styled reply rewrites a sampled plain one, so a reply has a likelihood "
                "only at strength 0."
            )
        return super().log_likelihood(snapshot, contexts, responses, strength)

    def transfer(self, snapshot: Snapshot, sentences: Sequence[str], seed: int) -> list[str]:
        return self.rewrite(snapshot.params, REWRITER, sentences, seed)
