"""`stylejax COMMAND`. Commands import JAX only once they run, so help is immediate."""

import click

from stylejax.cli.data import data
from stylejax.cli.eval import evaluate
from stylejax.cli.generate import generate
from stylejax.cli.train import train


@click.group(
    commands=[train, generate, evaluate, data],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="stylejax")
def main() -> None:
    """Give a dialogue model a voice, with a dial for how strongly."""
