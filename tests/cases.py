"""Steps with no run around them, and random weights, which tell more apart than trained ones."""

import jax
import numpy as np

import stylejax
from stylejax.methods import METHODS
from stylejax.training.devices import Devices
from stylejax.training.step import Trainer
from stylejax.training.terms import resolve_terms


def random_like(params, spread):
    random = np.random.default_rng(0)
    return jax.tree.map(lambda leaf: random.normal(0, spread, leaf.shape).astype("f"), params)


def sharpened(trained, *overrides, spread=0.5):
    run = stylejax.load(trained.path, overrides=overrides)
    run._snapshot = run._snapshot._replace(params=random_like(run._snapshot.params, spread))
    return run


def trainer_and_feed(config, corpora):
    method = METHODS[config.method].fit(config, corpora)
    feed = method.feed(corpora, "train", Devices(config.train).shard)
    return Trainer(method, resolve_terms(method.terms(config), config.loss), feed), feed


def only_part(parts):
    return jax.tree.map(lambda leaf: leaf[0], parts)
