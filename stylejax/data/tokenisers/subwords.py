"""A transformer's tokeniser: a pretrained one, or a byte-level BPE fitted to the corpora."""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from stylejax import storage
from stylejax.data.cache import cached
from stylejax.data.text.casing import capitalise
from stylejax.data.text.normalise import normalise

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
        with storage.parsing(folder / _TOKENISER) as content:
            tokeniser = Tokenizer.from_buffer(content)
        with storage.parsing(folder / _EXTRAS) as content:
            return cls(tokeniser, **json.loads(content))

    def save(self, folder: Path) -> None:
        with storage.replacing(folder / _TOKENISER) as draft:
            draft.write_text(self.tokeniser.to_str(), encoding="utf-8")
        storage.write_json(folder / _EXTRAS, {"end": self.end, "capitals": self.capitals})

    def __len__(self) -> int:
        return self.tokeniser.get_vocab_size()

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        rows = self.tokeniser.encode_batch_fast(list(texts), add_special_tokens=False)
        return [row.ids for row in rows]

    def decode(self, ids: Sequence[int]) -> str:
        """Ordinary text on one line. Bytes that make no character are left out."""
        text = self.tokeniser.decode([token for token in ids if token != self.end])
        text = normalise(text.replace("\ufffd", ""))
        return text if self.capitals is None else capitalise(text, self.capitals)

    def unprintable(self, size: int) -> tuple[int, ...]:
        """Which of a model's `size` tokens are special, unused, or hold a control code."""
        texts = self.tokeniser.decode_batch([[token] for token in range(size)])
        return tuple(
            token
            for token, text in enumerate(texts)
            if token != self.end and not (text and text.isprintable())
        )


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
