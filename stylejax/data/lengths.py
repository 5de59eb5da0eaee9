"""The records that fit a model's length, so that it never learns to stop in mid-sentence."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from stylejax.data.loader import Corpora
from stylejax.data.records import Dialogue, Sentence
from stylejax.data.text.clauses import CountTokens, fit_length

_TEXTS = {"dialogue": "responses", "style": "style sentences", "transfer": "transfer pairs"}

log = logging.getLogger(__name__)


class Whole(NamedTuple):
    """`note` says what did not fit, if anything."""

    records: list[Any]
    note: str | None
    left_out: list[Any]


def fit_corpora(corpora: Corpora, split: str, count: CountTokens, limit: int) -> Corpora:
    """`corpora`, with only whole texts to write in that split. For training, it says what went."""
    streams = dict(corpora.streams)
    for stream in (stream for stream in corpora.streams if stream not in ("test", "plain")):
        records, note, _ = fit_records(
            stream, corpora[stream][split], count, limit, corpora.language
        )
        if note and split == "train" and records:
            log.info(note)
        elif note and split == "train":
            log.warning(
                "all %s are over %d tokens, so the model learns their beginnings, and not how to "
                "end one. Raise its length.",
                _texts(stream),
                limit,
            )
        streams[stream] = corpora[stream] | {split: records or corpora[stream][split]}
    return dataclasses.replace(corpora, streams=streams)


def _texts(stream: str) -> str:
    return _TEXTS.get(stream) or f"sentences of {stream}"


def fit_records(
    stream: str, given: Sequence[Any], count: CountTokens, limit: int, language: str = "en"
) -> Whole:
    if stream == "transfer":
        # The two sides' clauses need not correspond.
        lengths = zip(*(count([pair[side] for pair in given]) for side in (0, 1)), strict=True)
        origins = [at for at, both in enumerate(lengths) if max(both) <= limit]
        records = [given[at] for at in origins]
        split, left_out = 0, len(given) - len(records)
    else:
        texts = [record[-1] for record in given]
        only_opening = stream == "dialogue"
        texts, origins, split, left_out = fit_length(texts, count, limit, only_opening, language)
        records = [
            Dialogue(given[at].context, text) if stream == "dialogue" else Sentence(text)
            for at, text in zip(origins, texts, strict=True)
        ]
    if not (long := split + left_out):
        return Whole(records, None, [])
    done = "shortened to" if stream == "dialogue" else "split at"
    return Whole(
        records,
        f"{long:,} of {len(given):,} {_texts(stream)} ({long / len(given):.1%}) are over {limit} "
        f"tokens: {f'{split:,} {done} the end of a clause, ' * bool(split)}{left_out:,} left out.",
        [given[at] for at in sorted(set(range(len(given))) - set(origins))],
    )
