"""The ways of tokenising and of counting overlap that `--protocol` chooses between."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from tokenizers import Tokenizer

from stylejax.data.text.controls import one_line
from stylejax.errors import UserError, suggest
from stylejax.evaluation.metrics import ngrams
from stylejax.evaluation.metrics.bootstrap import Tally
from stylejax.models.transformer.hub import Pretrained

_GPT2 = "openai-community/gpt2"
_CLITIC = re.compile(r"(?<=\w) ?(?:(n) ?' ?(t)|' ?(s|t|m|d|ll|ve|re))\b")
_TOKENISE = Tokenizer13a()
# What a word processor makes of typed marks.
_TYPED = str.maketrans("‘’‚ʼ′“”„‐‑–−", "'''''\"\"\"----") | {ord("—"): "--", ord("\xad"): None}


class Protocol(NamedTuple):
    """`tokenise` puts spaces between tokens. `bleu` is the key of the highest-order BLEU, which the
    first of `overlaps` gives. `columns` are its paper's, among them the judge's `style`.
    """

    tokeniser: str
    tokenise: Callable[[str], str]
    overlaps: tuple[Callable[[ngrams.References], ngrams.Overlap], ...]
    diversity: tuple[Callable[[Sequence[str]], Tally], ...]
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
    text = unicodedata.normalize("NFKC", one_line(text)).lower().translate(_TYPED)
    return _TOKENISE(_CLITIC.sub(r"\1'\2\3", text))


def gpt2_tokens(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
    return " ".join(map(str, _gpt2().encode(text, add_special_tokens=False).ids))


@functools.cache
def _gpt2() -> Tokenizer:
    return Pretrained(_GPT2).tokeniser().backend_tokenizer


_DISTINCTS = tuple(partial(ngrams.distinct, name=f"dist_{n}", order=n) for n in (1, 2))

PROTOCOLS = {
    "sacrebleu": Protocol(
        tokeniser="plain-words+13a",
        tokenise=plain_words,
        overlaps=(ngrams.corpus_bleu, ngrams.chrf),
        diversity=_DISTINCTS,
        bleu="bleu",
        style="style_intensity",
        columns=("style_intensity", "bleu", "chrf", "dist_1", "dist_2"),
    ),
    "latent": Protocol(
        tokeniser="plain-words+13a",
        tokenise=plain_words,
        overlaps=(partial(ngrams.individual_bleu, orders=(3, 4), by_pairs=True),),
        diversity=_DISTINCTS,
        bleu="bleu_4",
        style="style_intensity",
        columns=("style_intensity", "dist_1", "dist_2", "bleu_3", "bleu_4", "mean"),
    ),
    "mpdl": Protocol(
        tokeniser="gpt2",
        tokenise=gpt2_tokens,
        overlaps=(partial(ngrams.individual_bleu, orders=(1, 2), by_pairs=False),),
        diversity=(partial(ngrams.distinct, name="distinct", order=2, scale=100),),
        bleu="bleu_2",
        style="style_accuracy",
        columns=("bleu_1", "bleu_2", "distinct", "style_accuracy"),
    ),
}
