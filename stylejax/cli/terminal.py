"""What all commands share: results on stdout, everything else on stderr, mistakes as exit 2."""

import contextlib
import json
import logging
import os
import re
import sys
import traceback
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
        # Orbax logs a traceback for each of its threads before it raises the error that we show.
        logging.getLogger("absl").setLevel(logging.CRITICAL)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            ctx.exit(130)
        except (UserError, OSError) as error:
            _show_error(error)
            ctx.exit(2)
        finally:
            log.removeHandler(handler)
            log.propagate = True


@contextlib.contextmanager
def interruptible(status: int) -> Iterator[None]:
    """Ctrl-C ends the process at once. For a command that has nothing left to save."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo(err=True)
        # An interrupted compilation goes on in a thread, and crashes if Python shuts down under it.
        os._exit(status)


@contextlib.contextmanager
def among_hosts() -> Iterator[None]:
    """A failure ends this host at once, and so the others. And stdout is kept for results."""
    # Gloo, which connects CPUs, reports to stdout from C++.
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    # On an orderly exit, JAX would wait five minutes for hosts that are waiting for this one.
    except (UserError, OSError) as error:
        _show_error(error)
        os._exit(2)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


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


def _show_error(error: Exception) -> None:
    click.echo(f"error: {_inert(str(error))}", err=True)


def _inert(text: str) -> str:
    """Text from a user's file must not be able to drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)
