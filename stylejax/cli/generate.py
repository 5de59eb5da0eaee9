"""`stylejax generate`."""

import itertools
import re
from collections.abc import Iterator
from typing import TextIO

import click

from stylejax.cli import options, terminal
from stylejax.errors import UserError

_LINES_AT_ONCE = 512


@click.command(cls=terminal.Command)
@click.argument("run")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option(
    "--input",
    "file",
    type=click.File(encoding="utf-8-sig"),
    help="A context a line, with tabs between turns; - is stdin.",
)
@click.option("--strength", type=float, help="0 is the plain voice.  [default: decode.strength]")
@click.option(
    "--task",
    type=click.Choice(["respond", "transfer"]),
    default="respond",
    show_default=True,
    help="Reply to each text, or rewrite it in the style.",
)
@options.seed
@options.checkpoint
@options.overrides
@options.as_json
def generate(
    run: str,
    texts: tuple[str, ...],
    file: TextIO | None,
    strength: float | None,
    task: str,
    seed: int,
    checkpoint: str,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print one reply per context."""
    from stylejax.run import load

    if task == "transfer" and strength is not None:
        raise UserError("--strength does not apply to --task transfer, which has just one voice.")
    if settings := [text for text in texts if re.match(r"decode\.\w+=", text)]:
        raise UserError(f"{settings[0]} is a setting. Give it as --set {settings[0]}.")
    model = load(run, checkpoint=checkpoint, overrides=overrides)
    if not texts and file is None:
        raise UserError("there is nothing to reply to. Give some TEXT, or --input FILE.")
    contexts = itertools.chain(texts, _lines(file) if file else ())
    while some := list(itertools.islice(contexts, _LINES_AT_ONCE)):
        if task == "transfer":
            replies = model.transfer(some, seed)
        else:
            replies = model.respond([context.split("\t") for context in some], strength, seed)
        for context, reply in zip(some, replies, strict=True):
            if as_json:
                terminal.show_json({"context": context, "response": reply})
            else:
                terminal.show(reply)


def _lines(file: TextIO) -> Iterator[str]:
    try:
        yield from (line.rstrip("\r\n") for line in file)
    except UnicodeError:
        raise UserError(f"{file.name} is not UTF-8 text. Save it as such.") from None
