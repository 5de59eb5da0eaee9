"""What of a voice's text to learn from, or to show in a prompt."""

from collections.abc import Sequence

import numpy as np
import regex

from stylejax.data.text.clauses import CountTokens
from stylejax.data.text.names import Names
from stylejax.models.ngram import NgramModel, balance

# A short phrase that a comma sets off, as an address is: `Come, my dear Watson, and look.`
_ASIDE = regex.compile(r", (?:[\w.']+ ){0,3}?[\w']+(?=[,;:!?]|\.$)")
_OPENING = regex.compile(r"^(?:[\w.']+ ){0,2}[\w']+, ")

# Of an example, in words.
_SHORTEST, _LONGEST = 6, 16
_PLAIN_MOST = 20_000


def impersonal(sentences: Sequence[str]) -> list[str]:
    """Without the text's own names, or a model would call every stranger by them.

    Where a name is only an address, the sentence loses that. Otherwise it is left out.
    """
    names = Names.find(sentences)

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


def joined(sentences: Sequence[str], shortest: int, count: CountTokens, limit: int) -> list[str]:
    """A sentence of under `shortest` words runs on into the next, if the two fit in `limit`.

    Or else the model would learn that `Yes, sir.` is a whole reply.
    """
    texts: list[str] = []
    for sentence in sentences:
        short = texts and len(texts[-1].split()) < shortest
        if short and count([both := f"{texts[-1]} {sentence}"])[0] <= limit:
            texts[-1] = both
        else:
            texts.append(sentence)
    return [text for text in texts if len(text.split()) >= shortest] or texts


def most_typical(sentences: Sequence[str], plain: Sequence[str], count: int) -> list[str]:
    """Whole ones of a usual length, whose words tell them best from plain replies."""
    from sklearn.linear_model import LogisticRegression

    distinct = list(dict.fromkeys(sentences))
    whole = [it for it in distinct if it[-1] in ".!?" and not regex.search("--|—", it)]
    usual = [it for it in whole if _SHORTEST <= len(it.split()) <= _LONGEST] or distinct
    model = NgramModel.fit(LogisticRegression(), [1], *balance(plain, sentences, _PLAIN_MOST))
    return [usual[at] for at in np.argsort(-model.scores(usual), kind="stable")[:count]]
