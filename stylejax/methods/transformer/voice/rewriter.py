"""Putting sentences into a voice, by its rewriter, while they keep their meaning."""

import dataclasses
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
import regex
from jaxtyping import Array, ScalarLike

from stylejax.data.batching.batches import Sentences
from stylejax.data.text.documents import Rewrite, Sentence, restore_marks, without_marks
from stylejax.data.text.names import Names
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.responder import Decoder, TransformerResponder, Weights
from stylejax.methods.transformer.voice.asides import Asides, add_aside, draw_aside, suited_asides
from stylejax.methods.transformer.voice.meaning import MeaningFilter
from stylejax.methods.transformer.voice.pairs import LONGEST, shared_words
from stylejax.methods.transformer.voice.writing import Writer

INSTRUCTION = "Rewrite each message in your own voice, and keep its meaning."

# Sentences are rewritten in two groups, by these limits on their tokens, since a row's KV cache
# has room for its limit. A sentence over the last one stays as it is.
_LIMITS = LONGEST, 4 * LONGEST

_SAMPLING = SearchConfig(temperature=0.3, top_k=20)
# These are the copy penalties of the first try and of the second, at strength 1.
_PENALTIES = 0.7, 0.0
# A rewrite with none of its source's words needs only this share of `model.meaning.least` as its
# cosine, since a strong style lowers every cosine. The more words it keeps, the more it needs, up
# to the second figure. A low cosine after a small change means that a key word was swapped.
_FLOOR, _CEILING = 2 / 3, 0.95
# A rewrite's length is within these multiples of its source's, give or take so many characters.
# Otherwise it says less than its source, or more.
_SHORTEST, _LONGEST = (0.6, -5), (1.3, 20)
# A rewrite is still too plain if it shares more than this of its source's words.
PLAIN = 0.65
# These are the English words that most often begin a line of verse in the middle of a sentence.
_LINE_OPENING = regex.compile(
    r"(?<=[a-z,;] )(?:And|But|Or|Nor|To|Of|In|On|Upon|For|With|By|From|As|Like|If|Before"
    r"|Th(?:e|at|an|ou|y)|Wh(?:ich|en|ere|o)|You|It)\b(?! \p{Lu})"
)


@dataclasses.dataclass(frozen=True)
class RewritingDecoder(Decoder):
    """Decodes with a copy penalty, which is given as the strength.

    A rewriter's likeliest next word is usually the source's own. So the penalty is taken from the
    logit of any word that follows the last token in the source too. And a source that asks nothing
    gets no question mark, which books often put after a statement.
    """

    # These have a flag for each token. They are bytes, since a decoder must be hashable.
    opens_word: bytes = b""
    asks: bytes = b""

    @classmethod
    def of(cls, assets: TransformerAssets) -> Self:
        size = assets.backbone.architecture.vocabulary_size
        tokens = [assets.prompt.words.tokeniser.id_to_token(at) or "" for at in range(size)]
        opens_word = bytes(token.startswith(("Ġ", "▁")) for token in tokens)
        return cls(assets.module(), opens_word=opens_word, asks=bytes("?" in it for it in tokens))

    def __call__(self, weights: Weights, sources: Sentences, strength: ScalarLike) -> Any:
        step, state = super().__call__(weights, sources, 0)
        opens_word, asks = (
            jnp.array(np.frombuffer(flags, bool)) for flags in (self.opens_word, self.asks)
        )
        tokens, real = sources.tokens, sources.real()
        banned = asks & ~(asks[tokens] & real).any(1, keepdims=True)
        rows, words = jnp.arange(len(tokens))[:, None], (opens_word[tokens] & real)[:, 1:]

        def penalised(state: Any, previous: Array) -> tuple[Array, Any]:
            logits, state = step(state, previous)
            follows = words & (tokens[:, :-1] == previous[:, None])
            copies = jnp.zeros(logits.shape, bool).at[rows, tokens[:, 1:]].max(follows)
            return jnp.where(banned, -jnp.inf, logits - strength * copies), state

        return penalised, state


