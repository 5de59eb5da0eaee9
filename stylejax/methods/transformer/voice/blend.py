"""Which of a run's voices to reply in, and how much of each."""

import math
import re
from collections.abc import Sequence

from stylejax.errors import UserError, suggest


def shares(voice: str | None, names: Sequence[str]) -> dict[str, float]:
    """Of every name, from `NAME` or `A=0.7,B=0.3`. By default it is the first voice.

    A name alone has weight 1. Weights that add up to more than 1 are scaled down to that.
    """
    weights: dict[str, float] = {}
    known = {name.casefold(): name for name in names}
    blend = re.sub(" ?([=,]) ?", r"\1", " ".join((names[0] if voice is None else voice).split()))
    for part in re.split("[, ]", blend):
        typed, equals, number = part.partition("=")
        if not (name := typed if typed in names else known.get(typed.casefold())):
            raise UserError(f"this run has no voice {typed[:40]!r}. {suggest(typed[:40], names)}")
        if name in weights:
            raise UserError(f"the voice {name} is named twice.")
        try:
            weights[name] = float(number) if equals else 1.0
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] <= 1e6:
            raise UserError(
                f"a voice's weight is 0 or more, as in {name}=0.7, and not {number[:40]!r}."
            )
    if not (total := sum(weights.values())):
        raise UserError("give some voice a weight above 0. For the plain voice, use strength 0.")
    return {name: weights.get(name, 0.0) / max(1.0, total) for name in names}
