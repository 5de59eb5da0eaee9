"""The records that fit a model's length, so that it never learns to stop in mid-sentence."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from stylejax.data.loader import Corpora
from stylejax.data.text.clauses import CountTokens, fit_length

_TEXTS = {"dialogue": "responses", "style": "style sentences", "transfer": "transfer pairs"}

log = logging.getLogger(__name__)


class Whole(NamedTuple):
    """The records that fit, a note on those that did not if there are any, and those left out."""

    records: list[Any]
    note: str | None
    left_out: list[Any]


def fit_corpora(corpora: Corpora, split: str, count: CountTokens, limit: int) -> Corpora:
    """Returns the corpora with only whole texts in a split. For training, it says what went."""
    streams = dict(corpora.streams)
    for stream in (stream for stream in corpora.streams if stream not in ("test", "plain")):
        given = corpora[stream][split]
        records, note, _ = fit_records(stream, given, count, limit, corpora.language)
        if note and split == "train" and records:
            log.info(note)
        elif note and split == "train":
            log.warning(
                f"all {_texts(stream)} are over {limit} tokens, so the model learns their "
                "beginnings, and not how to end one. Raise its length."
            )
        streams[stream] = corpora[stream] | {split: records or given}
    return dataclasses.replace(corpora, streams=streams)


def _texts(stream: str) -> str:
    return _TEXTS.get(stream) or f"sentences of {stream}"


def fit_records(
    stream: str, given: Sequence[Any], count: CountTokens, limit: int, language: str = "en"
) -> Whole:
    texts = [record[-1] for record in given]
    if stream == "transfer":
        # The two sides' clauses need not correspond, so a pair stays whole or goes.
        lengths = map(max, count([pair.source for pair in given]), count(texts))
        parts = [(texts[at], at) for at, length in enumerate(lengths) if length <= limit]
    else:
        fitted = fit_length(texts, count, limit, stream == "dialogue", language)
        parts = list(zip(fitted.texts, fitted.origins, strict=True))
    records = [type(given[at])(*given[at][:-1], part) for part, at in parts]
    kept, split = {at for _, at in parts}, len({at for part, at in parts if part != texts[at]})
    left_out = [record for at, record in enumerate(given) if at not in kept]
    if not (long := split + len(left_out)):
        return Whole(records, None, [])
    done = "shortened to" if stream == "dialogue" else "split at"
    share = f"{long:,} of {len(given):,} {_texts(stream)} ({long / len(given):.1%})"
    fate = f"{split:,} {done} the end of a clause, " * bool(split) + f"{len(left_out):,} left out"
    return Whole(records, f"{share} are over {limit} tokens: {fate}.", left_out)
