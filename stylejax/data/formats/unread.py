"""Kinds of file that people have and stylejax does not read, with what to do instead."""

import re
from pathlib import Path

from stylejax.data.formats.options import Reading
from stylejax.errors import UserError

_SUFFIXES = {
    ".xlsx .xls .ods .numbers": "a spreadsheet. Save it as CSV",
    ".docx .doc .odt .rtf .pages .pdf .epub .mobi .fdx": "a document. Save it as plain text",
    ".zip .gz .tgz .tar .bz2 .xz .7z .rar": "an archive. Unpack it, and give the file or folder",
    ".html .htm": "a web page. Export the chat as JSON, or save the page as plain text",
    ".mbox .eml .msg .pst": "e-mail. Save your own messages as plain text, or as a table",
    ".ass .ssa .sub": "subtitles of a kind that is not read. Save them as .srt",
}
_OPENINGS = {
    r"\A.* \+\+\+\$\+\+\+ ": (
        "the Cornell Movie-Dialogs Corpus in its first layout. Give ConvoKit's utterances.jsonl"
    ),
    r"\A1 (?:(?:your|partner's) persona:|\S.*\t.*\n[12] \S)": (
        "in ParlAI's numbered layout, as PersonaChat is. Convert it to JSON Lines, with a list of "
        "turns on each"
    ),
    r"\Atext:.*\tlabels:": "in ParlAI's layout. Convert it to a table of context and response",
    r"\A=+\nGuild: ": "DiscordChatExporter's plain text. Export the channel as JSON or CSV",
    r"\A(?:.{1,60}, \[\d[\d./ ,:APM]+\]\n(?:.+\n)+\n*){2}": (
        "text that was copied from Telegram. Export the chat as JSON"
    ),
    r"\AFrom .+\d{4}\s*\n[\w-]+: |\A(?=(?:.+\n)*From: .*(?:@| at ))(?:.+\n)*Subject: ": (
        "e-mail, with its headers. Save your own messages as plain text, or as a table"
    ),
    r'\A(?:"[\w.]+" )+"[\w.]+"\s*\n"': "a table from R's write.table. Save it with write.csv",
    r"(?i)\A<(?:!doctype html|html|\?xml)": "HTML or XML. Export it as JSON, or as plain text",
}


def check_suffix(path: Path, reading: Reading) -> None:
    for suffixes, what in _SUFFIXES.items():
        if path.suffix.lower() in suffixes.split():
            raise UserError(f"{reading.key}: {path} is {what}.")


def check_opening(path: Path, text: str, reading: Reading) -> None:
    for pattern, what in _OPENINGS.items():
        if re.search(pattern, text[:5000].lstrip()):
            raise UserError(f"{reading.key}: {path} is {what}.")
