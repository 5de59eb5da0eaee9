import jax
import jax.numpy as jnp
import numpy as np

from stylejax.losses.smoothness import dilute, interpolate, style_smoothness


def test_a_mix_of_one_is_the_first_point():
    first, second = jnp.array([[8.0], [8.0]]), jnp.array([[4.0], [4.0]])
    mixed = interpolate(first, second, jnp.array([1, 0.25]), jnp.array([[0.0], [0.5]]))
    assert mixed.tolist() == [[8], [2 + 3 + 0.5]]


def test_dilution_keeps_content_and_averages_style():
    diluted = dilute(jnp.array([[1.0], [2.0]]), jnp.array([[0.0, 4], [2, 8]]))
    assert diluted.tolist() == [[1, 1, 6], [2, 1, 6]]


def test_one_rows_gradient_reaches_every_rows_style():
    gradient = jax.grad(lambda style: dilute(jnp.zeros((4, 1)), style)[0, 1])(jnp.ones((4, 1)))
    np.testing.assert_allclose(gradient, 0.25)


def test_style_smoothness_weights_each_sentence_by_nearness():
    loss = style_smoothness(jnp.array([-2.0]), jnp.array([-6.0]), jnp.array([0.25]))
    assert loss.tolist() == [0.25 * 2 + 0.75 * 6]
