"""SRJT (Zheng et al. 2021): style routing, trained jointly with an inverse dialogue model."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray
from pydantic import Field

from stylejax.config.files import Settings
from stylejax.config.schema import Rate
from stylejax.data.batching.batches import Sentences
from stylejax.decoding.beam import beam_search
from stylejax.methods.strategies import SearchConfig, Temperature
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import (
    BACKWARD,
    FORWARD,
    Batch,
    Pass,
    Passes,
    Rows,
    last_hop,
)
from stylejax.methods.transformer.config import BackboneConfig, TransformerConfig
from stylejax.models.transformer.seq2seq import (
    CONTEXT,
    FIRST,
    STYLED,
    Conditioning,
    Seq2Seq,
    States,
    in_domain,
)
from stylejax.training.task import Params, PerExample, Reads

PASSES: Passes = {
    **s2s.PASSES,
    "context_from_response": Pass(BACKWARD, "response", "last_turn"),
    "stylistic_from_pseudo_context": Pass(FORWARD, "imagined_context", "stylistic"),
}


@dataclass(frozen=True)
class RoutedConfig(BackboneConfig):
    label_smoothing: Rate = 0.1
    pseudo_beams: Annotated[int, Field(ge=1, le=64)] = 2

    @property
    def wiring(self) -> Conditioning:
        return "routed"


@dataclass(frozen=True)
class SRJTDecodeConfig(SearchConfig):
    temperature: Temperature = 0.8


@dataclass(frozen=True)
class SRJTConfig(TransformerConfig):
    model: RoutedConfig = RoutedConfig()
    decode: SRJTDecodeConfig = SRJTDecodeConfig()


class Pseudo(NamedTuple):
    context: Sentences
    log_likelihood: PerExample


class SRJTForward(NamedTuple):
    """The likelihoods are label-smoothed."""

    rows: Rows
    response_from_context: PerExample
    context_from_response: PerExample
    stylistic_from_pseudo_context: Pseudo
    response_states: States
    stylistic_states: States


def inverse(fwd: SRJTForward, key: PRNGKeyArray) -> PerExample:
    return -fwd.context_from_response


def pseudo(fwd: SRJTForward, key: PRNGKeyArray) -> PerExample:
    """A style sentence, from the context that the inverse model gives it."""
    return -fwd.stylistic_from_pseudo_context.log_likelihood


class SRJT(TransformerMethod):
    config: SRJTConfig
    config_type = SRJTConfig
    title = "SRJT"
    built_in = (s2s.dialogue, inverse, pseudo)
    defaults: ClassVar[Settings] = {
        "decode": {"strength": 1},
        "loss": {"pseudo": {"weight": {"end": 0.5, "over": [0.3, 0.6]}}},
    }
    passes = PASSES
    rolled_out = frozenset(["stylistic_from_pseudo_context"])

    def module(self, name: str) -> Seq2Seq:
        return super().module(name).clone(label_smoothing=self.config.model.label_smoothing)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> SRJTForward:
        values = self.fields(params, batch, key, reads, training)
        for name, rollout in batch.rollouts.items():
            values[name] = Pseudo(last_hop(rollout), values[name])
        return SRJTForward(**values)

    def roll_out(self, name: str, params: Params, rows: Rows, keys: PRNGKeyArray) -> Sentences:
        source = in_domain(rows.stylistic, STYLED)
        domain = jnp.full_like(source.domain, CONTEXT)
        model = self.networks[BACKWARD].bind(params)
        started = model.step, model.start(source, domain)
        rules = dataclasses.replace(self.rules, min_length=1)
        first = jnp.full_like(domain, FIRST)
        found = beam_search(*started, first, rules, self.config.model.pseudo_beams, penalty=1)
        return found.take(jnp.s_[:, None])
