"""Markdown as the text that it shows."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from stylejax.data.formats.options import Account


def without_markup(path: Path, text: str, account: Account) -> str:
    """Each paragraph stays on its lines. Headings, code, tables and front matter are left out."""
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    lines = [""] * (text.count("\n") + 1)
    # An indented paragraph is likelier than code without a fence.
    tokens = MarkdownIt().enable("table").disable("code").parse(text)
    for token, inner in zip(tokens, [*tokens[1:], None], strict=True):
        if not token.map:
            continue
        start, end = token.map
        if token.type == "paragraph_open" and inner:
            shown = "".join(
                "\n" if part.type.endswith("break") else part.content
                for part in inner.children or ()
                if part.type not in ("image", "html_inline")
            )
            lines[start:end] = [*shown.split("\n"), *[""] * (end - start)][: end - start]
        elif token.type in ("heading_open", "fence", "table_open", "html_block"):
            heading = inner.content if inner and token.type == "heading_open" else None
            reason = "a heading" if heading else "code or a table"
            account.skip(f"{path}, line {start + 1}", reason, heading or token.content)
    return "\n".join(lines)
