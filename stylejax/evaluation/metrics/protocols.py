"""The ways of tokenising and of counting overlap that `--protocol` chooses between."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sacrebleu.metrics import BLEU
from tokenizers import Tokenizer

from stylejax.data.text.controls import one_line
from stylejax.data.text.spacing import UNSPACED
from stylejax.errors import UserError, suggest
from stylejax.evaluation.metrics import ngrams
from stylejax.evaluation.metrics.bootstrap import Tally
from stylejax.models.transformer.hub import Pretrained

_GPT2 = "openai-community/gpt2"
_CLITIC = re.compile(r"(?<=\w) ?(?:(n) ?' ?(t)|' ?(s|t|m|d|ll|ve|re))\b")
# sacreBLEU's tokeniser by language, where it is not 13a. That one splits off only ASCII marks, and
# `intl` serves the scripts that have marks of their own. Japanese gets `char`, to need no MeCab.
_TOKENISERS = (
    dict.fromkeys(["am", "ar", "as", "bn", "fa", "hi", "hy", "mr", "ne", "or", "pa", "ur"], "intl")
    | dict.fromkeys(UNSPACED, "char")
    | {"zh": "zh"}
)
# What a word processor makes of typed marks.
_MARKS = str.maketrans("‘’‚ʼ′‹›“”„«»‐‑–−", "'''''''\"\"\"\"\"----")
_TYPED = _MARKS | {ord("—"): "--", ord("\xad"): None}

_bleu = functools.cache(BLEU)


class Protocol(NamedTuple):
    """A set of metrics.

    `bleu` is the key of the highest-order BLEU, which the first of `overlaps` gives. `columns` are
    those of the protocol's paper, and `style` is the one among them that a style judge gives.
    """

    overlaps: tuple[Callable[[ngrams.References], ngrams.Overlap], ...]
    diversity: tuple[Callable[[Sequence[str]], Tally], ...]
    bleu: str
    style: str
    columns: tuple[str, ...]


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise UserError(f"unknown protocol {name}. {suggest(name, PROTOCOLS)}")
    return PROTOCOLS[name]


def find_tokeniser(protocol: str, language: str) -> tuple[str, Callable[[str], str]]:
    """Returns its name in a signature, and a function that puts spaces between tokens."""
    if protocol == "mpdl":
        return "gpt2", gpt2_tokens
    name = _TOKENISERS.get(language, "13a")
    return f"plain-words+{name}", partial(plain_words, language=language)


@functools.lru_cache(maxsize=2**17)
def plain_words(text: str, language: str = "en") -> str:
    """Puts spaces between tokens, such that a system gains nothing by a corpus's odd spacing.

    This is apart from the trainer's normaliser, so that improving that one moves no score.
    """
    text = unicodedata.normalize("NFKC", one_line(text)).lower().translate(_TYPED)
    if language == "en":
        text = _CLITIC.sub(r"\1'\2\3", text)
    return " ".join(_bleu(tokenize=_TOKENISERS.get(language, "13a")).tokenizer(text).split())


def gpt2_tokens(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
    return " ".join(map(str, _gpt2().encode(text, add_special_tokens=False).ids))


@functools.cache
def _gpt2() -> Tokenizer:
    return Pretrained(_GPT2).tokeniser().backend_tokenizer


_DISTINCTS = tuple(partial(ngrams.distinct, name=f"dist_{n}", order=n) for n in (1, 2))

PROTOCOLS = {
    "sacrebleu": Protocol(
        overlaps=(ngrams.corpus_bleu, ngrams.chrf),
        diversity=_DISTINCTS,
        bleu="bleu",
        style="style_intensity",
        columns=("style_intensity", "bleu", "chrf", "dist_1", "dist_2"),
    ),
    "latent": Protocol(
        overlaps=(partial(ngrams.individual_bleu, orders=(3, 4), by_pairs=True),),
        diversity=_DISTINCTS,
        bleu="bleu_4",
        style="style_intensity",
        columns=("style_intensity", "dist_1", "dist_2", "bleu_3", "bleu_4", "mean"),
    ),
    "mpdl": Protocol(
        overlaps=(partial(ngrams.individual_bleu, orders=(1, 2), by_pairs=False),),
        diversity=(partial(ngrams.distinct, name="distinct", order=2, scale=100),),
        bleu="bleu_2",
        style="style_accuracy",
        columns=("bleu_1", "bleu_2", "distinct", "style_accuracy"),
    ),
}
