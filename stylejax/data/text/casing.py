"""Putting capitals back into the replies of a model that was trained in lower case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from stylejax.data.text.normalise import TITLES, split

_SENTENCE_ENDS = (".", "!", "?")


def learn_capitals(texts: Iterable[str]) -> dict[str, str]:
    """Each word that is usually not in lower case, with its usual form.

    Only the middle of a sentence shows a word's own case. Text that has lost its case shows none,
    except that what follows a title is a name.
    """
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        cased = not text.islower()
        for before, word in pairwise(split(text)):
            if before.lower() in TITLES:
                forms[word.lower()][word.capitalize() if word.islower() else word] += 1
            elif cased and (before[-1].isalnum() or before == ","):
                forms[word.lower()][word] += 1
    usual = {word: counts.most_common(1)[0][0] for word, counts in forms.items()}
    return {word: form for word, form in usual.items() if form != word}


def restore_case(words: Sequence[str], capitals: Mapping[str, str]) -> list[str]:
    """Capitalise sentence openings, `I`, titles, the names after them, and `capitals`."""
    restored, opening = [], True
    for word in words:
        form = capitals.get(word, word)
        if opening or word in TITLES or word.partition("'")[0] == "i":
            first = int(form.startswith("'"))
            form = form[: first + 1].upper() + form[first + 1 :]
        restored.append(form)
        opening = word in _SENTENCE_ENDS or word in TITLES or (opening and word in ("'", '"', "("))
    return restored
