"""BLEU, chrF and Distinct-n as counts that sum. Texts come with spaces between their tokens."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.bleu import BLEUScore
from sacrebleu.metrics.helpers import extract_all_char_ngrams, extract_all_word_ngrams

from stylejax.evaluation.metrics.bootstrap import Tally

# Each context's references.
References = Sequence[Sequence[str]]

# Replies -> their counts. Making one counts the references' n-grams, once.
Overlap = Callable[[Sequence[str]], Tally]

_ORDERS = 4

# How often each n-gram may be matched, and the references' lengths.
_Allowed = tuple[Counter, set[int]]


def corpus_bleu(references: References) -> Overlap:
    """Against all of a context's references at once. Alone, it is sacreBLEU's sentence BLEU."""
    allowed = [[_allowed(some)] for some in references]
    return lambda replies: Tally(
        _bleu_counts(replies, allowed),
        lambda sums: {"bleu": _bleu(sums).score},
        lambda counts: {"bleu": _bleu(counts, effective_order=True).score},
    )


def individual_bleu(references: References, orders: Sequence[int], by_pairs: bool) -> Overlap:
    """Each order's own clipped precision, unsmoothed, times the brevity penalty.

    With `by_pairs`, each pair of reply and reference is a segment.
    """
    groups = [[[it] for it in some] if by_pairs else [some] for some in references]
    allowed = [list(map(_allowed, some)) for some in groups]

    def score(sums: np.ndarray) -> dict[str, float]:
        bleu = _bleu(sums)
        shares = {n: bleu.counts[n - 1] / max(1, bleu.totals[n - 1]) for n in orders}
        return {f"bleu_{n}": 100 * bleu.bp * share for n, share in shares.items()}

    return lambda replies: Tally(_bleu_counts(replies, allowed), score)


def chrf(references: References) -> Overlap:
    """Against the reference that suits each reply best (Popović 2015), as sacreBLEU has it."""
    grams = [[extract_all_char_ngrams(it, CHRF.CHAR_ORDER) for it in some] for some in references]

    def counts(reply: str, candidates: list[list[Counter]]) -> list[int]:
        own = extract_all_char_ngrams(reply, CHRF.CHAR_ORDER)
        return max((_chrf_counts(own, other) for other in candidates), key=_f_score)

    return lambda replies: Tally(
        np.array(list(map(counts, replies, grams)), float), lambda sums: {"chrf": _f_score(sums)}
    )


def distinct(replies: Sequence[str], name: str, order: int, scale: float = 1) -> Tally:
    """Different n-grams over tokens, across all the replies (Li et al. 2016).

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
        lambda counts: {},
    )


def _allowed(references: Sequence[str]) -> _Allowed:
    most, lengths = Counter[tuple](), set()
    for reference in references:
        grams, length = extract_all_word_ngrams(reference, 1, _ORDERS)
        lengths.add(length)
        # Counter's own |= walks all that it holds, which is quadratic in the references.
        for gram, count in grams.items():
            most[gram] = max(most[gram], count)
    return most, lengths


def _bleu_counts(replies: Sequence[str], allowed: Sequence[Sequence[_Allowed]]) -> np.ndarray:
    """Each order's matches, each order's n-grams, the length, and the nearest reference's."""
    rows = []
    for reply, segments in zip(replies, allowed, strict=True):
        grams, length = extract_all_word_ngrams(reply, 1, _ORDERS)
        matches, nearest = [0] * _ORDERS, 0
        for most, lengths in segments:
            for gram in grams.keys() & most.keys():
                matches[len(gram) - 1] += min(grams[gram], most[gram])
            nearest += min((abs(it - length), it) for it in lengths)[1] if lengths else 0
        totals = [len(segments) * max(0, length - n) for n in range(_ORDERS)]
        rows.append([*matches, *totals, totals[0], nearest])
    return np.array(rows, float)


def _bleu(sums: np.ndarray, effective_order: bool = False) -> BLEUScore:
    *counts, length, nearest = sums.astype(int).tolist()
    matches, totals = counts[:_ORDERS], counts[_ORDERS:]
    return BLEU.compute_bleu(matches, totals, length, nearest, "exp", None, effective_order)


def _chrf_counts(reply: list[Counter], reference: list[Counter]) -> list[int]:
    """For each order: the reply's n-grams, the reference's, and the matches."""
    counts = []
    for own, other in zip(reply, reference, strict=True):
        matches = sum(min(own[gram], other[gram]) for gram in own.keys() & other.keys())
        counts += [own.total() if other else 0, other.total(), matches]
    return counts


def _f_score(counts: Sequence[float] | np.ndarray) -> float:
    """Of the mean precision and recall, over the orders that both sides have."""
    orders = [counts[at : at + 3] for at in range(0, len(counts), 3)]
    shares = [(matches / own, matches / other) for own, other, matches in orders if own and other]
    precision, recall = (sum(it[side] for it in shares) / max(1, len(shares)) for side in (0, 1))
    weight = CHRF.BETA**2
    return 100 * (1 + weight) * precision * recall / (weight * precision + recall or 1)
