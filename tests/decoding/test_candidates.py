import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.decoding.candidates import sample_sphere, soft_style
from stylejax.workflows.prepare import load_config


def test_candidates_lie_all_round_the_spheres_surface():
    centre = jnp.array([0.1, -0.2, 0.3])
    offsets = sample_sphere(jax.random.key(0), centre, 0.5, 2000) - centre
    np.testing.assert_allclose(np.linalg.norm(offsets, axis=1), 0.5, rtol=1e-5)
    np.testing.assert_allclose(offsets.mean(0), 0, atol=0.03)


def test_candidates_are_clipped_to_the_range_of_a_hidden_state():
    points = sample_sphere(jax.random.key(0), jnp.array([0.5]), 3, 20)
    assert set(points.ravel().tolist()) == {-1, 1}


def test_the_default_radius_at_the_papers_width_is_the_papers():
    config = load_config("latent-paper", ["decode.radius=null"])
    assert config.radius_at(1) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(("dial", "style"), [("sum", [2, -1]), ("interpolate", [1.75, -0.5])])
def test_eq_11(dial, style):
    assert soft_style(jnp.array([1.0, -2]), jnp.array([4.0, 4]), 0.25, dial).tolist() == style
