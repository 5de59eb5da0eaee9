"""For the latent method: draw each style part towards those of its own corpus."""

import jax
import jax.numpy as jnp

from stylejax import LatentForward


def contrastive(fwd: LatentForward, key: jax.Array, temperature: float = 0.1) -> jax.Array:
    """How badly each sentence picks those of its corpus from the batch, by cosine similarity."""
    styles = jnp.concatenate([fwd.response.style, fwd.stylistic.style])
    # Inside the root, the small constant keeps the gradient finite at 0.
    unit = styles * jax.lax.rsqrt(jnp.square(styles).sum(-1, keepdims=True) + 1e-8)
    styled = jnp.arange(len(unit)) >= len(fwd.response.style)
    others = ~jnp.eye(len(unit), dtype=bool)
    log_picked = jax.nn.log_softmax(unit @ unit.T / temperature, where=others)
    alike = others & (styled[:, None] == styled)
    return -jnp.where(alike, log_picked, 0).sum() / jnp.maximum(alike.sum(), 1)
