"""`stylejax chat`."""

import contextlib
import functools
import itertools
import logging
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from stylejax.cli import options, terminal
from stylejax.cli.lines import arriving
from stylejax.errors import UserError, suggest

if TYPE_CHECKING:
    from stylejax.methods.protocols import Candidate
    from stylejax.runs.run import Run

_PROMPT = "you> "
# JAX reports this as it begins on a program that it has not seen.
_TRACING = "/jax/core/compile/jaxpr_trace_duration"
_BEYOND = " The usual range is 0 to 1, and replies soon fall apart beyond it."
_COMMANDS = {
    "/strength": "Show the strength, or set it: /strength 0.8. 0 is plain and 1 fully styled.",
    "/voice": "Show the voices, or choose one or a blend: /voice holmes=0.7,alice=0.3.",
    "/candidates": "Show the ranking that chose the last reply.",
    "/reset": "Forget the conversation.",
    "/help": "Show this list.",
    "/quit": "Leave, as Ctrl-D and Ctrl-C do.",
}

log = logging.getLogger(__name__)


@click.command(cls=terminal.Command, interrupted=0)
@click.argument("run")
@click.option("--candidates", is_flag=True, help="Show the ranked candidates after every reply.")
@options.replying
def chat(strength: float | None, candidates: bool, seed: int, **others: Any) -> None:
    """Talk to a model, a message a line. /help lists the chat's commands."""
    from stylejax.runs.run import load_to_reply

    run = load_to_reply(strength=strength, **others)
    conversation = _Conversation(run, strength, seed, candidates)
    if at_terminal := sys.stdin.isatty():
        log.info("The strength is %g. /help lists the commands.", conversation.strength)
        if conversation.run.voices[1:]:
            conversation.take("/voice")
    piped = itertools.chain.from_iterable(arriving(sys.stdin.buffer, "utf-8", "Save it as such."))
    for line in _typed() if at_terminal else piped:
        if line.rstrip() == "/quit":
            break
        try:
            conversation.take(line)
        except UserError as error:
            log.warning("%s", error)


class _Conversation:
    """A chat's history, strength and voice, with the ranking that chose its last reply."""

    def __init__(self, run: "Run", strength: float | None, seed: int, always_rank: bool) -> None:
        self.run, self.seed, self.always_rank = run, seed, always_rank
        self.history: tuple[str, ...] = ()
        self.ranked: list[Candidate] = []
        self.voice: str | None = getattr(run.config.decode, "voice", None)
        self._set_strength(run.config.decode.strength if strength is None else strength)

    def take(self, line: str) -> None:
        """Obeys a line that is a command, and replies to any other."""
        if line.startswith("/"):
            name, *values = line.split(maxsplit=1)
            self._obey(name, "".join(values).strip())
        elif line.strip():
            self._reply(line)
        else:
            raise UserError("there is nothing to reply to. Type a message, or /help.")

    def _reply(self, message: str) -> None:
        from stylejax.runs.run import latest_turns

        context, shown, at_terminal = [*self.history, message], "", sys.stdout.isatty()

        def show(text: str) -> None:
            """Prints what is new. A pipe gets whole lines, since a reply's end may be trimmed."""
            nonlocal shown
            text = text if at_terminal else text.rpartition("\n")[0].rstrip()
            if text.startswith(shown):
                terminal.show(text[len(shown) :], end="")
                shown = text

        with _saying_when_it_compiles():
            self.ranked = self.run._stream(context, self.strength, self.seed, self.voice, show)
        self.history = latest_turns([*context, reply := self.ranked[0].text])
        terminal.show(reply[len(shown) :])
        if self.always_rank:
            self._show_ranking()

    def _obey(self, name: str, value: str) -> None:
        if name not in _COMMANDS:
            raise UserError(f"unknown command {name[:40]}. {suggest(name[:40], _COMMANDS)}")
        if value and name not in ("/strength", "/voice"):
            raise UserError(f"{name} takes nothing after it.")
        if name == "/strength":
            try:
                self._set_strength(float(value or self.strength))
            except ValueError:
                raise UserError(f"{value[:40]!r} is not a number. Try /strength 0.5") from None
            log.info("The strength is %g.%s", self.strength, _BEYOND * (self.strength > 1))
        elif name == "/voice":
            voice = value or self.voice or next(iter(self.run.voices), "")
            self.run.respond([], voice=voice)
            self.voice = voice
            log.info("The voice is %s. This run has %s.", voice, ", ".join(self.run.voices))
        elif name == "/candidates":
            self._show_ranking()
        elif name == "/reset":
            self.history, self.ranked = (), []
            log.info("The conversation is forgotten.")
        else:
            log.info("%s", "\n".join(f"{each:<13}{does}" for each, does in _COMMANDS.items()))

    def _set_strength(self, strength: float) -> None:
        # With no context, this only checks.
        self.run.respond([], strength, self.seed)
        self.strength = strength

    def _show_ranking(self) -> None:
        if not self.ranked:
            raise UserError("there is no reply yet, and so no candidates.")
        if self.ranked[0].total is None:
            log.info("This model decodes a single reply, and ranks no candidates.")
            return
        terminal.show("  total  relevance  style  candidate")
        for text, relevance, style, total in self.ranked:
            styled = "-" if style is None else f"{style:.3f}"
            terminal.show(f"  {total:.3f}  {relevance:9.3f}  {styled:>5}  {text}")


@contextlib.contextmanager
def _saying_when_it_compiles() -> Iterator[None]:
    import jax

    say = functools.cache(lambda: log.info("Compiling for a conversation of this length."))

    def listen(event: str, value: float, **details: Any) -> None:
        if event == _TRACING:
            say()

    jax.monitoring.register_scalar_listener(listen)
    try:
        yield
    finally:
        jax.monitoring.unregister_scalar_listener(listen)


def _typed() -> Iterator[str]:
    """Yields the lines that are typed at the terminal, until Ctrl-D."""
    # Importing it gives `input` line editing and recall. Windows has none.
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401
    # `input` prompts on stdout, which may be a file of the replies.
    shared = sys.stdout.isatty()
    while True:
        if not shared:
            click.echo(_PROMPT, nl=False, err=True)
        try:
            yield input(_PROMPT if shared else "")
        except EOFError:
            click.echo(err=True)
            return
        except UnicodeError:
            log.warning("that line is not %s text.", sys.stdin.encoding)
