"""Telling which language a text is in."""

import functools
from collections.abc import Iterable

from py3langid import langid  # type: ignore[import-untyped, unused-ignore]

# A few words of English chat, such as "ok lol", get up to about 0.3 for some other language.
_MIN_CONFIDENCE = 0.4
_SAMPLED_CHARACTERS, _SAMPLED_PASSAGES = 20_000, 200


def detect(texts: Iterable[str]) -> str:
    """Returns the ISO 639-1 code of the texts' language, or "en" if there is too little to tell."""
    text = "\n".join(texts)
    if len(text) > _SAMPLED_CHARACTERS:
        # Passages are taken from all over the text, since a German book may open with an
        # English licence.
        starts = range(0, len(text), len(text) // _SAMPLED_PASSAGES)
        width = _SAMPLED_CHARACTERS // _SAMPLED_PASSAGES
        text = "\n".join(text[start : start + width] for start in starts)
    language, confidence = _identifier().classify(text)
    return language if confidence >= _MIN_CONFIDENCE else "en"


@functools.cache
def _identifier() -> langid.LanguageIdentifier:
    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    # The other labels have no ISO 639-1 code. Most are close kin of a language that has one.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
