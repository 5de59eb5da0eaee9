"""Beam search, for any model that can be stepped. It is meant to be jitted."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stylejax.data.batching.batches import Sentences
from stylejax.decoding.search import Rules, Step, restrict, take_rows
from stylejax.models.transformer.attention import reserve


class _Beams(NamedTuple):
    position: Int[Array, ""]
    previous: Int[Array, " rows*beams"]
    state: Any
    tokens: Int[Array, "rows*beams width"]
    totals: Float[Array, "rows beams"]
    best: Sentences
    best_scores: Float[Array, " rows"]


def beam_search(
    step: Step, state: Any, first: Int[Array, " rows"], rules: Rules, beams: int, penalty: float
) -> Sentences:
    """Returns each row's best finished reply, by log-probability / length ** `penalty`."""
    count, width = len(first), rules.max_length + 1
    rows = jnp.arange(count)

    def can_improve(now: _Beams) -> Array:
        # A total only falls as a reply grows, so at best it stays as it is to the full length.
        hopes = now.totals.max(-1) / width**penalty
        return (now.position < width) & (hopes > now.best_scores).any()

    def advance(now: _Beams) -> _Beams:
        logits, state = step(now.state, now.previous)
        gains = restrict(jax.nn.log_softmax(logits), now.tokens, now.position, rules)
        totals = now.totals[..., None] + gains.reshape(count, beams, -1)

        ended = totals[..., rules.end] / (now.position + 1) ** penalty
        better = ended.max(-1) > now.best_scores
        closed = now.tokens[rows * beams + ended.argmax(-1)].at[:, now.position].set(rules.end)
        best = Sentences(
            jnp.where(better[:, None], closed, now.best.tokens),
            jnp.where(better, now.position + 1, now.best.lengths),
        )

        going_on = totals.at[..., rules.end].set(-jnp.inf).reshape(count, -1)
        totals, places = jax.lax.top_k(going_on, beams)
        beam, chosen = jnp.divmod(places, logits.shape[-1])
        parents = (rows[:, None] * beams + beam).ravel()
        return _Beams(
            now.position + 1,
            chosen.ravel(),
            take_rows(state, count * beams, parents),
            now.tokens[parents].at[:, now.position].set(chosen.ravel()),
            totals,
            best,
            jnp.maximum(now.best_scores, ended.max(-1)),
        )

    start = _Beams(
        jnp.int32(0),
        jnp.repeat(first, beams),
        reserve(take_rows(state, count, jnp.repeat(rows, beams)), width),
        jnp.zeros((count * beams, width), jnp.int32),
        jnp.full((count, beams), -jnp.inf, jnp.float32).at[:, 0].set(0),
        Sentences(jnp.zeros((count, width), jnp.int32), jnp.zeros(count, jnp.int32)),
        jnp.full(count, -jnp.inf, jnp.float32),
    )
    return jax.lax.while_loop(can_improve, advance, start).best
