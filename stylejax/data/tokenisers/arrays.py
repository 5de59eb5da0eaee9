"""Token arrays for whole corpora, made a block at a time and cached."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import safetensors.numpy

from stylejax.data.batching.batches import Sentences, pad
from stylejax.data.cache import cached
from stylejax.data.records import Context
from stylejax.data.text.clauses import CountTokens

# Fewer texts than this, as when generating, are encoded in one go and are not cached.
BLOCK = 5000


class Tokeniser(Protocol):
    @property
    def end(self) -> int: ...

    def sentence_ids(self, texts: Iterable[str]) -> list[list[int]]:
        """Returns the ids uncut, and without an end token."""

    def context_ids(self, contexts: Iterable[Context]) -> list[list[int]]:
        """Returns the ids uncut, and without an end token."""

    def identity(self) -> str:
        """Returns all that the ids depend on."""


def token_counter(words: Tokeniser) -> CountTokens:
    def count(texts: Sequence[str]) -> list[int]:
        blocks = (texts[start : start + BLOCK] for start in range(0, len(texts), BLOCK))
        return [len(ids) for block in blocks for ids in words.sentence_ids(block)]

    return count


def encode_sentences(words: Tokeniser, texts: Iterable[str], length: int) -> Sentences:
    """Encodes each text's first `length` tokens. One that was cut has no end token."""

    def rows(some: Sequence[str]) -> list[list[int]]:
        whole = words.sentence_ids(some)
        return [ids[:length] if len(ids) > length else [*ids, words.end] for ids in whole]

    return _encode(words, list(texts), rows, length + 1)


def encode_contexts(
    words: Tokeniser, contexts: Iterable[Context], turns: int, length: int
) -> Sentences:
    """Encodes the last `length` tokens of each context's last `turns` turns, and an end token."""

    def rows(some: Sequence[Context]) -> list[list[int]]:
        return [[*ids[-length:], words.end] for ids in words.context_ids(some)]

    return _encode(words, [context[-turns:] for context in contexts], rows, length + 1)


def _encode(
    words: Tokeniser, texts: list[Any], rows: Callable[[list[Any]], list[list[int]]], width: int
) -> Sentences:
    if len(texts) < BLOCK:
        return pad(rows(texts), width)

    def make() -> bytes:
        tokens, lengths = np.empty((len(texts), width), np.int32), np.empty(len(texts), np.int32)
        for start in range(0, len(texts), BLOCK):
            block = slice(start, start + BLOCK)
            tokens[block], lengths[block] = pad(rows(texts[block]), width)
        real = tokens[np.arange(width) < lengths[:, None]]
        return safetensors.numpy.save({"tokens": real, "lengths": lengths})

    inputs = itertools.chain([words.identity(), words.end, width], texts)
    saved = safetensors.numpy.load(cached("tokens", inputs, make))
    tokens, lengths = np.zeros((len(texts), width), np.int32), saved["lengths"]
    tokens[np.arange(width) < lengths[:, None]] = saved["tokens"]
    return Sentences(tokens, lengths)
