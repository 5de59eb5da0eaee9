"""EPUB, DOCX and HTML files as pages of HTML, and so as text."""

import re
from pathlib import Path
from urllib.parse import unquote, urljoin
from zipfile import ZipFile

import mammoth
from lxml import etree

from stylejax.data.formats.archives import read_archive
from stylejax.data.formats.options import Reading
from stylejax.data.formats.pages import shown_text
from stylejax.errors import UserError

SUFFIXES = (".epub", ".docx", ".html", ".htm", ".xhtml")

# Telegram's, Meta's, DiscordChatExporter's and ChatGPT's pages have these.
_CHAT = re.compile(r"""class=["']?(?:from_name|chatlog)\b|\b_a6-h\b|var jsonData\b""")
_WORD_STYLES = "p.Title => h1:fresh\ncomment-reference => aside"
_ENCRYPTED = "META-INF/encryption.xml"


def read_book(path: Path, reading: Reading) -> str:
    if read := {".epub": _epub_pages, ".docx": _docx_pages}.get(path.suffix.lower()):
        if (pages := read_archive(path, read)) is None:
            raise UserError(f"{reading.key}: {path} is locked by DRM. Give a copy that has none.")
        return shown_text(path, pages, reading.account)
    if _CHAT.search(text := reading.text(path)):
        raise UserError(f"{reading.key}: {path} is a chat as a web page. Export it as JSON.")
    return shown_text(path, [text], reading.account)


def _docx_pages(archive: ZipFile) -> list[str]:
    page = mammoth.convert_to_html(archive.fp, style_map=_WORD_STYLES, convert_image=lambda _: [])
    return [page.value]


def _epub_pages(archive: ZipFile) -> list[str] | None:
    """Returns the files of the spine, which is the reading order, or None if they are encrypted."""

    def find(name: str, tag: str) -> list[etree._Element]:
        return etree.XML(archive.read(name)).findall(f".//{{*}}{tag}")

    package = find("META-INF/container.xml", "rootfile")[0].get("full-path")
    files = {item.get("id"): urljoin(package, item.get("href")) for item in find(package, "item")}
    spine = dict.fromkeys(unquote(files[item.get("idref")]) for item in find(package, "itemref"))
    # A book without DRM may still have its fonts listed as encrypted.
    locked = find(_ENCRYPTED, "CipherReference") if _ENCRYPTED in archive.namelist() else []
    if any(unquote(item.get("URI")) in spine for item in locked):
        return None
    return [archive.read(name).decode("utf-8-sig") for name in spine]
