import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from stylejax.evaluation.analysis import map_domains, map_parts, probe


def clouds(seed, column, plain=2000):
    """Unit normals, with the styled ones moved by 2 in one column."""
    random = np.random.default_rng(seed)
    styled = random.normal(size=(2000, 6)) + 2 * np.eye(6)[column]
    return {"plain": random.normal(size=(plain, 6)), "styled": styled}


@pytest.mark.parametrize(("column", "part"), [(3, "content"), (4, "style")])
def test_a_probe_reaches_the_bayes_rate_where_the_style_is_and_chance_elsewhere(column, part):
    accuracies = probe(clouds(0, column, 6000), clouds(1, column, 6000), style_size=2)
    wanted = {"content": 0.5, "style": 0.5} | dict.fromkeys(["whole", part], stats.norm.cdf(1))
    assert accuracies == pytest.approx(wanted, abs=0.025)


def test_mds_of_two_dimensional_parts_keeps_their_distances():
    latents = np.random.default_rng(0).normal(size=(6, 8))
    parts = map_parts(latents, style_size=2)
    assert list(parts) == ["content, head", "content, middle", "content, tail", "style"]
    expected = pdist(np.vstack(np.split(latents, 4, axis=1)))
    np.testing.assert_allclose(pdist(np.vstack(list(parts.values()))), expected, atol=0.05)


def test_tsne_gives_each_domain_its_own_points():
    random = np.random.default_rng(0)
    vectors = {"near": random.normal(0, 1, (20, 5)), "far": random.normal(30, 1, (50, 5))}
    near, far = map(np.array, map_domains(vectors).values())
    assert (len(near), len(far)) == (20, 50)
    assert np.linalg.norm(near.mean(0) - far.mean(0)) > max(pdist(near).max(), pdist(far).max())
