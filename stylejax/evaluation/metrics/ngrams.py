"""BLEU, chrF and Distinct-n as counts that sum. Texts come with spaces between their tokens."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.helpers import extract_all_word_ngrams

from stylejax.evaluation.metrics.bootstrap import Tally

# Each context's references.
References = Sequence[Sequence[str]]

# Counts the overlap of replies with the references that it was made from.
Overlap = Callable[[Sequence[str]], Tally]

_BLEU, _SENTENCE_BLEU, _CHRF = BLEU(), BLEU(effective_order=True), CHRF()


def corpus_bleu(references: References) -> Overlap:
    """Scores against all of a context's references at once. One reply gets the sentence BLEU."""
    count = _counter(_BLEU, [[texts] for texts in references])
    return lambda replies: Tally(
        count(replies),
        lambda sums: {"bleu": _score(_BLEU, sums).score},
        lambda counts: {"bleu": _score(_SENTENCE_BLEU, counts).score},
    )


def individual_bleu(references: References, orders: Sequence[int], by_pairs: bool) -> Overlap:
    """Scores each order's own clipped precision, unsmoothed, times the brevity penalty.

    With `by_pairs`, each pair of reply and reference is a segment.
    """
    segments = [[[text] for text in texts] if by_pairs else [texts] for texts in references]
    count = _counter(_BLEU, segments)

    def score(sums: np.ndarray) -> dict[str, float]:
        bleu = _score(_BLEU, sums)
        shares = {n: bleu.counts[n - 1] / max(1, bleu.totals[n - 1]) for n in orders}
        return {f"bleu_{n}": 100 * bleu.bp * share for n, share in shares.items()}

    return lambda replies: Tally(count(replies), score)


def chrf(references: References) -> Overlap:
    """Scores against the reference that suits each reply best (Popović 2015)."""
    count = _counter(_CHRF, [[texts] for texts in references])
    return lambda replies: Tally(count(replies), lambda sums: {"chrf": _score(_CHRF, sums).score})


def distinct(replies: Sequence[str], name: str, order: int, scale: float = 1) -> Tally:
    """Counts different n-grams over tokens, across all the replies (Li et al. 2016).

    A resample repeats replies, so counting its n-grams afresh would always give too few. Instead
    each reply holds what the count would lose without it, and an even share of the rest. Those
    sum to the count, and resampling them gives the jackknife's variance, which errs on the wide
    side (Efron and Stein 1981).
    """
    grams = [extract_all_word_ngrams(reply, order, order) for reply in replies]
    holders = Counter(gram for some, _ in grams for gram in some)
    own = np.array([sum(holders[gram] == 1 for gram in some) for some, _ in grams])
    shares = own + (len(holders) - own.sum()) / len(replies)
    return Tally(
        np.column_stack([shares, [length for _, length in grams]]),
        lambda sums: {name: scale * min(1.0, round(sums[0], 6) / max(1, sums[1]))},
    )


def _counter(
    metric: Metric, segments: Sequence[References]
) -> Callable[[Sequence[str]], np.ndarray]:
    """Returns a function from replies to sacreBLEU's statistics, summed over a context's segments.

    These are the methods that sacreBLEU's own significance tests use. Its public ones would count
    the references' n-grams again for every system.
    """
    known = [[metric._extract_reference_info(texts or [""]) for texts in own] for own in segments]
    width = len(metric._compute_segment_statistics("", metric._extract_reference_info([""])))

    def count(replies: Sequence[str]) -> np.ndarray:
        counts = np.zeros((len(known), width))
        for row, reply, own in zip(counts, replies, known, strict=True):
            for references in own:
                row += metric._compute_segment_statistics(reply, references)
        return counts

    return count


def _score(metric: Metric, sums: np.ndarray) -> Any:
    return metric._compute_score_from_stats(sums.astype(int).tolist())
