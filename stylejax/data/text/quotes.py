"""Quotation marks in a paragraph: taking them out, and finding what was said between them."""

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
_KINDS = [
    regex.compile(r"[“„](?P<said>[^“”„\"]+)(?:[”\"]|(?<=\S)“|$|(?=[“„]))"),
    regex.compile(r"(?<!\w)\"(?P<said>[^\"“”]+)(?:[\"”]|$)"),
    regex.compile(r"«(?P<said>[^«»]+)(?:»|$)"),
    regex.compile(r"[「『](?P<said>[^「」]+)(?:」|$)"),
    _SINGLE,
]
_MARKS = regex.compile(r"[\"“”„«»「」『』]|(?<=[\p{Term}\p{Pd}])[’'](?!\w)")
_SAYING = regex.compile(r"(?ri)(?:\W|^|\b(?:sa(?:id|ys?|ying)|asked|cried|replied|shouted))\s?$")


def unquoted(text: str) -> str:
    return " ".join(_MARKS.sub("", _SINGLE.sub(r"\g<said>", text)).split())


def speech_marks(paragraphs: list[str]) -> regex.Pattern:
    """The kind of mark that quotes the most. Any other kind is for quotations inside speech."""
    sample = paragraphs[:: 1 + len(paragraphs) // 2000]
    return max(_KINDS, key=lambda kind: sum(len(m[0]) for p in sample for m in kind.finditer(p)))


def speech(paragraph: str, marks: regex.Pattern) -> list[str]:
    """Each utterance, with the halves of `"I think," said he, "that ..."` joined."""
    spoken: list[str] = []
    end = 0
    for quote in marks.finditer(paragraph):
        narration, said, end = paragraph[end : quote.start()], quote["said"].strip(), quote.end()
        # In `known as a "lawyer"`, nobody speaks.
        if not said or not _SAYING.search(narration.removesuffix(" ")):
            continue
        pauses = ",", ";", "-", "—"
        paused = spoken and spoken[-1].endswith(pauses) and narration.rstrip().endswith(pauses)
        if paused or (spoken and said[0].islower()):
            spoken[-1] += f" {said}"
        else:
            spoken.append(said)
    return [said if said[-1] != "," else f"{said[:-1].removesuffix('.')}." for said in spoken]
