"""Tells text that people wrote from a model's rollouts (Li et al. 2021, Section 3.3)."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from stylejax.precision import FLOAT32


class Discriminator(nn.Module):
    width: int

    @nn.compact
    def __call__(self, summaries: Float[Array, "rows features"]) -> Float[Array, " rows"]:
        """The logit of each text being real."""
        # A few of GPT-2's features are hundreds of times the size of the rest.
        hidden = jnp.arcsinh(summaries)
        for _ in range(2):
            hidden = nn.leaky_relu(nn.Dense(self.width, precision=FLOAT32)(hidden))
        return nn.Dense(1, precision=FLOAT32)(hidden)[:, 0]
