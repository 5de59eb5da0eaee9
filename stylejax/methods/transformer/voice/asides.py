"""An English style's own asides, such as `my dear fellow` or `I dare say that`, and adding one.

They carry much of a voice and little meaning. A rewriter seldom adds one itself, since nothing in
a plain sentence calls for it.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import regex

from stylejax.data.text.names import Names

# A comment says only how sure the speaker is. It is made of these words alone, so one use in the
# text is enough.
_COMMENT = r"""(?:
      I(?:'ve|'m|'ll)?(?:\ (?:am|have|may|must|should|can|do|dare|need\ not|venture|bound|to|be
        |quite|almost|really))*
      \ (?:assure|tell|promise|warrant|give)\ (?:you|thee)(?:\ my\ word)?
    | I(?:'ve|'m)?(?:\ (?:am|have|may|must|should|can|do|dare|venture|bound|to|quite|almost
        |really))*
      \ (?:confess|fancy|perceive|presume|believe|think|reckon|warrant|suppose|guess|trow|swear
        |declare|take\ it|sure|certain|answer\ for\ it|(?<!I\ )say|no\ (?:manner\ of\ )?doubt)
    | (?:and\ )?you\ (?:will|may|must)
      \ (?:observe|allow|admit|(?:lay\ to|depend\ upon)\ (?:it|that))
    | (?:it\ is|'tis)\ (?:true|certain|plain|clear|evident|obvious|my\ experience)(?:\ enough)?
    | it\ seems\ to\ me | if\ I\ remember\ right(?:ly)? | in\ a\ manner\ of\ speaking
    | you\ (?:see|know) | (?:mind|mark|look)\ you | (?:look|see)\ here | no\ doubt
    | and\ no\ mistake | to\ be\ sure | sure\ enough
    | (?:in|i')\ (?:truth|faith|sooth) | truly | verily | indeed
    )"""
# A form of address or an oath may have any words, so it must recur.
_ADDRESS = r"""(?:
      sir|sirrah|mate|matey|lad|sonny|friend|faith|marry|well\ now
    | (?:I\ )?(?:prithee|pray(?:\ you|\ thee)?)
    | (?:my|dear|old|good\ my)\ (?!god|heaven|word|me\b)(?:[a-z']+\ )?[a-z']+
    )"""
_OATH = r"(?:by\ (?:the\ (?!way))?|(?!(?:in|of|to|for|with|except|and|but|is)\b)[a-z]+\ my\ )[a-z]+"
# Commas or a sentence's ends set an aside off. A comment may also open a clause, with `that`.
ASIDE = regex.compile(
    rf"""(?:^|(?<=[,;]\ |\b(?:but|and)\ ))(?:
      (?P<comment>{_COMMENT})\ that(?=\ (?:I|you|s?he|it|we|th\w+|an?|my|your)\b)
    | (?:(?P<comment>{_COMMENT})|(?<!(?:but|and)\ )(?:{_ADDRESS}|{_OATH}))(?=,|(?<=,\ .*)[.?!]$)
    )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_IS_COMMENT = regex.compile(_COMMENT, regex.VERBOSE | regex.IGNORECASE)
_IS_ADDRESS = regex.compile(rf"{_ADDRESS},?", regex.VERBOSE | regex.IGNORECASE)
# A comment with one of these words guesses or observes, which nobody does about their own doings.
_GUESS = regex.compile(
    r"(?i)\b(?:fancy|perceive|presume|believe|think|reckon|suppose|guess|trow|take it|doubt|observe"
    r"|allow|admit|remember|it is|it seems|(?:am|'m)(?: \w+)? (?:sure|certain)|(?:dare|should) say)"
)
# These words are likely to begin a statement, and not a command or an exclamation.
_STATEMENT = regex.compile(
    r"(?i)(?!thank|sure|yes|no\b|oh\b|hi\b|hello|sorry|(?:do|let)\b)"
    r"(?:(?:an?|my|our|your|his|her|th\w+|it?|s?he|we|you)\b|(?:[\w'.-]+ ){1,4}(?:is|are|was|were"
    r"|ha[sd]|can)\b)[^?:]*"
)
# An aside may go before one of these words. Any other could be a name, and would lose its capital.
_FUNCTION_WORD = regex.compile(
    r"(?i)(?:an?|th(?:e[my]?|is|at|[eo]se|ere|eir|ou|y)|my|y?our|his|her|its|it?|s?he|we|you|if|in"
    r"|wh(?:at|en|ere|y|o|ich)|how|please|let|all|no(?:body|thing)?|(?:some|every)(?:one|body|thing)?"
    r"|(?:is|are|was|were|do(?:es)?|did|ha(?:ve|s|d)|(?:c|w|sh)ould|shall|can)(?:n?'t)?"
    r"|(?:will|may)(?= (?:I|you|we)\b))\b"
)
# These follow an aside's key word.
_TRAILING = regex.compile(r"(?: (?:you|thee|it|that|to|for|upon|here|enough))*,?$")
# No aside is likelier than this, however few others suit a sentence, or it would be a tic.
_LIKELIEST = 0.3
_RECURRING, _MOST = 3, 40

# These are each aside's uses. One that opens its sentence ends in a comma or in `that`.
Asides = Mapping[str, float]


def find_asides(sentences: Sequence[str], names: Names) -> dict[str, int]:
    """Returns the most telling asides, but for any that has one of the text's names."""
    uses, opening = Counter[str](), Counter[str]()
    for sentence in dict.fromkeys(sentences):
        for found in ASIDE.finditer(sentence):
            phrase = _in_mid_sentence(found[0])
            uses[phrase] += not names.strays(found[0], ())
            # `Look here` calls for attention, so it comes first wherever the text has it.
            first = not found.start() or phrase.endswith(" here")
            opening[phrase] += first and not phrase.endswith(" that")
    kept = {
        phrase + "," * (2 * opening[phrase] > count): count
        for phrase, count in uses.items()
        if count >= (1 if _IS_COMMENT.match(phrase) else _RECURRING)
    }
    return dict(sorted(kept.items(), key=lambda pair: -_weight(*pair))[:_MOST])


def blend_asides(voices: Mapping[str, Asides], shares: Mapping[str, float]) -> Asides:
    """Returns how often each aside should be drawn, for the voices in those shares."""
    blended = Counter[str]()
    for name, asides in voices.items():
        weights = {aside: _weight(aside, uses) for aside, uses in asides.items()}
        total = sum(weights.values())
        blended.update({aside: shares[name] * own / total for aside, own in weights.items() if own})
    return +blended


def main_asides(asides: Asides) -> list[str]:
    """Returns one aside for each key word. Those that make up most of the text come first."""
    variants: dict[str, list[str]] = {}
    for aside in sorted(filter(asides.get, asides), key=lambda it: -_weight(it, asides[it])):
        variants.setdefault(key_word(aside), []).append(aside)
    words = {own[0]: _length(own[0]) * sum(asides[it] for it in own) for own in variants.values()}
    return sorted(words, key=lambda aside: -words[aside])


def key_word(aside: str) -> str:
    """Returns the word that an aside shares with its variants, such as `pray` for `I pray you`."""
    return _TRAILING.sub("", aside.lower()).split()[-1]


def key_words(sentence: str) -> list[str]:
    """Returns the key word of each aside in the sentence."""
    return [key_word(found[0]) for found in ASIDE.finditer(sentence)]


def suited_asides(sentence: str, asides: Iterable[str]) -> list[str]:
    """Returns the asides that the sentence could take. One that has its own takes none."""
    if ASIDE.search(sentence) or not regex.fullmatch(r"\p{L}.*\w[.?!]", sentence):
        return []
    if not _STATEMENT.fullmatch(sentence):
        asides = filter(_IS_ADDRESS.fullmatch, asides)
    if regex.search(r"(?i)\b(?:I|me|my|we|us|our)\b", sentence):
        asides = itertools.filterfalse(_GUESS.search, asides)
    if regex.search(r"^\w+,|, \p{Lu}\w+[.?!]$", sentence):
        # It may already address someone by name.
        asides = itertools.filterfalse(_IS_ADDRESS.fullmatch, asides)
    # Nothing goes before words such as `All right`, or before a label such as a list's item has.
    if regex.match(r"\w+(?: \w+)?[,!]|.*: ", sentence) or not _FUNCTION_WORD.match(sentence):
        asides = itertools.filterfalse(_opens, asides)
    if regex.match(r"That\b", sentence):
        asides = itertools.filterfalse(_takes_clause, asides)
    return list(asides)


def draw_aside(asides: Asides, random: Random) -> str | None:
    """Draws one of the asides that suit a sentence, by their weights, or none if they are few."""
    if not asides:
        return None
    (aside,) = random.choices(list(asides), list(asides.values()))
    return aside if random.random() * asides[aside] < _LIKELIEST * sum(asides.values()) else None


def add_aside(sentence: str, aside: str) -> str:
    """Returns the sentence with the aside at its start or at its end."""
    if not _opens(aside):
        return f"{sentence[:-1]}, {aside}{sentence[-1]}"
    return f"{_capitalised(aside)} {_in_mid_sentence(sentence)}"


def stand_ins(found: regex.Match[str], asides: Iterable[str]) -> list[str]:
    """Returns the asides that could take the place of one that was `found`, with its comma."""
    old = found[0]
    suited = [aside for aside in asides if _demands(aside) <= _demands(old)]
    if _follows_comma(found):
        return [aside for aside in suited if not _opens(aside)]
    # An aside with `that` needs a whole clause, which is sure to follow only another such.
    openings = [aside for aside in suited if _opens(aside) and _opens(old)]
    return [aside for aside in openings if _takes_clause(old) or not _takes_clause(aside)]


def replace_aside(sentence: str, found: regex.Match[str], aside: str | None) -> str:
    """Puts an aside in the place of one that was `found` in the sentence, or else takes it out."""
    before, after = sentence[: found.start()], sentence[found.end() :]
    if _follows_comma(found):
        comma = "," * found[0].endswith(",")
        return before + aside + comma + after if aside else before[:-2] + comma + after
    if not _opens(found[0]):
        return sentence
    if aside:
        return before + (aside if before else _capitalised(aside)) + after
    rest = after.lstrip()
    return before + (rest if before else rest[:1].upper() + rest[1:])


def _follows_comma(found: regex.Match[str]) -> bool:
    return found.string.endswith(", ", 0, found.start()) and not _takes_clause(found[0])


def _demands(aside: str) -> int:
    """An address suits any sentence, most asides a statement, and a guess only some statements."""
    return 0 if _IS_ADDRESS.fullmatch(aside) else 2 if _GUESS.search(aside) else 1


def _capitalised(aside: str) -> str:
    return regex.sub("[a-zI]", lambda first: first[0].upper(), aside, count=1)


def _in_mid_sentence(text: str) -> str:
    """Lowers the first letter, unless it is `I`, an initial or part of an acronym."""
    return regex.sub(r"^'?(?!I\b(?!' ))\w(?![\p{Lu}\d.])", lambda first: first[0].lower(), text)


def _opens(aside: str) -> bool:
    return aside.endswith(",") or _takes_clause(aside)


def _takes_clause(aside: str) -> bool:
    return aside.endswith(" that") and not aside.endswith("to that")


def _weight(aside: str, uses: float) -> float:
    """Weighs an aside by its length far more than its uses, or a bare `sir` would be a tic."""
    return uses**0.25 * _length(aside)


def _length(aside: str) -> int:
    """Counts an aside's words, up to four."""
    return min(4, len(aside.removesuffix(" that").split()))
