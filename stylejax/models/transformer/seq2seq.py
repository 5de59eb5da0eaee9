"""One transformer that maps text from any domain to any other (Li et al. 2021, Eq. 5-6)."""

import dataclasses
from collections.abc import Sequence
from typing import Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.layout import Layout, lay_out, one_each
from stylejax.models.softmax import log_probability
from stylejax.models.transformer.architecture import INITIAL_STD, Architecture
from stylejax.models.transformer.attention import Cache, Listed, Memory
from stylejax.models.transformer.block import Encoded
from stylejax.models.transformer.stack import Transformer
from stylejax.models.transformer.unstacked import Kernels, step_logits

CONTEXT, PLAIN, STYLED = DOMAINS = range(3)

# In an `opening` or a `closing`, these stand for the tokens of the two domains.
SOURCE, TARGET = -1, -2

Conditioning = Literal["cross", "prefix", "routed"]

# Folded into a row's key, so that the decoder's dropout differs from the encoder's. No position,
# which is what the encoder folds in, is this large.
_DECODER = 2**30


class Text(NamedTuple):
    """Sentences, and the domain of each."""

    sentences: Sentences
    domain: Int[Array, " rows"]


class States(NamedTuple):
    """The last layer's state before each token of a text, and zeros where it is not `real`.

    The `voice` that a row was written in is 0 if it is plain. Styles count from 1.
    """

    hidden: Float[Array, "rows positions width"]
    real: Bool[Array, "rows positions"]
    voice: Int[Array, " rows"]

    @classmethod
    def of(cls, listed: Listed, layout: Layout, voice: Int[Array, " rows"]) -> "States":
        return cls(jnp.where(layout.real[..., None], layout.to_rows(listed), 0), layout.real, voice)

    @property
    def pooled(self) -> Float[Array, "rows width"]:
        return self.hidden.sum(1) / jnp.maximum(self.real.sum(1, keepdims=True), 1)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Capacity:
    """The most real tokens that a batch has in its sources, in its targets, and in both, and the
    most pairs of domains that it maps between."""

    sources: int
    targets: int
    both: int
    mappings: int


class DecoderState(NamedTuple):
    cache: Cache | None
    source: Memory | None = None
    style: Float[Array, "rows width"] | None = None


def in_domain(sentences: Sentences, domain: ArrayLike) -> Text:
    return Text(sentences, jnp.full(len(sentences.lengths), domain, jnp.int32))


def stack(texts: Sequence[Text]) -> Text:
    return jax.tree.map(lambda *parts: jnp.concatenate(parts), *texts)


