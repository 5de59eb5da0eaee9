"""The ways of tokenising and of counting overlap that `--protocol` chooses between."""

import functools
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from tokenizers import Tokenizer

from stylejax.errors import UserError, suggest
from stylejax.models.pretrained import load_tokeniser

# Tokenised replies -> their scores. Making one counts the references' n-grams, once.
Measure = Callable[[list[str]], dict[str, float]]

_GPT2 = "openai-community/gpt2"
_CLITIC = re.compile(r"(?<=\w) ?(?:(n) ?' ?(t)|' ?(s|t|m|d|ll|ve|re))\b")
_TOKENISE = Tokenizer13a()


class Protocol(NamedTuple):
    """`tokenise` puts spaces between tokens, and `bleu` is the key of the highest-order BLEU."""

    tokeniser: str
    tokenise: Callable[[str], str]
    measure: Callable[[list[list[str]]], Measure]
    bleu: str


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


def gpt2_tokens(text: str) -> str:
    return " ".join(map(str, _gpt2().encode(text, add_special_tokens=False).ids))


def distinct(replies: Sequence[str], order: int) -> float:
    """Different n-grams over tokens, across all the replies (Li et al. 2016)."""
    rows = [reply.split() for reply in replies]
    grams = {tuple(row[at : at + order]) for row in rows for at in range(len(row) - order + 1)}
    return len(grams) / max(1, sum(map(len, rows)))


def _sacrebleu(references: list[list[str]]) -> Measure:
    metrics = {"bleu": _bleu(references), "chrf": CHRF(references=_streams(references))}

    def measure(replies: list[str]) -> dict[str, float]:
        scores = {name: each.corpus_score(replies, None).score for name, each in metrics.items()}
        return scores | _distincts(replies)

    return measure


def _latent(references: list[list[str]]) -> Measure:
    """Each pair of reply and reference is a segment."""
    bleu = _bleu([[reference] for some in references for reference in some])

    def measure(replies: list[str]) -> dict[str, float]:
        paired = [reply for reply, some in zip(replies, references, strict=True) for _ in some]
        return _individual(bleu, paired, 3, 4) | _distincts(replies)

    return measure


def _mpdl(references: list[list[str]]) -> Measure:
    bleu = _bleu(references)
    return lambda texts: _individual(bleu, texts, 1, 2) | {"distinct": 100 * distinct(texts, 2)}


def _bleu(references: list[list[str]]) -> BLEU:
    return BLEU(tokenize="none", force=True, references=_streams(references))


def _streams(references: list[list[str]]) -> Any:
    """sacreBLEU takes a list per reference, with None where a context has fewer."""
    return list(zip_longest(*references))


def _individual(bleu: BLEU, replies: list[str], *orders: int) -> dict[str, float]:
    """Each order's own clipped precision, unsmoothed, times the brevity penalty."""
    score = bleu.corpus_score(replies, None)
    return {
        f"bleu_{n}": 100 * score.bp * score.counts[n - 1] / max(1, score.totals[n - 1])
        for n in orders
    }


def _distincts(replies: list[str]) -> dict[str, float]:
    return {"dist_1": distinct(replies, 1), "dist_2": distinct(replies, 2)}


@functools.cache
def _gpt2() -> Tokenizer:
    return load_tokeniser(_GPT2)[0]


PROTOCOLS = {
    "sacrebleu": Protocol("plain-words+13a", plain_words, _sacrebleu, "bleu"),
    "latent": Protocol("plain-words+13a", plain_words, _latent, "bleu_4"),
    "mpdl": Protocol("gpt2", gpt2_tokens, _mpdl, "bleu_2"),
}
