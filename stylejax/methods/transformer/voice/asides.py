"""An English style's own asides, such as `my dear fellow` or `by thunder`, and adding one.

They carry much of a voice and little meaning. A rewriter seldom adds one unprompted, since nothing
in a plain sentence calls for it. But it keeps one that it is given, and writes to match.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

import regex

from stylejax.data.text.names import Names

# An aside is a form of address, an oath or a comment, which commas or a sentence's ends set off.
_ASIDE = regex.compile(
    r"""(?:^|(?<=,\ ))(
      (?i:sir|mate|lad|friend|prithee|pray|faith|marry)
    | (?i:my|dear|old)\ (?:[a-z']+\ )?[a-z']+
    | (?i:by)\ (?:the\ )?[a-z]+ | (?i:\p{L}+)\ my\ [a-z]+
    | I\ (?!am|do\b|did|have|will|know|said|say)[a-z]+(?:\ you|\ thee)?
    | (?i:you)\ (?:see|know|may(?:\ [a-z]+){2,3}) | (?i:no)\ doubt
    )(?=,|(?<=,\ .*)[.?!]$)""",
    regex.VERBOSE,
)
# A comment suits only a statement, which these words are likely to begin.
_COMMENT = regex.compile(r"I |you |no ")
_STATEMENT = regex.compile(r"(?i)(?:an?|my|our|your|his|her|th\w+|it|s?he|we|you)\b[^?]*")
_RECURRING, _MOST = 3, 16

# These are each aside's uses. One that mostly opens its sentences ends in a comma.
Asides = Mapping[str, float]


def find_asides(sentences: Sequence[str], names: Names) -> dict[str, int]:
    """Returns the most frequent asides, but for any that has one of the text's names."""
    uses, opening = Counter[str](), Counter[str]()
    for sentence in dict.fromkeys(sentences):
        for found in _ASIDE.finditer(sentence):
            phrase = found[0] if found[0].startswith("I ") else found[0].lower()
            uses[phrase] += not names.strays(found[0], ())
            opening[phrase] += not found.start()
    frequent = [(phrase, n) for phrase, n in uses.most_common(_MOST) if n >= _RECURRING]
    return {phrase + "," * (2 * opening[phrase] > n): n for phrase, n in frequent}


def add_aside(sentence: str, asides: Asides, random: Random, opens_with_name: bool) -> str:
    """Returns the sentence with an aside that suits it, if it has none and there is one."""
    is_statement = _STATEMENT.fullmatch(sentence)
    suited = [aside for aside in asides if is_statement or not _COMMENT.match(aside)]
    if ": " in sentence:
        # It may begin with a label, as a list's item does.
        suited = [aside for aside in suited if not aside.endswith(",")]
    if not (suited and regex.fullmatch(r"\p{L}.*\w[.?!]", sentence)) or _ASIDE.search(sentence):
        return sentence
    # By their uses alone, a bare `sir` would crowd out the longer and more telling ones.
    (aside,) = random.choices(suited, [asides[each] ** 0.5 * len(each.split()) for each in suited])
    if not aside.endswith(","):
        return f"{sentence[:-1]}, {aside}{sentence[-1]}"
    keeps_capital = opens_with_name or regex.match(r"I\b", sentence)
    first = sentence[0] if keeps_capital else sentence[0].lower()
    return f"{aside[0].upper()}{aside[1:]} {first}{sentence[1:]}"
