"""Scores of replies against references, by protocol. docs/evaluation.md defines each one."""

import statistics
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import sacrebleu

from stylejax.data.records import Case
from stylejax.evaluation.judge import Judge
from stylejax.evaluation.protocols import find_protocol, plain_words

Scores = dict[str, Any]


class Scorer:
    """Scores any system's replies to one test set. `style` is the voice that they aim for."""

    def __init__(
        self,
        cases: Sequence[Case],
        protocol: str,
        style: int,
        judge: Judge | None = None,
        style_corpus: Collection[str] | None = None,
    ) -> None:
        self.protocol, self.style, self.judge = protocol, style, judge
        self._rules = rules = find_protocol(protocol)
        references = [list(map(rules.tokenise, _references(case, style))) for case in cases]
        self._measure = rules.measure(references)
        self._contexts = [{pair for turn in c.context for pair in _bigrams(turn)} for c in cases]
        self._corpus = None if style_corpus is None else set(map(plain_words, style_corpus))

    @property
    def signature(self) -> str:
        judge = self.judge.signature if self.judge else "none"
        return (
            f"protocol:{self.protocol}|tok:{self._rules.tokeniser}|style:{self.style}"
            f"|judge:{judge}|sacrebleu:{sacrebleu.__version__}"
        )

    def __call__(self, replies: Sequence[str]) -> Scores:
        texts = [plain_words(reply) for reply in replies]
        words = [text.split() for text in texts]
        tokenised = [self._rules.tokenise(reply) for reply in replies]
        shuffled = [tokenised[at] for at in np.random.default_rng(0).permutation(len(texts))]
        echoes = [
            pair in context
            for some, context in zip(words, self._contexts, strict=True)
            for pair in pairwise(some)
        ]
        scores: Scores = {
            "n": len(texts),
            **self._measure(tokenised),
            "bleu_shuffled": self._measure(shuffled)[self._rules.bleu],
            "echo_rate": _mean(echoes),
            "empty_rate": _mean([not some for some in words]),
            "length": _mean([len(some) for some in words]),
        }
        if self._corpus is not None:
            scores["copy_rate"] = _mean([text in self._corpus for text in texts])
        if self.judge:
            styled = self.judge.probability(replies)
            scores["style_intensity"] = 100 * float(styled.mean())
            scores["style_accuracy"] = 100 * float(((styled > 0.5) == self.style).mean())
            if self.protocol == "latent":
                both = scores["style_intensity"] / 100, scores["bleu_4"]
                scores["mean"] = float(statistics.harmonic_mean(both))
        return scores | {"signature": self.signature}


def _references(case: Case, style: int) -> list[str]:
    chosen = (style and case.styled_references) or case.references
    return [reference for reference in chosen if reference.strip()]


def _bigrams(text: str) -> list[tuple[str, str]]:
    return list(pairwise(plain_words(text).split()))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(1, len(values))
