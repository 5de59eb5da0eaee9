import jax
import jax.numpy as jnp
import numpy as np
import pytest

import reference
from stylejax.losses.distances import fusion, pair_distance, spread, style_distance


def line(*places):
    return jnp.array(places, float)[:, None]


def test_pair_distance_is_the_mean_distance_over_the_root_of_the_size():
    responses = jnp.array([[3.0, 4, 0, 0], [0, 0, 0, 1]])
    assert pair_distance(jnp.zeros((2, 4)), responses) == pytest.approx((5 + 1) / 2 / 2)


def test_style_distance_looks_both_ways():
    from_contexts, from_stylistic = (1 + 0) / 2, (0 + 8) / 2
    assert style_distance(line(0, 1), line(1, 9)) == (from_contexts + from_stylistic) / 2


def test_spread_is_set_by_the_tightest_cloud_and_no_point_is_its_own_neighbour():
    assert spread(line(0, 10, 20), line(0, 1, 3), line(0, 5, 9)) == pytest.approx((1 + 1 + 2) / 3)


@pytest.mark.parametrize("offset", [0, 1000])
def test_fusion_equals_numpy_wherever_the_clouds_lie(offset):
    clouds = (np.random.default_rng(0).normal(size=(3, 9, 5)) + offset).astype(np.float32)
    assert fusion(*clouds) == pytest.approx(reference.fusion(*clouds), rel=1e-5)


def test_fusions_gradient_equals_finite_differences():
    clouds, direction = np.random.default_rng(1).normal(size=(2, 3, 6, 4))
    ahead, behind = (reference.fusion(*(clouds + step * direction)) for step in (1e-6, -1e-6))
    gradient = jax.grad(lambda clouds: fusion(*clouds))(clouds)
    assert np.vdot(gradient, direction) == pytest.approx((ahead - behind) / 2e-6, rel=1e-3)


def test_the_gradient_is_finite_where_points_coincide():
    cloud = jnp.array([[1.0, 2], [1, 2], [0, 5]])
    assert np.isfinite(jax.grad(fusion, (0, 1, 2))(cloud, cloud, cloud)).all()
