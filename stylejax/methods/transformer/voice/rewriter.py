"""Putting sentences into a voice, by its rewriter, while they keep their meaning."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from stylejax.data.text.documents import Rewrite, Sentence
from stylejax.data.text.names import Names
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice.asides import Asides, add_aside
from stylejax.methods.transformer.voice.meaning import Meaning
from stylejax.methods.transformer.voice.pairs import LONGEST
from stylejax.methods.transformer.voice.writing import Writer

INSTRUCTION = "Rewrite each message in your own voice, and keep its meaning."

# Sentences are rewritten in two groups, by these limits on their tokens, since a row's KV cache
# has room for its limit. A sentence over the last one stays as it is.
_LIMITS = LONGEST, 4 * LONGEST

_SAMPLING, _TRIES = SearchConfig(temperature=0.5, top_k=20), 2
# A rewrite whose meaning scores this much needs no second try.
_FAITHFUL = 0.85
# A rewrite that is over so many times as long as its source, and a few words, says more than it.
_MOST_GROWTH, _FEW_WORDS = 1.3, 20


class Rewriter:
    """Samples a rewrite of each sentence, and another if that changed nothing or too much.

    The strength and the blend are in the `gates` of the weights, and in the `chance` that a
    sentence which leads its paragraph gets one of the `asides`.
    """

    def __init__(
        self,
        assets: TransformerAssets,
        weights: Weights,
        language: str,
        names: Names | None,
        asides: Asides,
        chance: float,
        cached: bool,
    ) -> None:
        options, self._names = assets.config.model.meaning, names
        self._meaning = Meaning(options, assets.prompt.words, language)
        # Users read a rewrite, so it must come closer to its source than a pair's two sides do.
        self._least = math.sqrt(options.least)
        self._asides, self._chance, self._count = asides, chance, token_counter(assets.prompt)
        limited = (assets.with_limits(limit, limit * 7 // 5) for limit in _LIMITS)
        self._writers = [
            Writer(chat_responder(each, _SAMPLING, weights), cached) for each in limited
        ]

    def __call__(self, sentences: Sequence[Sentence], seed: int) -> list[Rewrite]:
        sources = [self._prepare(sentence, seed) for sentence in sentences]
        distinct, best = list(dict.fromkeys(sources)), dict[str, Rewrite]()
        # The prompt's markup takes a few of a limit's tokens.
        groups = np.searchsorted(_LIMITS, np.array(self._count(distinct)) + 4)
        for group, write in enumerate(self._writers):
            waiting = [text for text, own in zip(distinct, groups, strict=True) if own == group]
            for attempt in range(_TRIES):
                for found in self._sample(write, waiting, seed ^ attempt):
                    best[found.source] = max(best.get(found.source, found), found, key=_merit)
                waiting = [text for text in waiting if _merit(best.get(text)) < _FAITHFUL]
        return [
            best.get(source, Rewrite(text, text, 1.0))._replace(source=text)
            for (text, *_), source in zip(sentences, sources, strict=True)
        ]

    def _prepare(self, sentence: Sentence, seed: int) -> str:
        random, text = Random(f"{seed} {sentence.text}"), sentence.text
        if not (sentence.leads and random.random() < self._chance):
            return text
        return add_aside(text, self._asides, random, bool(self._meaning.names(text.split()[0])))

    def _sample(self, write: Writer, sources: Sequence[str], seed: int) -> list[Rewrite]:
        """Returns a rewrite of each source, but only those that keep the meaning."""
        texts = [text * ended for text, ended in write([(text,) for text in sources], seed)]
        texts = list(map(_keep_stop, sources, texts))
        found = map(Rewrite, sources, texts, self._meaning(sources, texts).tolist())
        return [
            rewrite
            for rewrite in found
            if 0 < len(rewrite.text) <= _MOST_GROWTH * len(rewrite.source) + _FEW_WORDS
            and (rewrite.meaning or 0) >= self._least
            and ("?" in rewrite.text) == ("?" in rewrite.source)
            and not (self._names and self._names.strays(rewrite.text, [rewrite.source]))
        ]


def _keep_stop(source: str, rewrite: str) -> str:
    """Books often end an aside with a question mark, which a statement's rewrite must not get."""
    last = source.removesuffix(".").rpartition(", ")[2]
    return rewrite[:-1] + "." if rewrite.endswith(f", {last}?") else rewrite


def _merit(rewrite: Rewrite | None) -> float:
    """Returns a rewrite's meaning. A mere copy has none, and is kept only for want of better."""
    return (rewrite.meaning or 0) * (rewrite.text != rewrite.source) if rewrite else 0
