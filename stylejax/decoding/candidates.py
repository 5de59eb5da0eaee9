"""The latents that candidate replies are decoded from (Zhu et al. 2021, Section 2.4)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, ScalarLike


def sample_sphere(
    key: PRNGKeyArray, centre: Float[Array, " content"], radius: ScalarLike, count: int
) -> Float[Array, "count content"]:
    """Points on the sphere's surface, clipped to the range of a hidden state."""
    directions = jax.random.normal(key, (count, len(centre)))
    directions /= jnp.linalg.norm(directions, axis=-1, keepdims=True)
    return jnp.clip(centre + radius * directions, -1, 1)


def soft_style(
    context_style: Float[Array, "*rows style"], style_mean: Float[Array, " style"], strength: ScalarLike
) -> Float[Array, "*rows style"]:
    """The dial (Eq. 11): a sum, as printed, though the paper's text calls it an interpolation."""
    return context_style + strength * style_mean
