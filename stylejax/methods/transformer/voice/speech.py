"""What of a voice's text to learn from, or to show in a prompt."""

from collections.abc import Sequence

import numpy as np
import regex

from stylejax.data.text.names import Names
from stylejax.data.text.spacing import UNSPACED, words
from stylejax.models.ngram import NgramModel, balance

# This is a short phrase that a comma sets off, as an address is: `Come, my dear Watson, and look.`
_ASIDE = regex.compile(r", (?:[\w.']+ ){0,3}?[\w']+(?=[,;:!?]|\.$)")
_OPENING = regex.compile(r"^(?:[\w.']+ ){0,2}[\w']+, ")
# This is a sentence that ends, and that no dash interrupts.
_WHOLE = regex.compile(r"(?!.*(?:--|—)).*\p{Sentence_Terminal}")

_PLAIN_MOST = 20_000


def impersonal(sentences: Sequence[str], language: str = "en") -> list[str]:
    """Removes an English text's own names, or a model would call every stranger by them.

    Where a name is only an address, the sentence loses that. Otherwise it is left out.
    """
    if (names := Names.find(sentences, language)) is None:
        return list(sentences)

    def unless_named(aside: regex.Match) -> str:
        return "" if names.strays(f"So {aside[0]}", ()) else aside[0]

    kept = []
    for sentence in sentences:
        if names.strays(sentence, ()):
            rest = _OPENING.sub(unless_named, _ASIDE.sub(unless_named, sentence))
            sentence = rest[:1].upper() + rest[1:] if sentence[0].isupper() else rest
            if names.strays(sentence, ()) or " " not in sentence:
                continue
        kept.append(sentence)
    return kept or list(sentences)


def most_typical(
    sentences: Sequence[str],
    plain: Sequence[str],
    count: int,
    language: str = "en",
    lengths: tuple[int, int] = (6, 16),
) -> list[str]:
    """Returns whole sentences of so many words, whose words tell them best from plain replies."""
    from sklearn.linear_model import LogisticRegression

    distinct = list(dict.fromkeys(sentences))
    usual = [text for text in distinct if lengths[0] <= _length(text, language) <= lengths[1]]
    # People who write messages seldom end them with a mark.
    whole = list(filter(_WHOLE.fullmatch, usual))
    usual = whole if 2 * len(whole) > len(usual) else usual or distinct
    texts, styled = balance(plain, sentences, _PLAIN_MOST)
    model = NgramModel.fit(LogisticRegression(), [1], texts, styled, language)
    return [usual[index] for index in np.argsort(-model.scores(usual), kind="stable")[:count]]


def _length(text: str, language: str) -> int:
    """Counts words or, in a language without spaces, characters."""
    return len(words(text, language) if language in UNSPACED else text.split())
