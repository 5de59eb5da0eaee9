import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax.data.batching.batches import pad
from stylejax.decoding.search import Rules, decode, mean_log_probability

END = 0

# The next token's probabilities, by the previous token.
CHAIN = np.array(
    [
        [0.1, 0.2, 0.3, 0.4, 0.0],
        [0.1, 0.0, 0.6, 0.3, 0.0],
        [0.5, 0.2, 0.0, 0.3, 0.0],
        [0.1, 0.2, 0.0, 0.0, 0.7],
        [0.3, 0.1, 0.0, 0.6, 0.0],
    ]
)


def step(state, previous):
    return jnp.log(jnp.array(CHAIN))[previous], state


def greedy(first, **rules):
    decoded = jax.device_get(decode(step, (), jnp.array(first), Rules(END, **rules)))
    return decoded.sentences.unpadded(), decoded.finished.tolist()


def test_each_row_ends_on_its_own_or_is_cut():
    assert greedy([1, 3], max_length=4) == ([[2, END], [4, 3, 4, 3]], [True, False])


def test_a_reply_of_exactly_the_longest_length_can_finish():
    assert greedy([1], max_length=1) == ([[2, END]], [True])


def test_the_end_token_waits_for_the_minimum_length():
    assert greedy([2], max_length=2, min_length=0)[0] == [[END]]
    assert greedy([2], max_length=2)[0] == [[3, 4]]


def test_a_banned_token_gives_way_to_the_next_best():
    assert greedy([1], max_length=5, banned=(4,))[0] == [[2, END]]
    assert greedy([3], max_length=5, banned=(4,))[0] == [[1, 2, END]]


@pytest.mark.parametrize(
    ("size", "reply"), [(1, [4, 3, 1, 2, END]), (2, [4, 3, 4, END]), (3, [4, 3, 4, 3, 1, 2, END])]
)
def test_no_ngram_repeats(size, reply):
    assert greedy([3], max_length=9, no_repeat_ngram=size)[0] == [reply]


def test_the_loop_stops_once_all_rows_have_ended():
    steps = []

    def counted(state, previous):
        jax.debug.callback(steps.append, previous)
        return step(state, previous)

    jax.block_until_ready(decode(counted, (), jnp.array([1, 1]), Rules(END, max_length=50)))
    jax.effects_barrier()
    assert len(steps) == 2


def test_mean_log_probability_counts_real_tokens_only():
    sentences = jax.device_put(pad([[2, END], [3, 4, END]], 6))
    means = mean_log_probability(step, (), jnp.array([1, 1]), sentences)
    assert means.tolist() == pytest.approx([np.log(0.6 * 0.5) / 2, np.log(0.3 * 0.7 * 0.3) / 3])


def countdown(state, previous):
    """Row r says r + 1 until its count runs out. Its state has two entries, as a blend's has."""
    left, word = state.reshape(-1, 2).T
    logits = jax.nn.one_hot(jnp.where(left > 0, word, END), 100)
    return logits, jnp.column_stack([left - 1, word]).ravel()


COUNTS = np.random.default_rng(0).geometric(0.2, 70)
COUNTERS = jnp.column_stack([COUNTS, 1 + np.arange(70)]).ravel()


def test_rows_that_have_ended_are_left_out_and_the_others_keep_their_state():
    sizes = []

    def counted(state, previous):
        jax.debug.callback(lambda rows: sizes.append(len(rows)), previous)
        return countdown(state, previous)

    decoded = jax.device_get(decode(counted, COUNTERS, jnp.ones(70, int), Rules(END, 14)))
    jax.effects_barrier()
    expected = [[row + 1] * min(n, 14) + [END] * int(n <= 14) for row, n in enumerate(COUNTS)]
    assert decoded.sentences.unpadded() == expected
    going = [(position <= COUNTS).sum() for position in range(15)]
    assert sizes == [min(size for size in (17, 35, 70) if size >= rows) for rows in going]
    assert set(sizes) == {17, 35, 70}


def test_a_choice_is_told_which_rows_are_left():
    def choose(logits, position, rows):
        return jnp.where(position < jnp.array(COUNTS)[rows], rows + 1, END)

    decoded = decode(countdown, COUNTERS, jnp.ones(70, int), Rules(END, 60), choose)
    expected = [[row + 1] * count + [END] for row, count in enumerate(COUNTS)]
    assert jax.device_get(decoded.sentences).unpadded() == expected


def test_scoring_leaves_out_the_rows_that_have_ended():
    sentences = jax.device_put(pad([[row + 1] * 3 * n for row, n in enumerate(COUNTS)], 99))
    means = mean_log_probability(countdown, COUNTERS, jnp.ones(70, int), sentences)
    assert means.tolist() == pytest.approx([1 / 3 - np.log(99 + np.e)] * 70)