class Rewriter:
    """Samples a bold rewrite of each sentence, and a milder one if that strays from its meaning.

    The `strength` and the blend are also in the `gates` of the weights. Up to 1, the strength is
    the chance that a leading sentence whose rewrite is still plain gets one of the `asides`.
    """

    def __init__(
        self,
        assets: TransformerAssets,
        weights: Weights,
        language: str,
        names: Names | None,
        asides: Asides,
        strength: float,
        cached: bool,
    ) -> None:
        options, decoder = assets.config.model.meaning, RewritingDecoder.of(assets)
        self._meaning = MeaningFilter(options, assets.prompt.words, language)
        self._least, self._names, self._asides = options.least, names, asides
        self._strength, self._language = strength, language
        self._count = token_counter(assets.prompt)

        def writer(limit: int, penalty: float) -> Writer:
            limited, penalty = assets.with_limits(limit, limit * 7 // 5), penalty * min(strength, 1)
            responder = TransformerResponder(limited, _SAMPLING, decoder, weights, penalty)
            return Writer(responder, cached)

        self._writers = [[writer(limit, each) for each in _PENALTIES] for limit in _LIMITS]

    def __call__(self, sentences: Sequence[Sentence], seed: int) -> list[Rewrite]:
        best = {text: Rewrite(text, text, 1.0) for text, *_ in sentences}
        distinct = list(best)
        # The prompt's markup takes a few of a limit's tokens.
        sizes = np.array(self._count(list(map(without_marks, distinct)))) + 4
        groups = np.searchsorted(_LIMITS, sizes)
        for group, tries in enumerate(self._writers):
            waiting = [text for text, own in zip(distinct, groups, strict=True) if own == group]
            for attempt, write in enumerate(tries):
                for found in self._sample(write, waiting, seed ^ attempt):
                    best[found.source] = max(best[found.source], found, key=_merit)
                waiting = [text for text in waiting if _merit(best[text]) < self._least]
        return [self._embellish(best[each.text], each.leads, seed) for each in sentences]

    def _embellish(self, rewrite: Rewrite, leads: bool, seed: int) -> Rewrite:
        """Adds an aside to the rewrite of a leading sentence, if that is still plain."""
        random = Random(f"{seed} {rewrite.source}")
        if not (leads and random.random() < self._strength):
            return rewrite
        wanted = wanted_asides(rewrite, self._asides, self._language)
        aside = draw_aside({aside: self._asides[aside] for aside in wanted}, random)
        return rewrite._replace(text=add_aside(rewrite.text, aside)) if aside else rewrite

    def _sample(self, write: Writer, sources: Sequence[str], seed: int) -> list[Rewrite]:
        """Returns a rewrite of each source, but only those that keep the meaning."""
        written = write([(without_marks(text),) for text in sources], seed)
        prose = map(_as_prose, sources, [text * ended for text, ended in written])
        texts = list(map(restore_marks, sources, prose))
        found = map(Rewrite, sources, texts, self._meaning(sources, texts).tolist())
        return [
            rewrite
            for rewrite in found
            if _is_about_as_long(rewrite)
            and self._is_close(rewrite)
            and ("?" in rewrite.text) == ("?" in rewrite.source)
            and not self._meaning.changes_person(rewrite.source, rewrite.text)
            and not (self._names and self._names.strays(rewrite.text, [rewrite.source]))
        ]

    def _is_close(self, rewrite: Rewrite) -> bool:
        shared = shared_words(rewrite.source, rewrite.text, self._language)
        needed = np.interp(shared, (0, 1), (_FLOOR * self._least, _CEILING))
        return not self._least or bool((rewrite.meaning or 0) >= needed)


def wanted_asides(rewrite: Rewrite, asides: Iterable[str], language: str) -> list[str]:
    """Returns the asides that suit a rewrite, or none unless it is still plain."""
    if shared_words(rewrite.source, rewrite.text, language) <= PLAIN:
        return []
    # A request stays one, even if its rewrite has the form of a statement.
    return suited_asides(rewrite.text, suited_asides(rewrite.source, asides))


def _as_prose(source: str, text: str) -> str:
    """Lowers the capitals with which a rewriter of verse would begin its lines."""
    return _LINE_OPENING.sub(
        lambda word: word[0] if word[0] in source[1:] else word[0].lower(), text
    )


def _is_about_as_long(rewrite: Rewrite) -> bool:
    least, most = (times * len(rewrite.source) + more for times, more in (_SHORTEST, _LONGEST))
    return max(0, least) < len(rewrite.text) <= most


def _merit(rewrite: Rewrite) -> float:
    """Returns a rewrite's meaning. A mere copy is worth less than any real rewrite."""
    return -1 if rewrite.text == rewrite.source else rewrite.meaning or 0
