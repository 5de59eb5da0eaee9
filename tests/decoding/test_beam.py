import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import log_softmax

from stylejax.decoding.beam import beam_search
from stylejax.decoding.search import Rules

END = 0


def search(table, first, rules, beams, penalty):
    """A model that looks at its two latest tokens, and so has a state to keep in order."""

    def step(earlier, previous):
        return jnp.array(table)[earlier, previous], previous

    first = jnp.array(first)
    return jax.device_get(beam_search(step, first, first, rules, beams, penalty)).unpadded()


@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_exhaustive_search_does(seed, penalty):
    table = np.random.default_rng(seed).normal(0, 2, (4, 4, 4))

    def score(first, reply):
        tokens = [first, first, *reply]
        gains = [
            log_softmax(table[a, b])[c] for a, b, c in zip(tokens, tokens[1:], reply, strict=False)
        ]
        return sum(gains) / len(reply) ** penalty

    replies = [
        [*some, END] for n in (1, 2, 3, 4) for some in itertools.product([1, 2, 3], repeat=n)
    ]
    expected = [max(replies, key=lambda reply: score(first, reply)) for first in range(4)]
    assert search(table, range(4), Rules(END, max_length=4), 81, penalty) == expected


def test_a_second_beam_finds_what_the_likeliest_first_word_hides():
    # Word 1 starts likelier, at 0.5 to 0.4, but ends at 0.4 to word 2's 0.9.
    chain = np.log([[0.1, 0.5, 0.4], [0.4, 0.3, 0.3], [0.9, 0.05, 0.05]])
    table, rules = np.stack([chain] * 3), Rules(END, max_length=3)
    assert [search(table, [0], rules, beams, 0) for beams in (1, 2)] == [[[1, END]], [[2, END]]]


def test_beams_keep_to_the_rules():
    table = np.broadcast_to(np.log([0.1, 0.4, 0.3, 0.15, 0.05]), (5, 5, 5))
    rules = Rules(END, max_length=6, min_length=2, banned=(2,), no_repeat_ngram=1)
    assert sorted(search(table, [0], rules, 3, 0)[0]) == [END, 1, 3]
