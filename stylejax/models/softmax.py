"""A token's log-probability, from the logits of the whole vocabulary."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

Logits = Float[Array, "tokens vocabulary"]
PerToken = Float[Array, " tokens"]


@functools.partial(jax.custom_jvp, nondiff_argnums=(2,))
def log_probability(logits: Logits, wanted: Int[Array, " tokens"], smoothing: float) -> PerToken:
    """With `smoothing`, that share of it is the mean over all words."""
    picked = logits[jnp.arange(len(logits)), wanted]
    aim = picked + smoothing * (logits.mean(-1) - picked) if smoothing else picked
    return aim - jax.nn.logsumexp(logits, axis=-1)


@log_probability.defjvp
def _slope(
    smoothing: float, given: tuple[Logits, Array], slopes: tuple[Logits, Array]
) -> tuple[PerToken, PerToken]:
    """JAX's own would scatter into a second array of the logits' size."""
    (logits, wanted), size = given, given[0].shape[-1]
    aim = (1 - smoothing) * jax.nn.one_hot(wanted, size) + smoothing / size
    gap = aim - jnp.exp(logits - jax.nn.logsumexp(logits, axis=-1, keepdims=True))
    return log_probability(logits, wanted, smoothing), (gap * slopes[0]).sum(-1)
