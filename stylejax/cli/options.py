"""The options that several commands have."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def list_of(kind: type, example: str) -> Callable[[str], list[Any]]:
    """Returns an option's type, for distinct values with commas between them."""

    def parse(text: str) -> list[Any]:
        try:
            return list(dict.fromkeys(map(kind, text.split(","))))
        except ValueError:
            raise click.BadParameter(f"{text!r} is not a list of {example}.") from None

    return parse


PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")
checkpoint = click.option("--checkpoint", type=click.Choice(["best", "latest"]), default="best")
judges = click.option(
    "--judge", "judges", multiple=True, metavar="DIR", help="A judge's folder. May be repeated."
)
limit = click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Use the first N contexts."
)
metrics = click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="MODULE:FN",
    help="Add fn(contexts, responses, references), a number per reply. May be repeated.",
)
out = click.option("--out", required=True, type=PATH, metavar="DIR", help="Where to write.")
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a key of the run's config.",
)
protocol = click.option("--protocol", default="sacrebleu", help="Or latent, or mpdl.")
seed = click.option("--seed", default=0, help="Seeds the sampling.")
split = click.option(
    "--split",
    type=click.Choice(["test", "validation"]),
    default="test",
    help="Choose settings on validation.",
)
strengths = click.option(
    "--strength",
    "strengths",
    metavar="A,B,...",
    type=list_of(float, "numbers, such as 0,0.5,1"),
    help="[default: those of 0,0.25,0.5,0.75,1 that the method has]",
)
strength = click.option(
    "--strength", type=float, help="0 is the plain voice.  [default: decode.strength]"
)
style = functools.partial(click.option, "--style", type=click.IntRange(0, 1), metavar="0|1")
voice = click.option(
    "--voice", metavar="NAME|A=0.7,B=0.3", help="A voice, or a blend.  [default: the run's first]"
)

# These say how replies from files are scored.
_SCORING = [
    click.option(
        "--test", required=True, metavar="TEST", help="A test set's name, file or folder."
    ),
    style(default=1, help="The references and target voice."),
    protocol,
    judges,
    metrics,
    click.option(
        "--style-corpus",
        metavar="CORPUS",
        help="The style text, for copy_rate and stray_name_rate.",
    ),
    click.option("--encoding", default="utf-8", help="Of all your files."),
    click.option("--language", metavar="CODE", help="Such as de.  [default: the references']"),
]


def scoring(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SCORING):
        command = option(command)
    return command
