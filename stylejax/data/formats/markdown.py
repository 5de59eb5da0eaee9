"""Markdown as the text that it shows."""

import re
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from stylejax.data.formats.options import Reading


def without_markup(path: Path, reading: Reading) -> str:
    """Returns each paragraph on its own lines, and lists all else as left out."""
    text, account = reading.text(path), reading.account
    given = text.split("\n")
    lines = [""] * len(given)
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    # An indented paragraph is likelier than code without a fence.
    tokens = MarkdownIt().enable("table").disable("code").parse(text)
    for token, inner in pairwise(tokens):
        if token.type != "paragraph_open" or not token.map:
            continue
        (start, end), shown = token.map, ""
        for part in inner.children or ():
            if part.type in ("image", "html_inline", "link_open"):
                hidden = " ".join([part.content, *map(str, part.attrs.values())])
                account.skip(f"{path}, line {start + 1}", "a link, a picture or a tag", hidden)
            else:
                shown += "\n" if part.type.endswith("break") else part.content
        given[start:end] = blank = [""] * (end - start)
        lines[start:end] = [*shown.split("\n", end - start - 1), *blank][: end - start]
    for at, line in enumerate(given, 1):
        if any(map(str.isalnum, line)):
            account.skip(f"{path}, line {at}", "a heading, code or a table", line)
    return "\n".join(lines)
