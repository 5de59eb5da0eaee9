"""Texts that a relevance judge learns from: real ones restyled, garbled or echoed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

import regex

from stylejax.data.text.spacing import join, split

# Each of so many commonest words is respelt with this probability.
_COMMON_WORDS, _RESPELT = 150, 0.2
# A word marks the style if it is so many times as frequent there as in the dialogues.
_MARKED = 8
_ASIDE_WORDS = 4
_PAUSES = frozenset(",.?!")
# A shorter ramble is too often a good sentence.
_LEAST_RAMBLE = 7
_TRIES = 20


class Restyler:
    """Changes a text's voice and keeps what it says, by respelling small words and adding asides.

    Some changes are the style text's own ("prithee, ..."). The rest are arbitrary, and stand for
    the voices that no corpus shows.
    """

    def __init__(self, plain: Sequence[str], styled: Sequence[str]) -> None:
        usual = Counter(word for text in plain for word in split(text))
        own = Counter(word for text in styled for word in split(text))
        ratio = usual.total() / max(own.total(), 1)
        frequent = [word for word in own if own[word] >= 20]
        marks = {word for word in frequent if own[word] * ratio > _MARKED * (usual[word] + 1)}
        clauses = (part.strip() for text in styled for part in regex.split(r"[,;.!?]", text))
        self._vocabulary = list(usual)
        self._common = {word for word, _ in usual.most_common(_COMMON_WORDS) if word[0].isalpha()}
        self._marks = [word for word in own.elements() if word in marks] or self._vocabulary
        self._asides = [
            clause
            for clause in clauses
            if len(words := clause.split()) <= _ASIDE_WORDS and marks.intersection(words)
        ] or self._vocabulary

    def __call__(self, text: str, random: Random) -> str:
        words = [
            self._respell(word, random)
            if word in self._common and random.random() < _RESPELT
            else word
            for word in split(text)
        ]
        for _ in range(random.choice([0, 1, 1, 2])):
            aside = random.choice(self._asides if random.random() < 0.6 else self._vocabulary)
            at = random.choice([0, *(at for at, word in enumerate(words) if word in _PAUSES)])
            words[at:at] = [",", aside] if at else [aside, ","]
        return join(list(filter(None, words)))

    def _respell(self, word: str, random: Random) -> str:
        if random.random() < 0.25:
            return random.choice(self._marks)
        if "'" in word:
            return word.replace("'", "")
        at = random.randrange(len(word))
        letter = random.choice(["", "", "'", 2 * word[at], random.choice("aeiouy")])
        return word[:at] + letter + word[at + 1 :]


class Garbler:
    """Spoils a text as a weak model would: it rambles, loops, or misplaces words.

    A ramble is drawn from the corpus's own n-grams, so that no word gives it away.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._following: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for text in texts:
            words = ["", *split(text), ""]
            for first, second, third in zip(words, words[1:], words[2:], strict=False):
                self._following[first, second].append(third)
                self._following[second,].append(third)

    def __call__(self, text: str, random: Random) -> str:
        words, kind = split(text), random.random()
        if kind < 0.75 or len(words) < 5:
            for _ in range(_TRIES):
                rambled = self._ramble(words, random)
                if len(rambled) >= max(_LEAST_RAMBLE, len(words) - 6) and rambled != words:
                    return join(rambled)
            return join(3 * words)
        if kind < 0.875:
            start = random.randrange(len(words) - 2)
            end = random.randint(start + 2, min(len(words), start + 7))
            return join(words[:end] + words[start:end] * random.randint(1, 2) + words[end:])
        for _ in range(1 + len(words) // 6):
            old, new = random.sample(range(len(words) - 1), 2)
            words.insert(new, words.pop(old))
        return join(words)

    def _ramble(self, words: list[str], random: Random) -> list[str]:
        """Keeps the text's first words, and goes on by the corpus's bigrams and trigrams."""
        said = ["", *words[: random.randint(1, max(1, len(words) // 2))]]
        while said[-1] and len(said) < len(words) + 14:
            history = tuple(said[-random.randint(1, 2) :])
            said.append(random.choice(self._following.get(history, [""])))
        return list(filter(None, said))


def echo(turn: str, random: Random) -> str:
    """Returns the turn, or one of its sentences, with a few words missing or none."""
    sentences = [part for part in regex.split(r"(?<=[.?!]) ", turn) if len(part.split()) > 2]
    words = split(random.choice(sentences) if sentences and random.random() < 0.5 else turn)
    lost = random.choice([0, 0.15])
    return join([word for word in words if random.random() >= lost] or words)
