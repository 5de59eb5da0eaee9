"""Ways to draw the next token, and to combine two voices' predictions."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray, ScalarLike

from stylejax.decoding.search import Choose, Step


def sampler(
    keys: PRNGKeyArray, temperature: ScalarLike = 1.0, top_k: int | None = None, top_p: float = 1.0
) -> Choose:
    """Applies the temperature, then top-k, then top-p. Each row draws from its own key."""

    def draw(key: PRNGKeyArray, position: Array, logits: Array) -> Array:
        return jax.random.categorical(jax.random.fold_in(key, position), logits)

    def choose(logits: Array, position: Array, rows: Array) -> Array:
        draw_each = jax.vmap(draw, (0, None, 0))
        if top_k is None and top_p == 1:
            return draw_each(keys[rows], position, logits / temperature)
        size = logits.shape[-1]
        logits, tokens = jax.lax.top_k(logits, min(top_k or size, size))
        logits /= temperature
        if top_p < 1:
            shares = jax.nn.softmax(logits)
            logits = jnp.where(jnp.cumsum(shares, -1) - shares < top_p, logits, -jnp.inf)
        return tokens[jnp.arange(len(tokens)), draw_each(keys[rows], position, logits)]

    return choose


def blend(step: Step, weight: ScalarLike) -> Step:
    """Returns a step whose logits are `weight` of the way from one voice's to another's.

    `step` runs both at once: each row of the result is two adjacent rows of its state.
    """

    def blended(state: Any, previous: Array) -> tuple[Array, Any]:
        logits, state = step(state, jnp.repeat(previous, 2))
        return logits[::2] + weight * (logits[1::2] - logits[::2]), state

    return blended


def mix(first: Step, second: Step, weight: ScalarLike) -> Step:
    """Mixes two models' probabilities, with `weight` on the second. The state is a pair."""

    def mixed(states: tuple[Any, Any], previous: Array) -> tuple[Array, Any]:
        (one, left), (other, right) = first(states[0], previous), second(states[1], previous)
        one = jax.nn.log_softmax(one) + jnp.log(1 - weight)
        return jnp.logaddexp(one, jax.nn.log_softmax(other) + jnp.log(weight)), (left, right)

    return mixed
