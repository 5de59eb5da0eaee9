"""A byte-level BPE tokeniser, for GPT-2."""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from stylejax.data.batching.batches import Sentences
from stylejax.data.cache import cached
from stylejax.data.records import Context
from stylejax.data.text.casing import restore_case
from stylejax.data.text.normalise import join, normalise, split
from stylejax.data.tokenisers.arrays import encode_contexts, encode_sentences

_END = "<|endoftext|>"
_TOKENISER, _EXTRAS = "tokenizer.json", "subwords.json"


class Subwords:
    """`capitals` is None where the text keeps its own case."""

    def __init__(self, tokeniser: Tokenizer, end: int, capitals: Mapping[str, str] | None) -> None:
        self.tokeniser, self.end, self.capitals = tokeniser, end, capitals
        # Text that spells the end token stays text.
        tokeniser.encode_special_tokens = True
        tokeniser.no_padding()
        tokeniser.no_truncation()

    @classmethod
    def fit(cls, texts: Sequence[str], size: int, capitals: Mapping[str, str] | None) -> Self:
        saved = cached("subwords", itertools.chain([size], texts), lambda: _train(texts, size))
        tokeniser = Tokenizer.from_buffer(saved)
        return cls(tokeniser, tokeniser.get_vocab()[_END], capitals)

    @classmethod
    def load(cls, folder: Path) -> Self:
        extras = json.loads((folder / _EXTRAS).read_bytes())
        return cls(Tokenizer.from_buffer((folder / _TOKENISER).read_bytes()), **extras)

    def save(self, folder: Path) -> None:
        (folder / _TOKENISER).write_text(self.tokeniser.to_str(), encoding="utf-8")
        (folder / _EXTRAS).write_text(json.dumps({"end": self.end, "capitals": self.capitals}))

    def __len__(self) -> int:
        return self.tokeniser.get_vocab_size()

    def encode_sentences(self, texts: Iterable[str], length: int) -> Sentences:
        """Each text's first `length` tokens. One that was cut has no end token: it did not end."""
        return encode_sentences(self, texts, length)

    def encode_contexts(self, contexts: Iterable[Context], turns: int, length: int) -> Sentences:
        """The last `length` tokens of each context's last `turns` turns, and an end token."""
        return encode_contexts(self, contexts, turns, length)

    def decode(self, ids: Sequence[int]) -> str:
        """Ordinary text on one line. Bytes that make no character are left out."""
        text = self.tokeniser.decode([token for token in ids if token != self.end])
        text = normalise(text.replace("\ufffd", ""))
        return text if self.capitals is None else join(restore_case(split(text), self.capitals))

    def unprintable(self, size: int) -> tuple[int, ...]:
        """Which of a model's `size` tokens are special, unused, or hold a control code."""
        texts = self.tokeniser.decode_batch([[token] for token in range(size)])
        return tuple(
            token
            for token, text in enumerate(texts)
            if token != self.end and not (text and text.isprintable())
        )

    def sentence_ids(self, texts: Iterable[str]) -> list[list[int]]:
        # With a space in front, a word has the same tokens at the start as anywhere else.
        spaced = [f" {text}" if text else "" for text in texts]
        rows = self.tokeniser.encode_batch_fast(spaced, add_special_tokens=False)
        return [row.ids for row in rows]

    def context_ids(self, contexts: Iterable[Context]) -> list[list[int]]:
        return self.sentence_ids(map("\n ".join, contexts))

    def identity(self) -> str:
        return self.tokeniser.to_str()


def _train(texts: Iterable[str], size: int) -> bytes:
    tokeniser = Tokenizer(models.BPE())
    tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokeniser.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[_END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokeniser.train_from_iterator((f" {text}" for text in texts), trainer)
    return tokeniser.to_str().encode()
