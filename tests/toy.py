"""A method that compiles in a moment, yet has noise, rollouts and a term that couples a batch."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from stylejax.config.schema import Config
from stylejax.data.batching.batches import Sentences
from stylejax.methods.base import Method

CONFIG = """
method: toy
data: {dialogue: chat.tsv}
train:
  {steps: 8, batch_size: 8, learning_rate: 0.05, rollout_steps: 3,
   log_every: 1, checkpoint_every: 2, validation_batches: 1}
"""


class Batch(NamedTuple):
    rows: Any
    example_index: Any
    rollouts: Any


class Forward(NamedTuple):
    points: Any
    echo: Any


def neighbours(fwd, key):
    return jnp.square(fwd.points - jnp.roll(fwd.points, 1, axis=0)).sum(-1)


def echo(fwd, key):
    return jnp.square(fwd.points - fwd.echo).sum(-1) * (1 + jax.random.uniform(key))


class Toy(Method):
    config_type, title, streams = Config, "the toy", ("dialogue",)
    built_in = (neighbours, echo)
    optional = rolled_out = frozenset({"echo"})

    def feed(self, corpora, split, shard):
        size = self.config.train.batch_size

        def feed(step, reads):
            rows = np.random.default_rng(step).normal(size=(size, 64)).astype("f")
            return jax.tree.map(shard.own, Batch(rows, np.arange(size), {}))

        return feed

    def init(self, key):
        return {"model": jnp.asarray(np.random.default_rng(0).normal(0, 0.2, (64, 64)), "f")}

    def roll_out(self, name, params, rows, keys):
        tokens = (rows @ params["model"] > 0) + jax.vmap(jax.random.bernoulli)(keys)[:, None] * 2
        return Sentences(tokens.astype(jnp.int32), jnp.full(len(rows), 64))

    def forward(self, params, batch, key, reads, training):
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, batch.example_index)
        points = batch.rows @ params["model"] + jax.vmap(jax.random.uniform)(keys)[:, None]
        return Forward(points, batch.rollouts["echo"].tokens if "echo" in reads else None)

    def respond(self, snapshot, contexts, strength, seed):
        return [f"{np.sum(np.asarray(snapshot.params['model'])):.2f}" for _ in contexts]


def write_files(folder: Path):
    (folder / "toy.yaml").write_text(CONFIG)
    (folder / "chat.tsv").write_text("".join(f"Question {n}?\tAnswer {n}.\n" for n in range(30)))
