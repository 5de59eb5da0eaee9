"""The quality discriminators and the dual losses that they weight (Li et al. 2021, Eq. 7-8)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Scalar

PerExample = Float[Array, " batch"]


def discrimination(real_logits: PerExample, synthetic_logits: PerExample) -> Scalar:
    """One discriminator's share of Eq. 7."""
    return -(jax.nn.log_sigmoid(real_logits) + jax.nn.log_sigmoid(-synthetic_logits)).mean()


def confidence(logits: PerExample, empty: Bool[Array, " batch"]) -> PerExample:
    """A rollout's weight in Eq. 8. Were it not detached, a network would learn to earn weight 0."""
    return jax.lax.stop_gradient(jnp.where(empty, 0, jax.nn.sigmoid(logits)))


def weighted_reconstruction(weight: PerExample, log_likelihood: PerExample) -> PerExample:
    """Either line of Eq. 8. The weights are not renormalised."""
    return -weight * log_likelihood
