"""What all commands share: results on stdout, everything else on stderr, mistakes as exit 2."""

import contextlib
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import click
from tqdm import tqdm

from stylejax.errors import UserError


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        log, handler = logging.getLogger("stylejax"), _Notices()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        log.propagate = False
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            ctx.exit(130)
        except (UserError, OSError) as error:
            click.echo(f"error: {_inert(str(error))}", err=True)
            ctx.exit(2)
        finally:
            log.removeHandler(handler)
            log.propagate = True


@contextlib.contextmanager
def interruptible(status: int) -> Iterator[None]:
    """Ctrl-C ends the process at once. For a command that has nothing to save."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo(err=True)
        # An interrupted compilation goes on in a thread, and crashes if Python shuts down under it.
        os._exit(status)


def show(text: str) -> None:
    click.echo(_inert(text))


def show_cells(cells: list[str]) -> None:
    click.echo("\t".join(map(_inert, cells)))


def show_json(value: Any) -> None:
    click.echo(json.dumps(value))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(label + _inert(record.getMessage()), file=sys.stderr)


def _inert(text: str) -> str:
    """Text from a user's file must not be able to drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)
