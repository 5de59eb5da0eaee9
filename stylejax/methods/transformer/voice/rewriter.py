"""Putting sentences into a voice, by its rewriter, while they keep their meaning."""

from collections.abc import Sequence

import numpy as np

from stylejax.data.text.documents import Rewrite
from stylejax.data.text.names import Names
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice.meaning import Meaning
from stylejax.methods.transformer.voice.pairs import LONGEST, shared_words
from stylejax.methods.transformer.voice.writing import Writer

INSTRUCTION = "Rewrite each message in your own voice, and keep its meaning."

# Sentences are rewritten in two groups, by these limits on their tokens, since a row's KV cache
# has room for its limit. A sentence over the last one stays as it is.
_LIMITS = LONGEST, 4 * LONGEST

# Each try scales the adapter by this, times the strength.
_SCALES = 1.3, 1.3, 1.0
_SAMPLING = SearchConfig(temperature=0.7, top_k=20)
_MOST_SHARED = 0.75
_MOST_GROWTH = 1.6


class Rewriter:
    """Samples rewrites of each sentence until one keeps the meaning and changes the wording.

    The strength and the blend are in the `gates` of the weights.
    """

    def __init__(
        self,
        assets: TransformerAssets,
        weights: Weights,
        names: Names | None,
        language: str,
        cached: bool = False,
    ) -> None:
        options, self._names, self._language = assets.config.model.meaning, names, language
        self._meaning, self._least = Meaning(options, assets.prompt.words, language), options.least
        self._count, self._writers = token_counter(assets.prompt), {}
        for limit in _LIMITS:
            limited = assets.with_limits(limit, limit * 7 // 5)
            for scale in _SCALES:
                scaled = weights._replace(gates=scale * weights.gates)
                responder = chat_responder(limited, _SAMPLING, scaled)
                self._writers[limit, scale] = Writer(responder, cached)

    def __call__(self, sentences: Sequence[str], seed: int) -> list[Rewrite]:
        best = {text: Rewrite(text, text, 1.0) for text in sentences}
        # The prompt's markup takes a few of a limit's tokens.
        groups = np.searchsorted(_LIMITS, np.array(self._count(list(best))) + 4)
        for group, limit in enumerate(_LIMITS):
            waiting = [text for text, own in zip(best, groups, strict=True) if own == group]
            for attempt, scale in enumerate(_SCALES):
                for rewrite in self._sample(self._writers[limit, scale], waiting, seed ^ attempt):
                    best[rewrite.source] = min(best[rewrite.source], rewrite, key=self._shared)
                waiting = [text for text in waiting if self._shared(best[text]) > _MOST_SHARED]
        return [best[text] for text in sentences]

    def _sample(self, write: Writer, sources: Sequence[str], seed: int) -> list[Rewrite]:
        """Returns a rewrite of each source, but only those that keep the meaning."""
        texts = [text * ended for text, ended in write([(text,) for text in sources], seed)]
        found = map(Rewrite, sources, texts, self._meaning(sources, texts).tolist())
        return [
            rewrite
            for rewrite in found
            if rewrite.text
            and (rewrite.meaning or 0) >= self._least
            and len(rewrite.text) <= _MOST_GROWTH * len(rewrite.source) + 30
            and not (self._names and self._names.strays(rewrite.text, [rewrite.source]))
        ]

    def _shared(self, rewrite: Rewrite) -> float:
        return shared_words(rewrite.source, rewrite.text, self._language)
