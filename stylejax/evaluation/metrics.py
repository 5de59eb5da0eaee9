"""Scores of replies against references, by protocol. docs/evaluation.md defines each one."""

import functools
import re
import statistics
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
import sacrebleu
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from stylejax.data.records import Case
from stylejax.errors import UserError, suggest
from stylejax.evaluation.judge import Judge

Scores = dict[str, Any]

# Replies -> their overlap with the references. Making one counts the references' n-grams, once.
Overlap = Callable[[list[str]], dict[str, float]]

_CLITIC = re.compile(r"(?<=\w) ?(?:(n) ?' ?(t)|' ?(s|t|m|d|ll|ve|re))\b")
_TOKENISE = Tokenizer13a()


class Protocol(NamedTuple):
    """`bleu` is the key of its highest-order BLEU."""

    overlap: Callable[[list[list[str]]], Overlap]
    bleu: str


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
        self._overlap = find_protocol(protocol).overlap([_references(c, style) for c in cases])
        self._contexts = [{pair for turn in c.context for pair in _bigrams(turn)} for c in cases]
        self._corpus = None if style_corpus is None else set(map(plain_words, style_corpus))

    @property
    def signature(self) -> str:
        judge = self.judge.signature if self.judge else "none"
        return (
            f"protocol:{self.protocol}|tok:plain-words+13a|style:{self.style}|judge:{judge}"
            f"|sacrebleu:{sacrebleu.__version__}"
        )

    def __call__(self, replies: Sequence[str]) -> Scores:
        texts = [plain_words(reply) for reply in replies]
        words = [text.split() for text in texts]
        shuffled = [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]
        echoes = [
            pair in context
            for some, context in zip(words, self._contexts, strict=True)
            for pair in pairwise(some)
        ]
        scores: Scores = {
            "n": len(texts),
            **self._overlap(texts),
            "bleu_shuffled": self._overlap(shuffled)[PROTOCOLS[self.protocol].bleu],
            "dist_1": distinct(words, 1),
            "dist_2": distinct(words, 2),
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


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise UserError(f"unknown protocol {name}. {suggest(name, PROTOCOLS)}")
    return PROTOCOLS[name]


@functools.lru_cache(maxsize=2**17)
def plain_words(text: str) -> str:
    """Tokens between spaces, such that a system gains nothing by imitating a corpus's spacing.

    This is apart from the trainer's normaliser, so that improving that one moves no score.
    """
    text = " ".join(text.lower().replace("’", "'").replace("‘", "'").split())
    return _TOKENISE(_CLITIC.sub(r"\1'\2\3", text))


def distinct(replies: Sequence[Sequence[str]], order: int) -> float:
    """Different n-grams over tokens, across all the replies (Li et al. 2016)."""
    grams = {tuple(r[at : at + order]) for r in replies for at in range(len(r) - order + 1)}
    return len(grams) / max(1, sum(map(len, replies)))


def _all_at_once(references: list[list[str]]) -> Overlap:
    # sacreBLEU takes a list per reference, with None where a context has fewer.
    streams: Any = list(zip_longest(*references))
    metrics = {
        "bleu": BLEU(tokenize="none", force=True, references=streams),
        "chrf": CHRF(references=streams),
    }
    return lambda replies: {n: m.corpus_score(replies, None).score for n, m in metrics.items()}


def _pair_by_pair(references: list[list[str]]) -> Overlap:
    stream = [reference for some in references for reference in some]
    metric = BLEU(tokenize="none", force=True, smooth_method="none", references=[stream])

    def overlap(replies: list[str]) -> dict[str, float]:
        paired = [reply for reply, some in zip(replies, references, strict=True) for _ in some]
        bleu = metric.corpus_score(paired, None)
        return {f"bleu_{order}": bleu.precisions[order - 1] * bleu.bp for order in (3, 4)}

    return overlap


def _references(case: Case, style: int) -> list[str]:
    chosen = (style and case.styled_references) or case.references
    return [plain_words(reference) for reference in chosen if reference.strip()]


def _bigrams(text: str) -> list[tuple[str, str]]:
    return list(pairwise(plain_words(text).split()))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(1, len(values))


PROTOCOLS = {
    "sacrebleu": Protocol(_all_at_once, "bleu"),
    "latent": Protocol(_pair_by_pair, "bleu_4"),
}
