"""Quotation marks in a paragraph: taking them out, and finding what was said between them."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

_ELIDED = (
    r"(?!(?:(?i:tis|twas|twere|twill|twould|twixt|tween|gainst|em|til|bout)|n|im|er|e|ere|cause"
    r"|\d\ds?)\b)"
)
_OPEN = rf"(?<![^\s\p{{Pd}}(\[“\"])[‘']{_ELIDED}(?=\S)"
_INSIDE = rf"(?P<said>(?:(?!{_OPEN}).)+?)"
# After a letter, a single mark may be an apostrophe, so one after punctuation is tried first.
# Before a small letter, a mark that nothing closes is an apostrophe too, as in `the 'ouse`.
_SINGLE = regex.compile(
    rf"{_OPEN}(?:{_INSIDE}(?<=\p{{P}})[’'](?!\w)|{_INSIDE}(?<!\w\win|\bo|\ba?n)[’'](?!\w)"
    rf"|(?!\p{{Ll}}){_INSIDE}(?=$|{_OPEN}))"
)
# A paragraph is searched from the left, so its outermost marks count, of whatever kind they are.
_QUOTE = regex.compile(
    r"[“„](?P<said>[^“”„\"]+)(?:[”\"]|(?<=\S)“|$|(?=[“„]))"
    r"|(?<!\w)\"(?P<said>[^\"“”]+)(?:[\"”]|$)"
    r"|«(?P<said>(?:[^«»]|«[^«»]*»)+)(?:»|$)"
    r"|(?<![^\s\p{Pd}(])[»”](?P<said>[^\s«»”][^«»”]*)(?:[«»”]|$)"
    r"|[「『](?P<said>[^「」]+)(?:」|$)"
    rf"|{_SINGLE.pattern}"
)
_MARKS = regex.compile(r"[\"“”„«»‹›「」『』]|(?<=[\p{Term}\p{Pd}])[’'](?!\w)")
_DASH = r"(?:--|[—–―])"
_OPENING_DASH = regex.compile(rf"[«»]? ?(?:{_DASH}|-(?= ?[\p{{Lu}}¿¡]))(?![-—]) ?")
# After an opening dash, Spanish and Russian set the narrator's words between further dashes.
_ASIDES = regex.compile(
    rf"(?:(?<=\p{{Term}}|…) ?{_DASH} ?| ?{_DASH})\p{{Ll}}(?:(?!{_DASH}).)*(?:{_DASH}[.,:;]?|$)"
)
_SAID = (
    r"(?:sa(?:id|ys)|asked|cried|replied|shouted|answered|added|whispered|murmured|exclaimed"
    r"|muttered|remarked|repeated|continued|(?<=\bs?he )(?:began|called|went on))"
)
_DIT = (
    r"(?:dit|fit|reprit|répondit|demanda|ajouta|répliqua|s['’]écria|cria|murmura|continua|répéta)"
    r"(?:i?-je)?"
)
_CLAUSE = r"[^,;.?!]*+(?:(?<=\b(?:Mrs?|Dr|M))\.[^,;.?!]*+)*"
# English and French leave those words unmarked, as in `—It is late, said he.`
_TAGS = {
    "en": regex.compile(
        rf"(?<=[,?!…] ?) (?:(?:he|she|I|they|the(?: \w+){{1,2}}|\p{{Lu}}\S+(?: \p{{Lu}}\S+)?) )?"
        rf"{_SAID}\b{_CLAUSE}(?:, (?:\w+ing|and|with)\b{_CLAUSE})*[,;.]?"
    ),
    "fr": regex.compile(
        rf"(?<=[,?!…] ?) (?:(?:lui |me |se )?{_DIT}\b"
        rf"|(?:s['’])?\p{{Ll}}+(?:a-t|it)-(?:il|elle)\b(?![^.]*\?))"
        rf"{_CLAUSE}(?:, (?:\w+ant|en|qui)\b{_CLAUSE})*[,;.]?"
    ),
}
_INTRODUCED = regex.compile(r"(?r)(?:\W|^)\s?$")
_SAYING = regex.compile(rf"(?ri)\b(?:{_SAID}|say|saying)$")
_OUTER_COMMA = regex.compile(rf"[«»“”\"’],| ?{_DASH}")
_PAUSE = regex.compile(r"(?r)(?:[,;，]\W*|\w ?[-—]+[^\w.]*)$")


class Split(NamedTuple):
    """A paragraph's utterances, the narrator's words in it, and whether it opens with speech."""

    speech: list[str]
    narration: str
    opens: bool


def unquoted(text: str) -> str:
    text = regex.sub(r"(?<=«)\s|\s(?=»(?!\w))", "", text)
    return " ".join(_MARKS.sub("", _SINGLE.sub(r"\g<said>", text)).split())


def split_speech(paragraph: str, language: str) -> Split:
    """Separates speech from narration, and joins the halves of `"I think," said he, "that"`."""
    spoken: list[str] = []
    narration, end, opens = [], 0, False
    for start, stop in speech_spans(paragraph, language):
        before, said = paragraph[end:start], paragraph[start:stop].strip()
        if not said:
            continue
        opens |= not spoken and not any(map(str.isalnum, before))
        narration.append(before)
        # German and Spanish put the comma outside the speech, or leave it out before a dash.
        said += "," * bool(said[-1].isalnum() and _OUTER_COMMA.match(paragraph, stop))
        paused = spoken and spoken[-1].endswith(tuple(",;-—，")) and _PAUSE.search(before)
        if paused or (spoken and said[0].islower()):
            spoken[-1] += f" {said}"
        else:
            spoken.append(said)
        end = stop
    rest = unquoted(" ".join([*narration, paragraph[end:]]))
    speech = [said if said[-1] != "," else f"{said[:-1].removesuffix('.')}." for said in spoken]
    return Split(speech, rest if any(map(str.isalnum, rest)) else "", opens)


def speech_spans(paragraph: str, language: str) -> Iterator[tuple[int, int]]:
    """Yields where each stretch of speech starts and stops."""
    if dash := _OPENING_DASH.match(paragraph):
        closing = paragraph.rfind("»") if paragraph.count("»", 1) > paragraph.count("«", 1) else -1
        spans = [(dash.end(), closing if closing > 0 else len(paragraph))]
        tags = _TAGS.get(language, _ASIDES)
    else:
        quotes = _QUOTE.finditer(paragraph)
        spans = [quote.span("said") for quote in quotes if _is_speech(quote, language)]
        tags = _TAGS["fr"] if language == "fr" else None
    for start, stop in spans:
        for tag in tags.finditer(paragraph, start, stop) if tags else ():
            yield start, tag.start()
            start = tag.end()
        yield start, stop


def _is_speech(quote: regex.Match, language: str) -> bool:
    """Tells speech from a term in marks: in `known as a "lawyer"`, nobody speaks."""
    before = quote.string[max(0, quote.start() - 20) : quote.start()].removesuffix(" ")
    if language == "en":
        return bool(_INTRODUCED.search(before) or _SAYING.search(before))
    return bool(_INTRODUCED.search(before) or regex.search(r"\p{Term}\s?$", quote["said"]))
