"""`stylejax generate`."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.cli.lines import arriving, name_of
from stylejax.data.text.controls import one_line
from stylejax.errors import UserError

_LINES_AT_ONCE = 128


@click.command(cls=terminal.Command, interrupted=1)
@click.argument("run")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option(
    "--input",
    "file",
    type=click.File("rb"),
    help="A context a line, with tabs between turns; or CSV or JSON. - is stdin.",
)
@options.encoding("Of --input.")
@click.option(
    "--task",
    type=click.Choice(["respond", "transfer"]),
    default="respond",
    help="Reply to each text, or rewrite it in the style.",
)
@options.replying
@options.as_json
def generate(
    texts: Sequence[str], file: Any, encoding: str, task: str, as_json: bool, **others: Any
) -> None:
    """Print one reply per context, as the contexts arrive."""
    from stylejax.data.formats.contexts import read_contexts
    from stylejax.runs.run import load_to_reply

    strength, seed, rewrite = others.pop("strength"), others.pop("seed"), task == "transfer"
    if settings := [text for text in texts if re.match(r"(decode\.\w+|model\.pretrained)=", text)]:
        raise UserError(f"{settings[0]} is a setting. Give it as --set {settings[0]}.")
    model = load_to_reply(strength=strength, **others)
    if not texts and file is None:
        raise UserError("there is nothing to reply to. Give some TEXT, or --input FILE.")
    # What is wrong whatever the input is must not wait for a line, nor be blamed on one.
    model.respond([], strength, seed)
    if rewrite:
        model.transfer([], seed, strength=strength)

    lines: Iterable[list[str]] = ()
    if file:
        groups = arriving(file, encoding, "Name its encoding with --encoding.")
        lines = read_contexts(Path(name_of(file)), groups, rewrite=rewrite)
    for batch in _batches(itertools.chain([texts], lines)):
        if rewrite:
            replies = model.transfer(batch, seed, strength=strength)
        else:
            replies = model.respond([context.split("\t") for context in batch], strength, seed)
        for context, reply in zip(batch, replies, strict=True):
            # Only JSON can show a reply's own lines.
            terminal.show_result({"context": context, "response": reply}, one_line(reply), as_json)


def _batches(groups: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    for group in groups:
        for start in range(0, len(group), _LINES_AT_ONCE):
            yield group[start : start + _LINES_AT_ONCE]
