"""What stands in a message and was not said: directions, notices, quotations and markup."""

import regex

from stylejax.data.formats.options import Account

# A direction is in the third person.
_PERSONAL = r"(?i:[?!]|\b(?:i(?!\.)|me|my|we|us|our|you|your|thou|thee|thy|ye|sir(?![ ]\w)|let)\b)"
PERSONAL = regex.compile(_PERSONAL)
ENTRANCE = r"(?:(?:Re-?e|E)nter|Exit|Exeunt|Manet|Manent)\b"

_DIRECTION = regex.compile(
    rf"""
      (?!(?<=\w)\[\w*\])_?\[(?:[^\[\]]|\[[^\[\]]*\])*\](?!\(http)_?\.?
    | \[(?!\d)[^\[\]]*?(?:\._?[ ]*$|\Z)(?![^\[\]]*\])
    | \A[^\[\]]*[._]\]
    | _\([^()]*\)\.?_ | \(_[^()]*\)
    | (?<=\n|[ ]{{3}})_?{ENTRANCE}(?!.*{_PERSONAL}).*
    | (?<=[.?!]\ {{0,3}})(?:Exit|Exeunt)(?:\ \p{{Lu}}\w+)?\.?$
    | \((?:MORE|CONTINUED|CONT['’]?D)\) | ^\((?i:more|continued|cont['’]?d|beat|pause)\)$
    | (?P<aside>\([^()]*\))\.?
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_BETWEEN_SENTENCES = regex.compile(r"(?r)(?:\A|[.?!…\])—-]['\"’”]?)\s*$")
_SUPPLIED = regex.compile(r"(?<=\p{L})\[(\p{Ll}{1,5})\]")  # by an editor, as in L[ord]
_IN_QUOTES = regex.compile(r'^["“]([^"“”]+)["”]$')
_ITALICS = regex.compile(r"(?<![\p{L}\p{N}_])_++(?=\S)|(?<=[^\s_])_++(?![\p{L}\p{N}])")

_FILE = (
    r".{1,99}\.(?:jpe?g|png|gif|web[pm]|mp[34]|mov|m4a|opus|aac|pdf|vcf|txt|zip|(?:doc|xls|ppt)x?)"
)
_NOTICE = regex.compile(
    rf"""(?ix)
      <\p{{L}}[^<>\n]*> | https?://\S+ | null | \[(?:deleted|removed)\]
    | {_FILE}(?:\ \(\p{{L}}+\ [\p{{L}}\ ]+\)|\ •.*)
    | (?:image|video|audio|sticker|gif|document|contact\ card)\ omitted
    | (?:live\ )?location(?::\ https?://\S+|\ shared) | missed\ (?:group\ )?(?:voice|video)\ call
    | messages\ (?:and\ calls|to\ this).*end-to-end.* | waiting\ for\ this\ message
    | (?:this\ message\ was\ deleted|you\ deleted\ this\ message
      | diese\ nachricht\ wurde\ gelöscht|du\ hast\ diese\ nachricht\ gelöscht
      | ce\ message\ a\ été\ supprimé|vous\ avez\ supprimé\ ce\ message
      | se\ eliminó\ este\ mensaje|eliminaste\ este\ mensaje
      | (?:esta\ )?mensagem\ (?:foi\ )?apagada|você\ apagou\ esta\ mensagem
      | questo\ messaggio\ è\ stato\ eliminato|hai\ eliminato\ questo\ messaggio)\.?
    """
)
# WhatsApp for iOS puts a direction mark before all that it writes itself, in any language.
_ADDED = regex.compile(
    r"(?s)\A\u200e.*|\APOLL:\n.*| \u200e[^\n]{1,80}$| <\p{Lu}\p{L}*(?: \p{L}+){1,5}\.?>$"
    r"| \(edited\)$"
)
_QUOTED = regex.compile(r"(?m)^(?:>>>(?s:.*)|>(?= |\p{L}{2}).*)")
_MARKED = regex.compile(
    r"""(?x) (?<![\w*~|`/\\]) (?P<mark>\*{1,3}|_{1,3}|~~?|\|\||`)
      (?=[*_~|"'“(¿¡]{0,6}[\p{L}\p{N}\p{So}]) (?P<text>.{1,500}?) (?<=\S)(?P=mark)(?![\w*])
    | \[(?P<text>[^\[\]]+)\]\(https?://[^\s()]+\) | ```(?:\w+\n)? | (?m:^(?:\#{1,3}|-\#)[ ])
    | [ ]?(?<![\w:/])(?::(?:[a-zA-Z][\w+-]*|[+-]1|100):)++(?!\w)
    """
)


def without_directions(place: str, text: str, account: Account) -> str:
    """Round brackets hold a direction only between sentences, and in the third person."""

    def drop(found: regex.Match) -> str:
        before = text[max(0, found.start() - 99) : found.start()]
        ended = _BETWEEN_SENTENCES.search(before)
        if aside := found["aside"]:
            apart = ended and not text[found.end() : found.end() + 99].lstrip()[:1].islower()
            if before.strip() and (not apart or PERSONAL.search(aside)):
                return found[0]
        account.skip(place, "a stage direction", found[0])
        return ". " if found[0].endswith(".") and found[0][-2:-1] in "])" and not ended else " "

    text = _SUPPLIED.sub(r"\1", text)
    said = " ".join(_ITALICS.sub("", _DIRECTION.sub(drop, text)).split())
    if said != text:
        said = regex.sub(r"^[.:,]+(?: |$)(?!\.)|(?<=\w) (?=[,;]|[.?!](?! ?\.))", "", said)
    return _IN_QUOTES.sub(r"\1", said.strip())


def without_chat_markup(place: str, text: str, account: Account) -> str:
    """A quoted line is someone else's. Emoji that are written by name go too."""
    for quoted in _QUOTED.findall(text):
        account.skip(place, "a quotation", quoted)
    said = own = _QUOTED.sub("", text).strip()
    for _ in range(2):  # as in **_both_**
        said = _MARKED.sub(r"\g<text>", said).strip()
    if own and not said:
        account.skip(place, "a message has no text", own)
    return said


def without_notices(place: str, text: str, account: Account) -> str:
    """The caption of a picture stays."""
    first, *others = _ADDED.sub("", text.strip()).split("\n", 1)
    said = "\n".join(others if _NOTICE.fullmatch(first.strip()) else [first, *others]).strip()
    if text.strip() and not said:
        account.skip(place, "a notice or an attachment", text)
    return said
