"""The fusion objective, which aligns three clouds of latents (Zhu et al. 2021, Eq. 1-4).

Every distance is divided by the square root of the latent's size. The paper prints that for Eq. 1
alone, which would leave the three terms of Eq. 4 on different scales.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

Cloud = Float[Array, "batch latent"]


def distance(a: Cloud, b: Cloud) -> Float[Array, " batch"]:
    squared = jnp.square(a - b).mean(-1)
    # Replies like "Thank you." repeat within a batch, and sqrt has no gradient at 0.
    apart = squared != 0
    return jnp.where(apart, jnp.sqrt(jnp.where(apart, squared, 1)), 0)


def nearest(points: Cloud, among: Cloud) -> Float[Array, " batch"]:
    """Each point's distance to its nearest neighbour in another cloud."""
    return distance(points, among[_closeness(points, among).argmax(-1)])


def nearest_other(cloud: Cloud) -> Float[Array, " batch"]:
    """Each point's distance to its nearest neighbour in its own cloud, itself aside."""
    closeness = jnp.fill_diagonal(_closeness(cloud, cloud), -jnp.inf, inplace=False)
    return distance(cloud, cloud[closeness.argmax(-1)])


def pair_distance(contexts: Cloud, responses: Cloud) -> Scalar:
    """The mean distance from a context to its own response (Eq. 1)."""
    return distance(contexts, responses).mean()


def style_distance(contexts: Cloud, stylistic: Cloud) -> Scalar:
    """The mean nearest-neighbour distance between unpaired clouds, both ways (Eq. 2)."""
    return (nearest(contexts, stylistic).mean() + nearest(stylistic, contexts).mean()) / 2


def spread(*clouds: Cloud) -> Scalar:
    """The mean inner nearest-neighbour distance of whichever cloud is tightest (Eq. 3)."""
    return jnp.min(jnp.array([nearest_other(cloud).mean() for cloud in clouds]))


def fusion(contexts: Cloud, responses: Cloud, stylistic: Cloud) -> Scalar:
    """Eq. 4."""
    aligned = pair_distance(contexts, responses) + style_distance(contexts, stylistic)
    return aligned - spread(contexts, responses, stylistic)


def _closeness(a: Cloud, b: Cloud) -> Float[Array, "batch batch"]:
    """Ranks neighbours with one product. It cancels too much to serve as the distance itself."""
    a, b = a - b.mean(0), b - b.mean(0)
    return 2 * jnp.matmul(a, b.T, precision=jax.lax.Precision.HIGHEST) - jnp.square(b).sum(-1)
