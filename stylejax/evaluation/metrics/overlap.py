"""The ways of tokenising and of counting overlap that `--protocol` chooses between."""

import functools
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from tokenizers import Tokenizer

from stylejax.errors import UserError, suggest
from stylejax.evaluation.metrics.bootstrap import Tally
from stylejax.models.transformer.hub import Pretrained

# Each context's tokenised references.
References = list[list[str]]

# Tokenised replies -> their counts. Making one counts the references' n-grams, once.
Overlap = Callable[[list[str]], Tally]

_GPT2 = "openai-community/gpt2"
_CLITIC = re.compile(r"(?<=\w) ?(?:(n) ?' ?(t)|' ?(s|t|m|d|ll|ve|re))\b")
_TOKENISE = Tokenizer13a()


class Protocol(NamedTuple):
    """`tokenise` puts spaces between tokens. `bleu` is the key of the highest-order BLEU, which the
    first of `overlaps` gives. `columns` are its paper's, among them the judge's `style`.
    """

    tokeniser: str
    tokenise: Callable[[str], str]
    overlaps: tuple[Callable[[References], Overlap], ...]
    diversity: Callable[[list[str]], dict[str, float]]
    bleu: str
    style: str
    columns: tuple[str, ...]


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


def _corpus_bleu(references: References) -> Overlap:
    return _overlap(_bleu(references), lambda score: {"bleu": score.score})


def _chrf(references: References) -> Overlap:
    return _overlap(CHRF(references=_streams(references)), lambda score: {"chrf": score.score})


def _bleu_by_pairs(references: References) -> Overlap:
    """Each pair of reply and reference is a segment."""
    singles = [[reference] for some in references for reference in some]
    owners = np.repeat(np.arange(len(references)), list(map(len, references)))
    overlap = _overlap(_bleu(singles), functools.partial(_individual, orders=(3, 4)))

    def by_context(replies: list[str]) -> Tally:
        pairs = overlap([replies[owner] for owner in owners])
        counts = np.zeros((len(replies), pairs.counts.shape[1]))
        np.add.at(counts, owners, pairs.counts)
        return Tally(counts, pairs.score)

    return by_context


def _low_order_bleu(references: References) -> Overlap:
    return _overlap(_bleu(references), functools.partial(_individual, orders=(1, 2)))


def _overlap(metric: Any, read: Callable[[Any], dict[str, float]]) -> Overlap:
    """`corpus_score` in its two halves, as sacreBLEU's own significance tests call them."""
    return lambda replies: Tally(
        np.array(metric._extract_corpus_statistics(replies, None), float),
        lambda sums: read(metric._compute_score_from_stats(sums.astype(int).tolist())),
    )


def _bleu(references: References) -> BLEU:
    return BLEU(tokenize="none", force=True, references=_streams(references))


def _streams(references: References) -> Any:
    """sacreBLEU takes a list per reference, with None where a context has fewer."""
    return list(zip_longest(*references))


def _individual(score: Any, orders: Sequence[int]) -> dict[str, float]:
    """Each order's own clipped precision, unsmoothed, times the brevity penalty."""
    return {
        f"bleu_{n}": 100 * score.bp * score.counts[n - 1] / max(1, score.totals[n - 1])
        for n in orders
    }


def _distincts(replies: list[str]) -> dict[str, float]:
    return {"dist_1": distinct(replies, 1), "dist_2": distinct(replies, 2)}


@functools.cache
def _gpt2() -> Tokenizer:
    return Pretrained(_GPT2).tokeniser().backend_tokenizer


PROTOCOLS = {
    "sacrebleu": Protocol(
        tokeniser="plain-words+13a",
        tokenise=plain_words,
        overlaps=(_corpus_bleu, _chrf),
        diversity=_distincts,
        bleu="bleu",
        style="style_intensity",
        columns=("style_intensity", "bleu", "chrf", "dist_1", "dist_2"),
    ),
    "latent": Protocol(
        tokeniser="plain-words+13a",
        tokenise=plain_words,
        overlaps=(_bleu_by_pairs,),
        diversity=_distincts,
        bleu="bleu_4",
        style="style_intensity",
        columns=("style_intensity", "dist_1", "dist_2", "bleu_3", "bleu_4", "mean"),
    ),
    "mpdl": Protocol(
        tokeniser="gpt2",
        tokenise=gpt2_tokens,
        overlaps=(_low_order_bleu,),
        diversity=lambda replies: {"distinct": 100 * distinct(replies, 2)},
        bleu="bleu_2",
        style="style_accuracy",
        columns=("bleu_1", "bleu_2", "distinct", "style_accuracy"),
    ),
}
