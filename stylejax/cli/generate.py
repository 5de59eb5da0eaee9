"""`stylejax generate`."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stylejax.cli import options, terminal
from stylejax.cli.lines import arriving, name_of
from stylejax.errors import UserError

if TYPE_CHECKING:
    from stylejax.runs.run import Run

_LINES_AT_ONCE = 128

log = logging.getLogger(__name__)


def _encoding(name: str) -> str:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is not an encoding, such as cp1252.") from None
    return name


@click.command(cls=terminal.Command, interrupted=1)
@click.argument("run")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option(
    "--input",
    "file",
    type=click.File("rb"),
    help="A context a line, with tabs between turns; or CSV or JSON. - is stdin.",
)
@click.option("--encoding", default="utf-8", type=_encoding, metavar="NAME", help="Of --input.")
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
    from stylejax.runs.run import load, with_voice

    strength, seed, rewrite = others.pop("strength"), others.pop("seed"), task == "transfer"
    if rewrite and strength is not None:
        raise UserError("--strength does not apply to --task transfer, which has just one voice.")
    if settings := [text for text in texts if re.match(r"(decode\.\w+|model\.pretrained)=", text)]:
        raise UserError(f"{settings[0]} is a setting. Give it as --set {settings[0]}.")
    model = load(overrides=with_voice(others.pop("overrides"), others.pop("voice")), **others)
    if not texts and file is None:
        raise UserError("there is nothing to reply to. Give some TEXT, or --input FILE.")
    # What is wrong whatever the input is must not wait for a line, nor be blamed on one.
    model.respond([], strength, seed)
    if rewrite:
        model.transfer([""], seed)

    lines: Iterable[list[str]] = ()
    if file:
        groups = arriving(file, encoding, "Name its encoding with --encoding.")
        lines = read_contexts(Path(name_of(file)), groups, rewrite=rewrite)
    numbers, refused = itertools.count(1), 0
    for batch in _batches(itertools.chain([texts], lines)):
        turns = [context.split("\t") for context in batch]
        replies = _rewrite(model, batch, seed) if rewrite else model.respond(turns, strength, seed)
        for context, reply, number in zip(batch, replies, numbers, strict=False):
            if isinstance(reply, UserError):
                log.warning("line %d: %s", number, reply)
                reply, refused = "", refused + 1
            terminal.show_result({"context": context, "response": reply}, reply, as_json)
    if refused:
        raise UserError(f"{refused:,} of the lines could not be rewritten, and were left empty.")


def _batches(groups: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    for group in groups:
        for start in range(0, len(group), _LINES_AT_ONCE):
            yield group[start : start + _LINES_AT_ONCE]


def _rewrite(model: "Run", sentences: Sequence[str], seed: int) -> list[str | UserError]:
    """Returns each sentence's rewrite or refusal, so that one refusal spares the others."""
    try:
        return [*model.transfer(sentences, seed)]
    except UserError as error:
        if not (half := len(sentences) // 2):
            return [error]
    return _rewrite(model, sentences[:half], seed) + _rewrite(model, sentences[half:], seed)
