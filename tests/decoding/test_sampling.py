import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.decoding.sampling import blend, sampler

KEYS = jax.random.split(jax.random.key(0), 20_000)
LOGITS = jnp.tile(jnp.log(jnp.array([0.1, 0.4, 0.2, 0.3])), (len(KEYS), 1))


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({}, [1, 4, 2, 3]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 2}, [0, 4, 0, 3]),
        ({"top_k": 99}, [1, 4, 2, 3]),
        ({"top_p": 0.75}, [0, 4, 2, 3]),
        ({"top_p": 0.01}, [0, 1, 0, 0]),
        ({"temperature": 0.5, "top_k": 3, "top_p": 0.85}, [0, 16, 0, 9]),
    ],
)
def test_tokens_are_drawn_in_the_right_shares(options, shares):
    counts = np.bincount(sampler(KEYS, **options)(LOGITS, 0, np.arange(len(KEYS))), minlength=4)
    np.testing.assert_allclose(counts / len(KEYS), np.divide(shares, sum(shares)), rtol=0.07)


def test_each_position_draws_afresh():
    first, second = (sampler(KEYS)(LOGITS, position, np.arange(len(KEYS))) for position in (0, 1))
    assert (first == second).mean() == pytest.approx(0.01 + 0.16 + 0.04 + 0.09, abs=0.02)


def test_a_blend_goes_from_each_rows_first_voice_to_its_second_and_beyond():
    def step(state, previous):
        return state + previous[:, None], state

    voices = jnp.array([[0.0], [4], [10], [2]])
    assert blend(step, 1.5)(voices, jnp.array([100, 200]))[0].tolist() == [[106], [198]]
