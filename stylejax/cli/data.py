"""`stylejax data`."""

import collections
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from stylejax.cli import options
from stylejax.cli.terminal import Command, show, show_json
from stylejax.data.records import SPLITS
from stylejax.errors import UserError, suggest

if TYPE_CHECKING:
    from stylejax.config.schema import Config
    from stylejax.data.formats.options import Account, Skipped
    from stylejax.data.loader import Corpora

_SHOWN, _SPEAKERS = 20, 100

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--dump", metavar="STREAM", help="Print that stream's records as JSON Lines.")
@click.option("--skipped", is_flag=True, help="List all that was left out, and why.")
@options.as_json
def data(
    config: str, overrides: tuple[str, ...], dump: str | None, skipped: bool, as_json: bool
) -> None:
    """Show what CONFIG would be trained on."""
    from stylejax.workflows.overview import left_out
    from stylejax.workflows.prepare import find_problems, load_config, read_corpora

    if skipped and dump is not None:
        raise UserError("give --dump or --skipped, but not both.")
    checked = load_config(config, overrides)
    corpora = read_corpora(checked, with_test=True)
    for problem in find_problems(checked, corpora):
        log.warning("train would refuse this. %s", problem)
    if dump is not None:
        if dump not in corpora.streams:
            raise UserError(f"{config} has no {dump} stream. {suggest(dump, corpora.streams)}")
        for split in SPLITS:
            for record in corpora[dump][split]:
                show_json(record._asdict())
    elif skipped:
        for stream, each in left_out(checked, corpora):
            show_json({"stream": stream, **each._asdict()}) if as_json else show(_line(each))
    elif as_json:
        show_json(_counts(corpora))
    else:
        show("\n\n".join(_overview(checked, corpora)))


def _counts(corpora: "Corpora") -> dict[str, dict[str, int]]:
    streams = corpora.streams.items()
    return {name: {split: len(splits[split]) for split in SPLITS} for name, splits in streams}


def _overview(config: "Config", corpora: "Corpora") -> Iterator[str]:
    from tabulate import tabulate

    from stylejax.workflows import overview
    from stylejax.workflows.prepare import describe_reading

    rows = [
        [name, *sizes.values(), len(corpora.left_out.get(name, ()))]
        for name, sizes in _counts(corpora).items()
    ]
    yield tabulate(rows, ["stream", *SPLITS, "left out as also held out"], intfmt=",")
    yield f"Language: {corpora.language}"
    lengths, notes = overview.lengths(config, corpora)
    if lengths:
        names = "tokens", "median", "95%", "longest", "limit", "over", "unknown", "unknown held out"
        yield tabulate(lengths, names, intfmt=",", floatfmt=".1%")
    if notes:
        yield "\n".join(notes)
    if overlaps := list(overview.overlaps(corpora)):
        yield tabulate(overlaps, ["held out", "records", "trained on"], intfmt=",")
    for stream, account in corpora.accounts.items():
        examples = [f"  {_example(record)}" for record in overview.examples(corpora, stream)]
        title = describe_reading(config, corpora, stream)
        yield "\n".join([title, *_account(account), "Examples:", *examples])


def _account(account: "Account") -> Iterator[str]:
    from stylejax.data.formats.messages import list_speakers
    from stylejax.data.formats.options import excerpt

    yield from (f"  {note}" for note in account.notes[:_SHOWN])
    if account.speakers:
        yield f"Speakers: {list_speakers(account, _SPEAKERS)}"
    if not account.skipped:
        return
    reasons = collections.Counter(each.reason for each in account.skipped).most_common()
    yield f"Left out: {', '.join(f'{reason} ({count:,})' for reason, count in reasons)}"
    # The first few for each reason say more than the first of all, which are a book's licence.
    for reason, _ in reasons[:_SHOWN]:
        for each in [each for each in account.skipped if each.reason == reason][:3]:
            yield f"  {_line(each._replace(text=excerpt(each.text)))}"


def _line(skipped: "Skipped") -> str:
    return ": ".join(filter(None, skipped))


def _example(record: Any) -> str:
    from stylejax.data.formats.options import excerpt

    fields = [value if isinstance(value, str) else " | ".join(value[-2:]) for value in record]
    return " -> ".join(excerpt(field, 160) for field in fields if field)
