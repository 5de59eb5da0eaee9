"""The latent method's batches: rows drawn at random, and how to pack them for each network."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from stylejax.data.batches import Sentences, draw
from stylejax.data.capacities import Capacities
from stylejax.data.packing import Packing, pack, widen
from stylejax.data.sources import Corpora
from stylejax.data.vocabulary import Vocabulary
from stylejax.methods.latent.config import LatentConfig
from stylejax.training.task import Reads

# The objective's four decoder passes, and which sentences each one decodes.
PASSES = {
    "response_from_context": "response",
    "response_from_conv_mix": "response",
    "response_from_style_mix": "response",
    "stylistic_from_style_mix": "stylistic",
}


class Rows(NamedTuple):
    context: Sentences
    response: Sentences
    stylistic: Sentences

    def targets(self, reads: Reads) -> list[Sentences]:
        return [getattr(self, target) for name, target in PASSES.items() if name in reads]


class Batch(NamedTuple):
    rows: Rows
    example_index: Int[np.ndarray, " batch"]
    context_packing: Packing
    sentence_packing: Packing
    decoder_packing: Packing


class LatentFeed:
    """Rows are never grouped by length, which would put length into the batch-mean style."""

    def __init__(
        self, config: LatentConfig, words: Vocabulary, corpora: Corpora, split: str
    ) -> None:
        model = config.model
        contexts = (record.context for record in corpora["dialogue"][split])
        self._all = Rows(
            words.encode_contexts(contexts, model.context_turns, model.context_length),
            words.encode_sentences(corpora.responses(split), model.response_length),
            words.encode_sentences(corpora.stylistic(split), model.response_length),
        )
        self._seed, self._size = config.seed, config.train.batch_size
        self._capacities: dict[Reads, Capacities] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        if reads not in self._capacities:
            capacities = Capacities(lambda early: _lanes(_pack(self._rows(early), reads)))
            self._capacities[reads] = capacities
        rows = self._rows(step)
        packings = _pack(rows, reads)
        lanes = self._capacities[reads].hold(_lanes(packings))
        return Batch(rows, np.arange(self._size), *map(widen, packings, lanes))

    def _rows(self, step: int) -> Rows:
        context, response, stylistic = self._all
        pairs = draw(self._seed, "dialogue", len(context.lengths), self._size, step)
        sentences = draw(self._seed, "style", len(stylistic.lengths), self._size, step)
        return Rows(context.take(pairs), response.take(pairs), stylistic.take(sentences))


def _lanes(packings: list[Packing]) -> list[int]:
    return [packing.row.shape[1] for packing in packings]


def _pack(rows: Rows, reads: Reads) -> list[Packing]:
    def together(groups: list[Sentences]) -> Packing:
        lengths = np.array([group.lengths for group in groups], np.int32).ravel()
        return pack(lengths, time=rows.response.tokens.shape[1])

    return [
        pack(rows.context.lengths, time=rows.context.tokens.shape[1]),
        together([rows.response, rows.stylistic]),
        together(rows.targets(reads)),
    ]
