"""Scores of replies against references, by protocol. docs/evaluation.md defines each one."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sacrebleu

from stylejax.data.records import Case
from stylejax.evaluation.judges.base import Judge
from stylejax.evaluation.metrics.bootstrap import Resampled, Tally, interval, ratio, resample
from stylejax.evaluation.metrics.overlap import find_protocol, plain_words

Scores = dict[str, Any]

STYLE_METRICS = ("style_intensity", "style_accuracy")


class Scored(NamedTuple):
    scores: Scores
    resampled: dict[str, Resampled]


class Scorer:
    """Scores any system's replies to one test set. `style` is the voice that they aim for."""

    def __init__(
        self,
        cases: Sequence[Case],
        protocol: str,
        style: int,
        judges: Sequence[Judge] = (),
        style_corpus: Collection[str] | None = None,
    ) -> None:
        self.protocol, self.style, self.judges = protocol, style, name_judges(judges)
        self._rules = rules = find_protocol(protocol)
        tokenised = [list(map(rules.tokenise, references(case, style))) for case in cases]
        self._overlaps = [overlap(tokenised) for overlap in rules.overlaps]
        self._contexts = [{pair for turn in c.context for pair in _bigrams(turn)} for c in cases]
        self._corpus = None if style_corpus is None else set(map(plain_words, style_corpus))

    @property
    def signature(self) -> str:
        judges = "+".join(judge.signature for judge in self.judges.values()) or "none"
        return (
            f"protocol:{self.protocol}|tok:{self._rules.tokeniser}|style:{self.style}"
            f"|judge:{judges}|sacrebleu:{sacrebleu.__version__}"
        )

    def __call__(self, replies: Sequence[str]) -> Scored:
        tokenised = [self._rules.tokenise(reply) for reply in replies]
        shuffled = [tokenised[at] for at in np.random.default_rng(0).permutation(len(replies))]
        chance = self._overlaps[0](shuffled)
        tallies = [
            *(overlap(tokenised) for overlap in self._overlaps),
            Tally(chance.counts, lambda s: {"bleu_shuffled": chance.score(s)[self._rules.bleu]}),
            *self._rates([plain_words(reply) for reply in replies]),
            *self._verdicts(replies),
        ]
        whole = self._derive({key: it for tally in tallies for key, it in tally.whole().items()})
        resampled = self._derive(resample(tallies))
        scores = {
            "n": len(replies),
            **{key: float(value) for key, value in whole.items()},
            **self._rules.diversity(tokenised),
            "intervals": {key: list(interval(values)) for key, values in resampled.items()},
            "signature": self.signature,
        }
        return Scored(scores, resampled)

    def _rates(self, texts: list[str]) -> list[Tally]:
        words = [text.split() for text in texts]
        echoes = [
            [pair in context for pair in pairwise(some)]
            for some, context in zip(words, self._contexts, strict=True)
        ]
        rates = [
            ratio("echo_rate", list(map(sum, echoes)), list(map(len, echoes))),
            ratio("empty_rate", [not some for some in words]),
            ratio("length", list(map(len, words))),
        ]
        if self._corpus is not None:
            rates.append(ratio("copy_rate", [text in self._corpus for text in texts]))
        return rates

    def _verdicts(self, replies: Sequence[str]) -> list[Tally]:
        verdicts = []
        for name, judge in self.judges.items():
            styled = judge.probability(replies)
            verdicts.append(ratio(f"style_intensity/{name}", 100 * styled))
            verdicts.append(ratio(f"style_accuracy/{name}", 100 * ((styled > 0.5) == self.style)))
        return verdicts

    def _derive(self, scores: Scores) -> Scores:
        """Add the first judge's scores under the plain names. Values may be arrays."""
        if not self.judges:
            return scores
        first = next(iter(self.judges))
        scores = scores | {metric: scores[f"{metric}/{first}"] for metric in STYLE_METRICS}
        if self.protocol == "latent":
            style, bleu = scores["style_intensity"] / 100, scores["bleu_4"]
            scores["mean"] = 2 * style * bleu / np.maximum(style + bleu, np.finfo(float).tiny)
        return scores


def name_judges(judges: Sequence[Judge]) -> dict[str, Judge]:
    """By kind, or by signature where two are of one kind."""
    kinds = [judge.kind for judge in judges]
    return {each.kind if kinds.count(each.kind) == 1 else each.signature: each for each in judges}


def references(case: Case, style: int) -> list[str]:
    chosen = (style and case.styled_references) or case.references
    return [reference for reference in chosen if reference.strip()]


def _bigrams(text: str) -> list[tuple[str, str]]:
    return list(pairwise(plain_words(text).split()))
