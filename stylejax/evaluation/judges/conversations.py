"""The text that a relevance judge may learn from."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from stylejax.data.loader import Corpora
from stylejax.data.overlap import unseen
from stylejax.data.records import MOST_TURNS, Case, Context, Dialogue, Transfer, pairs
from stylejax.errors import UserError

# The fingerprints of contexts whose replies people have rated. Most stand in DailyDialog's training
# split, and a judge that had seen them could not be measured on them.
RATED = Path(__file__).with_name("rated.txt")

_LEAST_CONVERSATIONS = 20


class Conversations(NamedTuple):
    """A style sentence that has no plain version is a pair of `voices` with an empty source."""

    train: list[Context]
    voices: list[Transfer]
    test: list[Dialogue]


def gather(corpora: Corpora, cases: Iterable[Case] = ()) -> Conversations:
    """Returns the judge's text, without any conversation that has a held-out or `cases` exchange.

    The loader leaves such an exchange out, but it would still stand in the contexts that follow it.
    """
    dialogue, rated = corpora["dialogue"], set(RATED.read_text().split())
    held_out = [*dialogue["validation"], *dialogue["test"]]
    held_out += [Dialogue(case.context, reply) for case in cases for reply in case.references]
    held_out = [pair for turns in join_up(held_out) for pair in pairs(list(turns))]
    joined = [turns for turns in join_up(dialogue["train"]) if rated.isdisjoint(_hashes(turns))]
    new = iter(unseen([pair for turns in joined for pair in pairs(list(turns))], held_out))
    train = [turns for turns in joined if min(islice(new, len(turns) - 1))]
    if len(train) < _LEAST_CONVERSATIONS or len(dialogue["test"]) < 2:
        raise UserError(
            f"a relevance judge needs {_LEAST_CONVERSATIONS} conversations that share no exchange "
            f"with a held-out one, and 2 pairs to test on. data.dialogue has {len(train)} and "
            f"{len(dialogue['test'])}. Try data.dialogue=dailydialog."
        )
    voices: list[Transfer] = []
    if "transfer" in corpora.streams:
        voices = corpora["transfer"]["train"]
    elif "style" in corpora.streams:
        voices = [Transfer("", text) for text in corpora.stylistic("train")]
    return Conversations(train, voices, dialogue["test"])


def join_up(records: Iterable[Dialogue]) -> list[Context]:
    """Returns the distinct conversations that these pairs were cut from."""
    found: list[list[str]] = []
    by_context: dict[Context, list[str]] = {}
    for context, response in records:
        if (turns := by_context.pop(context, None)) is None:
            found.append(turns := list(context))
        turns.append(response)
        by_context[tuple(turns[-MOST_TURNS:])] = turns
    return list(dict.fromkeys(map(tuple, found)))


def fingerprint(context: Sequence[str]) -> str:
    """Returns a hash of the letters and digits in a context's last two turns."""
    letters = re.sub(r"\W", "", "".join(context[-2:]).lower())
    return hashlib.sha256(letters.encode()).hexdigest()[:10]


def _hashes(turns: Context) -> list[str]:
    return [fingerprint(some) for some in (turns[:1], *pairwise(turns))]
