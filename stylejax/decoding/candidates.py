"""The latents that candidate replies are decoded from (Zhu et al. 2021, Section 2.4)."""

from typing import Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, ScalarLike

Dial = Literal["sum", "interpolate"]


def sample_sphere(
    key: PRNGKeyArray, centre: Float[Array, " content"], radius: ScalarLike, count: int
) -> Float[Array, "count content"]:
    """Draws points on the sphere's surface, clipped to the range of a hidden state."""
    directions = jax.random.normal(key, (count, len(centre)))
    directions /= jnp.linalg.norm(directions, axis=-1, keepdims=True)
    return jnp.clip(centre + radius * directions, -1, 1)


def soft_style(
    own: Float[Array, " style"], mean: Float[Array, " style"], strength: ScalarLike, dial: Dial
) -> Float[Array, " style"]:
    """Moves a context's own style part by the style corpus's mean (Eq. 11).

    The equation is printed as a sum, and the paper's text calls it an interpolation.
    """
    return own + strength * (mean if dial == "sum" else mean - own)
