"""What a config's model would see of its corpora."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stylejax.data.formats.options import Skipped
from stylejax.data.lengths import fit_records
from stylejax.data.loader import Corpora
from stylejax.data.overlap import unseen
from stylejax.data.records import texts
from stylejax.data.tokenisers.arrays import BLOCK, Tokeniser, token_counter
from stylejax.data.tokenisers.words import UNKNOWN, Vocabulary
from stylejax.errors import UserError
from stylejax.methods.transformer.assets import fit_prompt
from stylejax.methods.transformer.config import NetworkConfig
from stylejax.methods.words import WordAssets, WordModelConfig

log = logging.getLogger(__name__)


class Lengths(NamedTuple):
    """A field's tokens in the training split. `over` is a share of texts, `unknown` of tokens."""

    field: str
    median: int
    percentile_95: int
    longest: int
    limit: int
    over: float
    unknown: float
    unknown_held_out: float


class Overlap(NamedTuple):
    """How many held-out records are trained on, case and punctuation aside."""

    name: str
    records: int
    trained_on: int


def lengths(config: Any, corpora: Corpora) -> tuple[list[Lengths], list[str]]:
    """And what becomes of the texts that are too long to write."""
    if not (found := _tokeniser(config, corpora)):
        return [], []
    model, rows, notes = config.model, [], []
    words, limits = found
    for stream, splits in corpora.streams.items():
        train, held_out = splits["train"], splits["validation"] + splits["test"]
        for at, field in enumerate(train[0]._fields if train else ()):
            (sizes, unknown), (_, unknown_held_out) = (
                _measure(words, [record[at] for record in some], model.context_turns)
                for some in (train, held_out)
            )
            limit = limits[field != "context"]
            median, most, longest = np.percentile(sizes, [50, 95, 100], method="inverted_cdf")
            row = Lengths(
                f"{stream} {field}",
                *(int(median), int(most), int(longest), limit),
                *(float(np.mean(np.array(sizes) > limit)), unknown, unknown_held_out),
            )
            rows.append(row)
        count = token_counter(words)
        if train and (note := fit_records(stream, train, count, limits[1], corpora.language).note):
            notes.append(note)
    return rows, notes


def left_out(config: Any, corpora: Corpora) -> Iterator[tuple[str, Skipped]]:
    """By stream, what reading passed over, and the training records that are too long."""
    found = _tokeniser(config, corpora)
    for stream, account in corpora.accounts.items():
        yield from ((stream, each) for each in account.skipped)
        if found and (train := corpora[stream]["train"]):
            words, (_, limit) = found
            fitted = fit_records(stream, train, token_counter(words), limit, corpora.language)
            for record in fitted.left_out:
                yield stream, Skipped("", f"over {limit} tokens", " -> ".join(texts(record)))


def _tokeniser(config: Any, corpora: Corpora) -> tuple[Tokeniser, tuple[int, int]] | None:
    """With the most tokens that the model reads, and that it writes."""
    if isinstance(model := getattr(config, "model", None), WordModelConfig):
        return WordAssets.fit(config, corpora).words, (model.context_length, model.response_length)
    if not isinstance(model, NetworkConfig):
        return None
    try:
        return fit_prompt(config, corpora), (model.length, model.length)
    except UserError as error:
        log.warning("no lengths, since they need the tokeniser: %s", error)
        return None


def overlaps(corpora: Corpora) -> Iterator[Overlap]:
    for stream, splits in corpora.streams.items():
        train = corpora["dialogue" if stream == "test" else stream]["train"]
        for split in ("validation", "test"):
            if held := splits[split]:
                name = "data.test" if stream == "test" else f"{stream} {split}"
                yield Overlap(name, len(held), unseen(held, train).count(False))


def examples(corpora: Corpora, stream: str, count: int = 3) -> list[Any]:
    """Spread over the corpus, whose first records are often a title page."""
    records = corpora[stream]["train"] or corpora[stream]["test"]
    places = {(2 * at + 1) * len(records) // (2 * count) for at in range(count)}
    return [records[at] for at in sorted(places) if records]


def _measure(words: Tokeniser, values: Sequence[Any], turns: int) -> tuple[list[int], float]:
    """Each text's length, and the share of all their tokens that is the unknown word."""
    sizes: list[int] = []
    unknown = 0
    for start in range(0, len(values), BLOCK):
        some = values[start : start + BLOCK]
        if isinstance(some[0], str):
            rows = words.sentence_ids(some)
        else:
            rows = words.context_ids(context[-turns:] for context in some)
        sizes += map(len, rows)
        unknown += sum(row.count(UNKNOWN) for row in rows) if isinstance(words, Vocabulary) else 0
    return sizes, unknown / max(1, sum(sizes))
