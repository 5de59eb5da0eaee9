"""Dilution and the smoothness objective (Zhu et al. 2021, Eq. 5-9)."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float


def interpolate(
    first: Float[Array, "batch content"],
    second: Float[Array, "batch content"],
    mix: Float[ArrayLike, " #batch"],
    noise: Float[Array, "batch content"],
) -> Float[Array, "batch content"]:
    """A noisy point on the line from `second`, at mix 0, to `first`, at mix 1 (Eq. 8)."""
    share = jnp.asarray(mix)[..., None]
    return share * first + (1 - share) * second + noise


def dilute(
    content: Float[Array, "rows content"], style: Float[Array, "batch style"]
) -> Float[Array, "rows content+style"]:
    """Each row's content beside the batch's mean style (Eq. 7 and 9).

    What a sentence hides in its style part is averaged away, so it learns to hide nothing there.
    """
    return jnp.concatenate([content, jnp.tile(style.mean(0), (len(content), 1))], axis=-1)


def style_smoothness(
    response_log_likelihood: Float[Array, " batch"],
    stylistic_log_likelihood: Float[Array, " batch"],
    mix: Float[Array, " batch"],
) -> Float[Array, " batch"]:
    """A point between two sentences should decode to each as much as it is near it (Eq. 6, 9)."""
    return -mix * response_log_likelihood - (1 - mix) * stylistic_log_likelihood
