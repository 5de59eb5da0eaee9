"""`stylejax reproduce`."""

from pathlib import Path

import click

from stylejax.cli import options, terminal
from stylejax.cli.report import show_files
from stylejax.cli.train import follow


def _seeds(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    try:
        return list(dict.fromkeys(map(int, text.split(","))))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of whole numbers, such as 0,1.") from None


@click.command(cls=terminal.Command)
@click.argument("paper", type=click.Choice(["latent", "mpdl"]))
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option(
    "--size", type=click.Choice(["tiny", "small", "paper"]), default="tiny", show_default=True
)
@click.option("--seeds", default="0", show_default=True, metavar="A,B,...", callback=_seeds)
@click.option("--only", multiple=True, metavar="NAME", help="Just this run. May be repeated.")
@options.limit
@options.judges
@click.option("--protocol", help="Report by another than the paper's, in report-PROTOCOL.")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: runs/PAPER-study-SIZE]"
)
@options.as_json
def reproduce(
    paper: str,
    overrides: tuple[str, ...],
    size: str,
    seeds: list[int],
    only: tuple[str, ...],
    limit: int | None,
    judges: tuple[str, ...],
    protocol: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Train, evaluate and report all the methods of a paper. Run it again to resume."""
    from stylejax.workflows.reproduce import Reproduction

    out = out or Path("runs", f"{paper}-study-{size}")
    reproduction = Reproduction(paper, size, seeds, only, overrides, out, protocol, judges)
    show_files(reproduction.report_folder, reproduction.run(follow, limit), as_json)
