"""Random weights, whose outputs differ far more than those of a few steps' training."""

import jax
import numpy as np

import stylejax


def random_like(params, spread):
    random = np.random.default_rng(0)
    return jax.tree.map(lambda leaf: random.normal(0, spread, leaf.shape).astype("f"), params)


def sharpened(trained, *overrides, spread=0.5):
    run = stylejax.load(trained.path, overrides=overrides)
    run._snapshot = run._snapshot._replace(params=random_like(run._snapshot.params, spread))
    return run
