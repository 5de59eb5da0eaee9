"""`stylejax data`."""

import click

from stylejax.cli import options
from stylejax.cli.terminal import Command, show, show_json
from stylejax.data.records import SPLITS
from stylejax.errors import UserError, suggest


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--dump", metavar="STREAM", help="Print that stream's records as JSON Lines.")
@options.as_json
def data(config: str, overrides: tuple[str, ...], dump: str | None, as_json: bool) -> None:
    """Show what CONFIG would be trained on."""
    from tabulate import tabulate

    from stylejax.workflows.prepare import load_config, load_corpora

    streams = load_corpora(load_config(config, overrides), with_test=True).streams
    if dump is not None:
        if dump not in streams:
            raise UserError(f"{config} has no {dump} stream. {suggest(dump, streams)}")
        for split in SPLITS:
            for record in streams[dump][split]:
                show_json(record._asdict())
        return
    counts = {
        name: {split: len(splits[split]) for split in SPLITS} for name, splits in streams.items()
    }
    if as_json:
        show_json(counts)
    else:
        rows = [[name, *sizes.values()] for name, sizes in counts.items()]
        show(tabulate(rows, ["stream", *SPLITS], intfmt=","))
