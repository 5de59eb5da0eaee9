import math

import jax
import jax.numpy as jnp
import pytest

from stylejax.losses.dual import confidence, discrimination, weighted_reconstruction


def logits(*probabilities):
    return jax.scipy.special.logit(jnp.array(probabilities))


def test_eq_7():
    expected = -(math.log(0.9) + math.log(0.8) + math.log(0.5) + math.log(0.4)) / 2
    assert discrimination(logits(0.9, 0.5), logits(0.2, 0.6)) == pytest.approx(expected)


def test_eq_8_gives_an_empty_rollout_no_weight():
    weights = confidence(logits(0.25, 0.9), empty=jnp.array([False, True]))
    losses = weighted_reconstruction(weights, jnp.array([-2.0, -3.0]))
    assert losses.tolist() == pytest.approx([0.5, 0])
