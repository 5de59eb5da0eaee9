"""Keeps a voice from repeating its asides in a conversation.

A model copies the wording of its earlier replies, and each copy makes the next one likelier. So an
aside that it has just used is swapped for another of the style's before it enters the history.
"""

import dataclasses
from random import Random

import regex

from stylejax.data.records import Context
from stylejax.methods.transformer.voice.asides import (
    ASIDE,
    Asides,
    key_word,
    key_words,
    replace_aside,
    stand_ins,
)

# An aside is not said again until this many other replies have passed.
_RECENT = 5
# Quotations and code are passed over. Where a sentence ends does not depend on any later text, so a
# reply that is still being written is read as it will be when it is whole.
_PART = regex.compile(
    r'"[^"]*"?|```.*?(?:```|\Z)|`[^`]*`?|(?P<prose>[^"`\s][^"`.?!\n]*[.?!]?)', regex.S
)
_ASIDE_AND_COMMA = regex.compile(ASIDE.pattern + ",?", ASIDE.flags)


@dataclasses.dataclass(frozen=True)
class Variation:
    """Varies the asides of a reply to the `context`. The `asides` have their weights."""

    asides: Asides
    context: Context
    seed: int

    def __call__(self, reply: str) -> str:
        """Returns the reply, with each aside that was said lately replaced, or else taken out."""
        earlier = self.context[-2::-2][:_RECENT]
        said = {word for part in _PART.findall("\n".join(earlier)) for word in key_words(part)}
        own, random = set(map(key_word, self.asides)), Random(f"{self.seed} {self.context}")

        def vary(part: regex.Match[str]) -> str:
            sentence, changes = part[0], []
            for found in _ASIDE_AND_COMMA.finditer(part["prose"] or ""):
                if (word := key_word(found[0])) in said & own:
                    fresh = stand_ins(found, (it for it in self.asides if key_word(it) not in said))
                    weights = [self.asides[aside] for aside in fresh]
                    aside = random.choices(fresh, weights)[0] if fresh else None
                    changes.append((found, aside))
                    word = key_word(aside or word)
                said.add(word)
            # The last is made first, so that the others' places still hold.
            for found, aside in reversed(changes):
                sentence = replace_aside(sentence, found, aside)
            return sentence

        return _PART.sub(vary, reply)

    def so_far(self, text: str) -> str:
        """Varies a reply that is not yet whole, without any last words that may become an aside."""
        if not self.asides:
            return text
        # The last word may yet grow, as `I` does into `Italy`, so the text is also read without it.
        begun = [*_unfinished_asides(text), *_unfinished_asides(regex.sub(r"\S+\Z", "", text))]
        # A comma goes too, if the aside after it is taken out.
        return self(text[: min(begun, default=None)]).rstrip(", ")


def _unfinished_asides(text: str) -> list[int]:
    """Returns each place from which the rest of the text could be the beginning of an aside."""
    return [
        part.start() + found.start()
        for part in _PART.finditer(text)
        if part.end("prose") == len(text)
        for found in ASIDE.finditer(part[0], partial=True)
        if found.partial and found[0]
    ]
