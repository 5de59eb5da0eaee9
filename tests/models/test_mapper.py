import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.data.batches import pad
from stylejax.decoding.search import mean_log_probability
from stylejax.models.gpt2 import Architecture
from stylejax.models.mapper import Mapper, Room, Text

SIZES = Architecture(vocabulary_size=11, positions=20, width=8, inner_width=12, layers=2, heads=2)
SOURCES, TARGETS = [[3, 4, 5, 0], [0], [6, 6, 0]], [[7, 0], [8, 9, 10, 1, 0], [0]]
KEYS = jax.random.split(jax.random.key(0), 3)


def texts(rows=slice(None), width=6):
    source = Text(pad(SOURCES[rows], width), np.array([0, 1, 2])[rows])
    return jax.device_put((source, Text(pad(TARGETS[rows], width), np.array([2, 0, 1])[rows])))


@pytest.fixture(scope="module", params=["cross", "prefix", "routed"])
def model(request):
    mapper = Mapper(SIZES, 0, request.param, dropout=0.2)
    shapes, random = jax.eval_shape(mapper.init, KEYS[0], *texts()), np.random.default_rng(0)
    return mapper, jax.tree.map(lambda x: random.normal(0, 0.5, x.shape).astype("f"), shapes)


def test_cached_and_uncached_decoding_agree(model):
    (mapper, params), (source, target) = model, texts()

    def step(state, previous):
        return mapper.apply(params, state, previous, method="step")

    state = mapper.apply(params, source, target.domain, 6, method="start")
    first = mapper.apply(params, target.domain, method="first_token")
    stepped = mean_log_probability(step, state, first, target.sentences)
    np.testing.assert_allclose(stepped, jax.jit(mapper.apply)(params, source, target), rtol=1e-5)


@pytest.mark.parametrize("dropout", [False, True])
def test_neither_padding_nor_room_nor_other_rows_change_a_likelihood(model, dropout):
    apply, params = jax.jit(model[0].apply), model[1]
    tight = apply(params, *texts(), Room(5, 8), KEYS if dropout else None)
    for row in (slice(at, at + 1) for at in range(3)):
        alone = apply(params, *texts(row, width=9), None, KEYS[row] if dropout else None)
        np.testing.assert_allclose(alone, tight[row], rtol=1e-5)
    assert np.allclose(tight, apply(params, *texts())) != dropout


def test_rematerialisation_changes_no_gradient(model):
    mapper, params = model

    def gradient(mapper):
        return jax.jit(jax.grad(lambda p: jnp.sum(mapper.apply(p, *texts(), None, KEYS))))(params)

    plain, saving = gradient(mapper), gradient(mapper.clone(remat=True))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), plain, saving)
    assert all(np.isfinite(leaf).all() and leaf.any() for leaf in jax.tree.leaves(plain))
