"""For the latent method: a classifier tells the style from the content part, which resists it."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from stylejax import LatentForward

CLASSIFIER = nn.Sequential([nn.Dense(128), nn.relu, nn.Dense(1)])


def init(fwd: LatentForward, key: jax.Array) -> optax.Params:
    return CLASSIFIER.init(key, fwd.response.content)


def adversary(fwd: LatentForward, key: jax.Array, params: optax.Params) -> jax.Array:
    """The classifier's cross-entropy, which it descends and the encoder climbs. Chance is 0.69."""
    content = jnp.concatenate([fwd.response.content, fwd.stylistic.content])
    # Otherwise the encoder could hide the style just by making it faint.
    content = jax.nn.standardize(content, axis=0)
    # Gradient reversal: the same values, with the opposite slope.
    content = 2 * jax.lax.stop_gradient(content) - content
    logits = jnp.ravel(jnp.asarray(CLASSIFIER.apply(params, content)))
    styled = jnp.arange(len(logits)) >= len(fwd.response.content)
    return optax.sigmoid_binary_cross_entropy(logits, styled).mean()
