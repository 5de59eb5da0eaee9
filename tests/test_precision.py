import jax
import numpy as np
import pytest

from stylejax.precision import precision, product


def rounded(array):
    return np.asarray(array).astype(jax.numpy.bfloat16).astype(np.float64)


@pytest.mark.parametrize("spec", ["ri,io->ro", "bri,boi->bro"])
def test_bfloat16_rounds_the_factors_of_a_product_and_its_gradients_but_not_the_sums(spec):
    left, right, result = spec.replace("->", ",").split(",")
    random, sizes = np.random.default_rng(0), {"b": 2, "r": 3, "i": 4, "o": 5}
    a, b, slope = (
        random.normal(size=[sizes[index] for index in name]).astype(np.float32)
        for name in (left, right, result)
    )
    with precision("bfloat16"):
        value, backward = jax.vjp(lambda a, b: product(spec, a, b), a, b)
        found = value, *backward(slope)
    exact, pull = jax.vjp(lambda a, b: jax.numpy.einsum(spec, a, b), rounded(a), rounded(b))
    for ours, expected in zip(found, (exact, *pull(rounded(slope).astype("f"))), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, expected, atol=1e-6)
    assert not np.allclose(value, np.einsum(spec, a, b), atol=1e-4)
