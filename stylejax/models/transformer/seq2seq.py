"""One GPT-2 that maps text from any domain to any other (Li et al. 2021, Eq. 5-6)."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.layout import Layout, lay_out
from stylejax.models.transformer.decoder import (
    GPT2,
    INITIAL_SPREAD,
    Architecture,
    Cache,
    Listed,
    Memory,
)

CONTEXT, PLAIN, STYLED = DOMAINS = range(3)

Conditioning = Literal["cross", "prefix", "routed"]


class Text(NamedTuple):
    """Sentences, and the domain of each."""

    sentences: Sentences
    domain: Int[Any, " rows"]


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Room:
    """At least as many places as a pass has real source and target tokens."""

    sources: int
    targets: int


class DecoderState(NamedTuple):
    cache: Cache
    source: Memory | None


def in_domain(sentences: Sentences, domain: Any) -> Text:
    return Text(sentences, jnp.full(len(sentences.lengths), domain, jnp.int32))


def stack(texts: Sequence[Text]) -> Text:
    return jax.tree.map(lambda *parts: jnp.concatenate(parts), *texts)


class Mapper(nn.Module):
    """With `cross`, the GPT-2 is both encoder and decoder. With `prefix` it reads one sequence:
    the source's domain, the source, the target's domain, and the target. `routed` is SRJT's: the
    decoder reads the encoder with its own attention, and every block adds the target's domain.

    Only `routed` reads a source's end token. Past the vocabulary, a token id names a domain.
    With `normalise_source` each block's own norm stands in for the encoder's final one, whose
    output is on a scale that pretrained attention never saw.
    """

    architecture: Architecture
    end: int
    conditioning: Conditioning = "cross"
    dropout: float = 0.0
    remat: bool = False
    normalise_source: bool = True
    label_smoothing: float = 0.0

    def setup(self) -> None:
        self.crossed = self.conditioning == "cross"
        self.gpt2 = GPT2(self.architecture, self.crossed, self.dropout, self.remat)
        shape = len(DOMAINS), self.architecture.width
        self.domains = self.param("domains", nn.initializers.normal(INITIAL_SPREAD), shape)

    def __call__(
        self, source: Text, target: Text, room: Room | None = None, keys: PRNGKeyArray | None = None
    ) -> Float[Array, " rows"]:
        """Each target's mean log-probability per real token. `keys`, one per row, add dropout."""
        states, layout = self._decode(source, target, room, keys)
        wanted = layout.to_list(jnp.asarray(target.sentences.tokens))
        return layout.row_means(self.gpt2.log_probability(states, wanted, self.label_smoothing))

    def predict(
        self, source: Text, target: Text, keys: PRNGKeyArray | None = None
    ) -> Float[Array, "rows columns vocabulary"]:
        """Every word's log-probability at each of the target's positions."""
        states, layout = self._decode(source, target, None, keys)
        return layout.to_rows(nn.log_softmax(self.gpt2.logits(states)))

    def mean_decoder_state(self, source: Text, target: Text) -> Float[Array, "rows width"]:
        states, layout = self._decode(source, target, None, None)
        return layout.row_means(states)

    def summarise(self, source: Text, room: Room | None = None) -> Float[Array, "rows width"]:
        """The mean of the encoder's states over each source's real tokens."""
        if self.conditioning != "prefix":
            states, layout = self._encode(source, room, None)
            states = self.gpt2.final_norm(states) if self.normalise_source else states
            return layout.row_means(states)
        prefix, real = self._prefix(source)
        layout = lay_out(real, room.sources + len(real) if room else None)
        states = self.gpt2(self._embed(layout.to_list(prefix)), layout)[0]
        return layout._replace(real=real.at[:, 0].set(False)).row_means(states)

    def start(
        self, source: Text, domain: Int[Array, " rows"], steps: int, room: Room | None = None
    ) -> DecoderState:
        """Read the source once, for up to `steps` calls of `step`."""
        if self.conditioning != "prefix":
            cache = self.gpt2.empty_cache(len(domain), steps)
            return DecoderState(cache, self._remember(source, domain, room, None))
        prefix, real = self._prefix(source)
        cache = self.gpt2.empty_cache(len(domain), real.shape[1] + steps)
        layout = lay_out(real, room.sources + len(real) if room else None)
        return DecoderState(self.gpt2(self._embed(layout.to_list(prefix)), layout, cache)[1], None)

    def first_token(self, domain: Int[Array, " rows"]) -> Int[Array, " rows"]:
        return jnp.full_like(domain, self.end) if self.crossed else self._token(domain)

    def step(
        self, state: DecoderState, previous: Int[Array, " rows"]
    ) -> tuple[Float[Array, "rows vocabulary"], DecoderState]:
        rows = jnp.arange(len(previous))
        layout = Layout(jnp.ones((len(rows), 1), bool), rows[:, None], rows, jnp.zeros_like(rows))
        states, cache = self.gpt2(self._embed(previous), layout, *state)
        return self.gpt2.logits(states), state._replace(cache=cache)

    def _decode(
        self, source: Text, target: Text, room: Room | None, keys: PRNGKeyArray | None
    ) -> tuple[Listed, Layout]:
        """The last layer's state before each of the target's tokens."""
        tokens, real = jnp.asarray(target.sentences.tokens), _real(target.sentences)
        previous = jnp.column_stack([self.first_token(target.domain), tokens[:, :-1]])
        layout = lay_out(real, room.targets if room else None)
        if self.conditioning != "prefix":
            memory = self._remember(source, target.domain, room, keys)
            keys = None if keys is None else jax.vmap(jax.random.fold_in, (0, None))(keys, _DECODER)
            embedded = self._embed(layout.to_list(previous))
            return self.gpt2(embedded, layout, source=memory, keys=keys)[0], layout
        prefix, in_prefix = self._prefix(source)
        capacity = room.sources + len(tokens) + room.targets if room else None
        whole = lay_out(jnp.column_stack([in_prefix, real]), capacity)
        embedded = self._embed(whole.to_list(jnp.column_stack([prefix, previous])))
        states = self.gpt2(embedded, whole, keys=keys)[0]
        return states[layout.to_list(whole.place[:, prefix.shape[1] :])], layout

    def _encode(
        self, source: Text, room: Room | None, keys: PRNGKeyArray | None
    ) -> tuple[Listed, Layout]:
        """Eq. 5."""
        real = self._words(source) if self.crossed else _real(source.sentences)
        layout = lay_out(real, room.sources if room else None)
        embedded = self._embed(layout.to_list(jnp.asarray(source.sentences.tokens)))
        if self.crossed:
            embedded += self._embed(self._token(source.domain)[layout.row])
        states, _ = self.gpt2(embedded, layout, keys=keys, final_norm=not self.normalise_source)
        return states, layout

    def _remember(
        self, source: Text, domain: Array, room: Room | None, keys: PRNGKeyArray | None
    ) -> Memory:
        """Eq. 6."""
        states, layout = self._encode(source, room, keys)
        if not self.crossed:
            style = self._embed(self._token(domain))
            return self.gpt2.remember(states, layout, self.normalise_source)._replace(style=style)
        rows = jnp.arange(len(domain))
        extended = Layout(
            real=jnp.column_stack([jnp.ones(len(rows), bool), layout.real]),
            place=jnp.column_stack([rows, len(rows) + layout.place]),
            row=jnp.concatenate([rows, layout.row]),
            column=jnp.concatenate([jnp.zeros_like(rows), 1 + layout.column]),
        )
        slots = jnp.concatenate([self._embed(self._token(domain)), states])
        return self.gpt2.remember(slots, extended, self.normalise_source)

    def _prefix(self, source: Text) -> tuple[Array, Array]:
        tokens = jnp.column_stack([self._token(source.domain), source.sentences.tokens])
        return tokens, jnp.column_stack([jnp.ones(len(tokens), bool), self._words(source)])

    def _words(self, source: Text) -> Bool[Array, "rows columns"]:
        return _real(source.sentences) & (source.sentences.tokens != self.end)

    def _token(self, domain: Array) -> Array:
        return self.architecture.vocabulary_size + jnp.asarray(domain)

    def _embed(self, tokens: Array) -> Listed:
        domain = tokens - self.architecture.vocabulary_size
        named = jnp.asarray(self.domains)[jnp.maximum(domain, 0)]
        return jnp.where(domain[:, None] >= 0, named, self.gpt2.embed(tokens * (domain < 0)))


# Folded into a row's key, so that the decoder's dropout differs from the encoder's. No position,
# which is what the encoder folds in, is this large.
_DECODER = 2**30


def _real(sentences: Sentences) -> Bool[Array, "rows columns"]:
    return jnp.arange(sentences.tokens.shape[1]) < jnp.asarray(sentences.lengths)[:, None]