class Seq2Seq(nn.Module):
    """With `prefix` it reads one sequence: the opening, the source, the closing and the target.
    With `cross`, the backbone is both encoder and decoder. `routed` is SRJT's: the decoder reads
    the encoder with its own attention, and every block adds the target's domain.

    Past the vocabulary, a token id names a domain. With `normalise_source` each block's own norm
    stands in for the encoder's final one, whose output is on a scale that attention never saw.
    """

    architecture: Architecture
    end: int
    conditioning: Conditioning = "cross"
    opening: tuple[int, ...] = (SOURCE,)
    closing: tuple[int, ...] = (TARGET,)
    dropout: float = 0.0
    remat: bool = False
    normalise_source: bool = True
    length: int = 46
    label_smoothing: float = 0.0

    def setup(self) -> None:
        self.crossed = self.conditioning == "cross"
        self.backbone = Transformer(self.architecture, self.crossed, self.dropout, self.remat)
        shape = len(DOMAINS), self.architecture.width
        self.domains = self.param("domains", nn.initializers.normal(INITIAL_STD), shape)

    def __call__(
        self,
        source: Text,
        target: Text,
        capacity: Capacity | None = None,
        keys: PRNGKeyArray | None = None,
    ) -> Float[Array, " rows"]:
        """Each target's mean log-probability per real token. `keys`, one per row, add dropout."""
        states, layout = self._decode(source, target, capacity, keys)
        logits, wanted = (
            self.backbone.logits(states, layout),
            layout.to_list(target.sentences.tokens),
        )
        return layout.row_means(log_probability(logits, wanted, self.label_smoothing))

    def predict(
        self, source: Text, target: Text, keys: PRNGKeyArray | None = None
    ) -> Float[Array, "rows columns vocabulary"]:
        """Every word's log-probability at each of the target's positions."""
        states, layout = self._decode(source, target, None, keys)
        return layout.to_rows(nn.log_softmax(self.backbone.logits(states, layout)))

    def states(self, source: Text, target: Text, keys: PRNGKeyArray | None = None) -> States:
        states, layout = self._decode(source, target, None, keys)
        return States.of(states, layout, target.domain - PLAIN)

    def summarise(self, source: Text) -> Float[Array, "rows width"]:
        """The mean of the encoder's states over each source's words."""
        if self.conditioning != "prefix":
            states, layout, normalise = self._encode(source, None, None)
            return layout.row_means(self.backbone.norm(states) if normalise else states)
        tokens, real = self._frame(source, jnp.full_like(source.domain, PLAIN), self.opening, ())
        layout = self._lay_out(tokens, real)
        states = self.backbone(self._embed(layout.to_list(tokens)), layout)[0]
        return layout._replace(real=real.at[:, : len(self.opening)].set(False)).row_means(states)

    def start(self, source: Text, domain: Int[Array, " rows"]) -> DecoderState:
        """Read the source once, for up to `length` calls of `step`."""
        if self.conditioning != "prefix":
            encoded, style = self._condition(source, domain, None, None)
            cache = Cache.empty(self.architecture, len(domain), self.length)
            return DecoderState(cache, self.backbone.remember(encoded), style)
        tokens, real = self._frame(source, domain, self.opening, self.closing[:-1])
        layout = self._lay_out(tokens, real)
        empty = Cache.empty(self.architecture, len(domain), real.shape[1] + self.length)
        return DecoderState(self.backbone(self._embed(layout.to_list(tokens)), layout, empty)[1])

    def first_token(self, domain: Int[Array, " rows"]) -> Int[Array, " rows"]:
        last = {"cross": self.end, "routed": TARGET, "prefix": self.closing[-1]}[self.conditioning]
        return self._token(domain) if last == TARGET else jnp.full_like(domain, last)

    def step(
        self, state: DecoderState, previous: Int[Array, " rows"], kernels: Kernels | None = None
    ) -> tuple[Float[Array, "rows vocabulary"], DecoderState]:
        layout, backbone = one_each(len(previous)), self.backbone
        states, cache = backbone(self._embed(previous), layout, *state, kernels=kernels)
        return step_logits(backbone.head, states), state._replace(cache=cache)

    def _decode(
        self, source: Text, target: Text, capacity: Capacity | None, keys: PRNGKeyArray | None
    ) -> tuple[Listed, Layout]:
        """The last layer's state before each of the target's tokens."""
        tokens, real = target.sentences.tokens, target.sentences.real()
        previous = jnp.column_stack([self.first_token(target.domain), tokens[:, :-1]])
        layout = lay_out(real, capacity.targets if capacity else None)
        if self.conditioning != "prefix":
            encoded, style = self._condition(source, target.domain, capacity, keys)
            keys = None if keys is None else jax.vmap(jax.random.fold_in, (0, None))(keys, _DECODER)
            embedded = self._embed(layout.to_list(previous))
            return self.backbone(embedded, layout, None, encoded, style, keys)[0], layout
        prefix, in_prefix = self._frame(source, target.domain, self.opening, self.closing[:-1])
        joined = jnp.column_stack([prefix, previous])
        kept = jnp.column_stack([in_prefix & real[:, :1], real])
        dropping = keys is not None and self.dropout > 0
        most = None
        if capacity:
            openings = (len(tokens) if dropping else capacity.mappings) * len(self.opening)
            most = capacity.both + openings + len(tokens) * (len(self.closing) - 1)
        whole = lay_out(kept, most) if dropping else self._lay_out(joined, kept, most)
        states = self.backbone(self._embed(whole.to_list(joined)), whole, keys=keys)[0]
        return states[layout.to_list(whole.place[:, prefix.shape[1] :])], layout

    def _encode(
        self, source: Text, capacity: Capacity | None, keys: PRNGKeyArray | None
    ) -> Encoded:
        """Eq. 5. Here the domains are no tokens, and SRJT closes a source in any format."""
        opening, closing = (
            tuple(it for it in part if it >= 0) for part in (self.opening, self.closing)
        )
        tokens, real = self._frame(source, source.domain, opening, closing)
        if not (self.crossed or closing):
            real = real.at[:, len(opening) :].set(source.sentences.real())
        most = capacity.sources + len(real) * len(opening + closing) if capacity else None
        layout = lay_out(real & (source.sentences.lengths > 0)[:, None], most)
        embedded = self._embed(layout.to_list(tokens))
        if self.crossed:
            embedded += self._embed(self._token(source.domain)[layout.row])
        states, _ = self.backbone(embedded, layout, keys=keys, final_norm=not self.normalise_source)
        return Encoded(states, layout, self.normalise_source)

    def _condition(
        self, source: Text, domain: Array, capacity: Capacity | None, keys: PRNGKeyArray | None
    ) -> tuple[Encoded, Float[Array, "rows width"] | None]:
        """Eq. 6: the target's domain is one more slot of the source, or else SRJT's style."""
        encoded, named = self._encode(source, capacity, keys), self._embed(self._token(domain))
        if not self.crossed:
            return encoded, named
        rows, layout = one_each(len(domain)), encoded.layout
        extended = Layout(
            real=jnp.column_stack([rows.real, layout.real]),
            place=jnp.column_stack([rows.place, rows.count + layout.place]),
            row=jnp.concatenate([rows.row, layout.row]),
            column=jnp.concatenate([rows.column, 1 + layout.column]),
            count=rows.count + layout.count,
        )
        return Encoded(jnp.concatenate([named, encoded.states]), extended, encoded.normalise), None

    def _lay_out(self, tokens: Array, real: Array, capacity: int | None = None) -> Layout:
        """Rows in the same domains open alike, so their opening is computed once."""
        opening = tokens[:, : len(self.opening)]
        first = ((opening[:, None] == opening).all(-1) & real[:, 0]).argmax(-1)
        rows, columns = jnp.indices(real.shape)
        return lay_out(real, capacity, jnp.where(columns < len(self.opening), first[:, None], rows))

    def _frame(
        self, source: Text, domain: Array, opening: tuple[int, ...], closing: tuple[int, ...]
    ) -> tuple[Int[Array, "rows columns"], Bool[Array, "rows columns"]]:
        """The source, less its end token, between an opening and a closing."""
        (tokens, lengths), rows = source.sentences, len(domain)
        last = jnp.arange(tokens.shape[1]) == lengths[:, None] - 1
        words = source.sentences.real() & ~(last & (tokens == self.end))
        fixed = jnp.array([opening + closing], jnp.int32)
        fixed = jnp.where(fixed == TARGET, self._token(domain)[:, None], fixed)
        fixed = jnp.where(fixed == SOURCE, self._token(source.domain)[:, None], fixed)

        def around(outer: Array, inner: Array) -> Array:
            return jnp.column_stack([outer[:, : len(opening)], inner, outer[:, len(opening) :]])

        return around(fixed, tokens), around(jnp.ones((rows, fixed.shape[1]), bool), words)

    def _token(self, domain: Array) -> Array:
        return self.architecture.vocabulary_size + domain

    def _embed(self, tokens: Array) -> Listed:
        domain = tokens - self.architecture.vocabulary_size
        named = jnp.asarray(self.domains)[jnp.maximum(domain, 0)]
        return jnp.where(domain[:, None] >= 0, named, self.backbone.embed(tokens * (domain < 0)))
