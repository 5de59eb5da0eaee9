import itertools

import jax
import numpy as np
import pytest

from benchmarks import flops, ours
from benchmarks.exchange import Timed
from benchmarks.race import race


class Scripted:
    """Job n takes n times `pace` seconds, and 100 more if it compiles."""

    def __init__(self, pace, compiles=()):
        self.pace, self.compiles, self.seen = pace, compiles, []

    def run(self, job):
        self.seen.append(job)
        return Timed(job * self.pace + 100 * (job in self.compiles), None, job in self.compiles)

    def inputs(self, job):
        return job


def test_a_step_that_compiles_counts_as_warm_up_and_for_neither_side():
    peer = Scripted(3)
    result = race(Scripted(1, {1, 3}), {"peer": peer}, itertools.count(1), 2).result("peer")
    assert peer.seen == [1, 2, 4]
    assert (result["ours"], result["peer"], result["ratio"]) == (3, 9, 3)
    assert (result["ours_warmup"], result["peer_warmup"], result["recompilations"]) == (204, 3, 1)


def test_steps_that_share_rollouts_are_timed_in_whole_blocks():
    record = race(Scripted(1, {1, 12}), {"peer": Scripted(1)}, itertools.count(1), 3, block=8)
    assert record.jobs == list(range(17, 25))


def test_endless_compilation_is_an_error():
    with pytest.raises(RuntimeError, match="compiled"):
        race(Scripted(1, range(1000)), {}, itertools.count(1), 1)


def test_the_clock_notices_each_new_shape():
    double = jax.jit(lambda x: 2 * x)
    laps = [ours.timed(lambda size=size: double(np.ones(size))) for size in (3, 3, 4)]
    assert [lap.compiled for lap in laps] == [True, False, True]


def test_useful_flops_of_a_small_step():
    sizes = {"embedding_size": 2, "width": 3, "layers": 2, "classifier_width": 1, "dropout": 0.1}
    spec = {"model": sizes, "tokens": {"words": list("abcde")}}
    rows = {"context": [[1, 1], [1]], "response": [[1], [1]], "stylistic": [[1] * 3, [1]]}
    lstm, logits, gru = (2 + 3) * 12 + (3 + 3) * 12, 3 * 5, (1 + 1) * 3
    encoded, decoded = 3 + 2 + 4, 3 * 2 + 4
    forward = 2 * (encoded * lstm + decoded * (lstm + logits) + (2 + 4) * gru)
    assert flops.latent_step(spec, rows) == 3 * forward
    # Without dropout, each of the three networks projects the one word once.
    sizes["dropout"], spared = 0, (encoded + decoded - 3) * 2 * 12
    assert flops.latent_step(spec, rows) == 3 * (forward - 2 * spared)
