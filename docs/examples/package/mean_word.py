"""A GRU that replies to the mean of a context's words, with one vector added for the style."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

import stylejax
from stylejax.models import Sentences, pad


@dataclass(frozen=True)
class Sizes(stylejax.WordModelConfig):
    width: int = 128


@dataclass(frozen=True)
class Config(stylejax.WordConfig):
    model: Sizes = Sizes()


class Network(nn.Module):
    words: int
    width: int

    def setup(self) -> None:
        self.embed, self.read = nn.Embed(self.words, self.width), nn.Dense(self.width)
        self.style = self.param("style", nn.initializers.normal(0.1), (self.width,))
        self.cell, self.write = nn.GRUCell(self.width), nn.Dense(self.words)

    def start(self, contexts: Sentences, strength: float) -> tuple[Array, Array]:
        words = (self.embed(contexts.tokens) * contexts.real()[..., None]).sum(1)
        cue = self.read(words / jnp.maximum(contexts.lengths, 1)[:, None]) + strength * self.style
        return cue, jnp.tanh(cue)

    def __call__(self, state: tuple[Array, Array], previous: Array) -> tuple[Array, Any]:
        cue, hidden = state
        hidden, _ = self.cell(hidden, self.embed(previous) + cue)
        return self.write(hidden), (cue, hidden)


class Forward(NamedTuple):
    response: Array
    stylistic: Array


def dialogue(fwd: Forward, key: Array) -> Array:
    return -fwd.response


def style(fwd: Forward, key: Array) -> Array:
    return -fwd.stylistic


class MeanWord(stylejax.WordMethod):
    config: Config
    config_type = Config
    built_in = (dialogue, style)

    @property
    def network(self) -> Network:
        return Network(len(self.words), self.config.model.width)

    def init(self, key: Array) -> dict[str, Any]:
        def once(network: Network) -> object:
            return network(network.start(pad([[0]], 1), 0), jnp.zeros(1, int))

        return {"model": self.network.init(key, method=once)}

    def start(self, params: Any, contexts: Sentences, strength: Any) -> tuple[Any, Any]:
        apply = functools.partial(self.network.apply, params)
        return apply, apply(contexts, strength, method="start")

    def forward(self, params: Any, batch: Any, key: Array, reads: Any, training: bool) -> Forward:
        context, response, stylistic = batch.rows
        nothing = context._replace(lengths=0 * context.lengths)
        return Forward(
            self.teacher_force(params["model"], context, response, strength=0),
            self.teacher_force(params["model"], nothing, stylistic, strength=1),
        )
