"""A word-level tokeniser, for the recurrent models."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from stylejax.data.batches import Sentences, pad
from stylejax.data.casing import restore_case
from stylejax.data.records import Context
from stylejax.data.text import join, split

# `split` never yields these, so no text can pass for one.
SPECIALS = ("<start>", "<end>", "<unknown>", "<turn>")
START, END, UNKNOWN, TURN = range(len(SPECIALS))


class Vocabulary:
    """Words by falling frequency. `capitals` is None where the words keep their own case."""

    def __init__(self, words: Sequence[str], capitals: Mapping[str, str] | None) -> None:
        self.words = list(words)
        self.capitals = capitals
        self._ids = {word: at for at, word in enumerate(words)}

    @classmethod
    def fit(cls, texts: Iterable[str], size: int, capitals: Mapping[str, str] | None) -> Self:
        counts = Counter(word for text in texts for word in split(text))
        words = sorted(counts, key=lambda word: (-counts[word], word))[: size - len(SPECIALS)]
        if capitals is not None:
            capitals = {word: capitals[word] for word in words if word in capitals}
        return cls([*SPECIALS, *words], capitals)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"words": self.words, "capitals": self.capitals}))

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in split(text)]

    def encode_sentences(self, texts: Iterable[str], length: int) -> Sentences:
        """Each text's first `length` words. One that was cut has no end token: it did not end."""
        rows = [
            ids[:length] if len(ids) > length else [*ids, END] for ids in map(self.encode, texts)
        ]
        return pad(rows, length + 1)

    def encode_contexts(self, contexts: Iterable[Context], turns: int, length: int) -> Sentences:
        """The last `length` tokens of each context's last `turns` turns, and an end token."""
        rows = []
        for context in contexts:
            ids = [token for turn in context[-turns:] for token in (TURN, *self.encode(turn))]
            rows.append([*ids[1:][-length:], END])
        return pad(rows, length + 1)

    def look_up(self, ids: Iterable[int]) -> list[str]:
        return [self.words[token] for token in ids if token != END]

    def decode(self, ids: Iterable[int]) -> str:
        """Ordinary text, with its capitals."""
        words = self.look_up(ids)
        return join(words if self.capitals is None else restore_case(words, self.capitals))
