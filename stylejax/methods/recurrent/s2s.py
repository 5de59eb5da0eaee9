"""S2S (Shang et al. 2015): a context encoder and a decoder, trained on dialogue alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from jaxtyping import Array, Float, PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences, pad
from stylejax.data.tokenisers.words import END
from stylejax.decoding.search import Step
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import NO_DIAL
from stylejax.methods.recurrent import base
from stylejax.methods.recurrent.batch import Batch, Plan, Rows
from stylejax.methods.recurrent.config import RecurrentConfig
from stylejax.methods.strategies import SearchConfig
from stylejax.training.task import MODEL, Forward, Params, PerExample, Reads, TermFn
from stylejax.trees import Tree


@dataclass(frozen=True)
class S2SConfig(RecurrentConfig):
    decode: SearchConfig = SearchConfig()


class S2SForward(NamedTuple):
    rows: Rows
    context: Float[Array, "batch latent"]
    response_from_context: PerExample


def s2s(fwd: Forward, key: PRNGKeyArray) -> PerExample:
    """Eq. 7 of Zhu et al. 2021, undiluted."""
    return -fwd.response_from_context


class S2S(base.RecurrentMethod):
    config: S2SConfig
    config_type = S2SConfig
    title = "S2S"
    built_in: ClassVar[tuple[TermFn, ...]] = (s2s,)
    dial = NO_DIAL
    defaults: ClassVar[Settings] = {"decode": {"strength": 0, "strategy": "greedy"}}
    encoder = "encode_context"

    def plan(self, reads: Reads) -> Plan:
        return {"context": ["context"], "decoder": ["response"]}

    def init(self, key: PRNGKeyArray) -> Params:
        def use(model: Any, text: Sentences) -> Array:
            return model.log_likelihood(model.encode_context(text), text)

        return {
            MODEL: self.model.init(named_key(key, MODEL), pad([[END]], 1), method=use)["params"]
        }

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        model: Any = self.model.bind({"params": params[MODEL]})
        names = ["context", "response_from_context"]
        keys = example_keys(key, names, batch.example_index) if training else {}
        rows, packings = batch.rows, batch.packings
        context = model.encode_context(rows.context, packings["context"], keys.get(names[0]))
        reply = model.log_likelihood(
            context, rows.response, packings["decoder"], keys.get(names[1])
        )
        return S2SForward(rows, context, reply)

    def start(self, params: Tree, contexts: Sentences, strength: ScalarLike) -> tuple[Step, Any]:
        model: Any = self.model.bind({"params": params})
        latents = model.encode_context(contexts)
        return base.decoder_step(self.model, params), model.start(latents)
