import numpy as np
import pytest

from stylejax.data.batching.batches import draw
from stylejax.data.batching.buckets import Buckets
from stylejax.data.batching.packing import pack
from stylejax.data.tokenisers.words import Vocabulary


def test_each_epoch_is_a_fresh_shuffle_of_every_row():
    first, second = np.concatenate([draw(0, "a", 10, 4, step) for step in range(5)]).reshape(2, 10)
    assert sorted(first) == sorted(second) == list(range(10))
    assert first.tolist() != second.tolist()


def test_seeds_and_streams_draw_apart():
    draws = [draw(seed, stream, 100, 8, 3) for seed in (0, 1) for stream in "ab"]
    assert len(set(map(tuple, draws))) == 4


@pytest.mark.parametrize("seed", range(10))
def test_packing_holds_each_token_once_and_in_order_with_little_padding(seed):
    lengths = np.minimum(np.random.default_rng(seed).geometric(0.1, 128), 31)
    packing = pack(lengths, 31)
    row, position = packing.row.T.ravel(), packing.position.T.ravel()
    for at, (length, last) in enumerate(zip(lengths, packing.last_slot, strict=True)):
        slots = np.flatnonzero((row == at) & (position >= 0))
        assert slots.tolist() == list(range(last - length + 1, last + 1))
        assert position[slots].tolist() == list(range(length))
    assert lengths.sum() / row.size > 0.9


def test_a_thousand_batches_share_a_few_shapes():
    needs = np.random.default_rng(0).integers(1, 20, (1000, 3, 32)).sum(-1)
    capacities = Buckets(needs.__getitem__)
    held = np.array([capacities.hold(need) for need in needs])
    assert (held >= needs).all()
    assert len(np.unique(held, axis=0)) == 2


def test_a_padded_row_decodes_to_its_text():
    words = Vocabulary.fit(["a b c"], 10)
    assert words.decode(words.encode_sentences(["b c"], 5).tokens[0]) == "b c"
