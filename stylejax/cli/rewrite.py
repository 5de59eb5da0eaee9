"""`stylejax rewrite` and `stylejax pairs`."""

import codecs
import logging
import sys
from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.data.text.documents import find_sentences, replace_sentences
from stylejax.errors import UserError

# The progress moves on after so many sentences.
_AT_ONCE = 128

log = logging.getLogger(__name__)


@click.command(cls=terminal.Command)
@click.argument("run")
@click.argument("file", type=click.File("rb"), default="-")
@options.encoding("Of FILE, and of what is printed.")
@options.replying
@options.as_json
def rewrite(
    file: Any, encoding: str, strength: float | None, seed: int, as_json: bool, **others: Any
) -> None:
    """Print a text or Markdown FILE, or stdin, in the run's voice."""
    from stylejax.runs.run import load_to_reply

    document, encoding = _decode(file.read(), encoding)
    run = load_to_reply(strength=strength, **others)
    run.transfer([], seed, strength=strength)
    # In a plain text, an indented line begins a paragraph and is not code.
    is_plain = str(getattr(file, "name", "")).lower().endswith(".txt")
    old = find_sentences(document, run._language([document]), indented_code=not is_plain)
    by_length, rewrites = sorted(old, key=lambda sentence: len(sentence.text)), dict[Any, Any]()
    groups = [by_length[start : start + _AT_ONCE] for start in range(0, len(old), _AT_ONCE)]
    for group in terminal.progress(groups, len(groups), "rewriting"):
        rewrites.update(zip(group, run._rewrite(group, seed, strength), strict=True))
    new = [rewrites[sentence] for sentence in old]
    text = replace_sentences(document, old, [each.text for each in new])
    if as_json:
        for each in new:
            terminal.show_json(each._asdict())
    elif sys.stdout.isatty():
        terminal.show("\n".join(text.expandtabs(4).splitlines()))
    else:
        click.echo(text.encode(encoding, "replace"), nl=False)
    if new and strength != 0:
        counts = sum(each.source == each.text for each in new), len(new)
        log.info(
            "%d of %d sentences stay as they were, for want of a rewrite that keeps the meaning.",
            *counts,
        )


def _decode(content: bytes, encoding: str) -> tuple[str, str]:
    """Returns the text, with any byte-order mark, and the encoding to write it back in."""
    if content.startswith((b"%PDF-", b"PK\x03\x04", b"{\\rtf", b"\xd0\xcf\x11\xe0")):
        raise UserError(
            "only text and Markdown are rewritten, and the input is a document of another kind. "
            "Save it as text, or convert it, as in `pandoc letter.docx -o letter.md`."
        )
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    encoding = marks.get(content[:2], encoding) if encoding == "utf-8" else encoding
    try:
        return content.decode(encoding), encoding
    except UnicodeError:
        advice = "Name its encoding with --encoding, such as cp1252 or utf-16."
        raise UserError(f"the input is not {encoding} text. {advice}") from None


@click.command(cls=terminal.Command)
@click.argument("config")
@options.overrides
@click.option("--out", required=True, type=options.PATH, metavar="FILE", help="A new .jsonl file.")
@options.as_json
def pairs(config: str, overrides: tuple[str, ...], out: Path, as_json: bool) -> None:
    """Write transfer pairs for CONFIG's style. If it is stopped, run it again."""
    from stylejax.workflows.pairs import write_pairs

    count = write_pairs(config, overrides, out, terminal.progress)
    terminal.show_result({"file": str(out), "pairs": count}, f"{out} has {count:,} pairs.", as_json)
