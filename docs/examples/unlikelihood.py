"""For MPDL: make a reply less likely to repeat a token that it has already used."""

import jax
import jax.numpy as jnp

from stylejax import MpdlForward


def unlikelihood(fwd: MpdlForward, key: jax.Array) -> jax.Array:
    """Per position, -log(1 - p) of each distinct earlier token but the right one."""
    assert fwd.response_log_probabilities is not None  # it is computed because this term reads it
    tokens, lengths = fwd.rows.response
    width = tokens.shape[1]
    # These are all [example, position, earlier position].
    log_p = jnp.take_along_axis(fwd.response_log_probabilities, tokens[:, None], axis=-1)
    earlier = jnp.tri(width, k=-1, dtype=bool)
    same = tokens[:, :, None] == tokens[:, None]
    first_use = ~(same & earlier).any(-1)[:, None]
    real = jnp.arange(width)[:, None] < lengths[:, None, None]
    penalty = -jnp.log(jnp.maximum(-jnp.expm1(log_p), 1e-6))
    return jnp.where(real & earlier & first_use & ~same, penalty, 0).sum((1, 2)) / lengths
