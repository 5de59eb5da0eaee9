"""The transformer methods' batches: their rows, the passes over them, and their fixed shapes."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from stylejax.data.batching.batches import HostShard, Sentences, draw_rows
from stylejax.data.lengths import fit_corpora
from stylejax.data.loader import Corpora
from stylejax.data.text.clauses import fit_length
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.methods.transformer.config import TransformerConfig
from stylejax.methods.transformer.prompts import Prompt
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Capacity
from stylejax.training.task import Reads, Rollouts

FORWARD, BACKWARD = "forward", "backward"

# The fields of `Rows`, and the two kinds of rollout.
DOMAIN_OF = {
    **dict.fromkeys(["context", "last_turn", "nothing", "imagined_context"], CONTEXT),
    **dict.fromkeys(["response", "plain"], PLAIN),
    **dict.fromkeys(["styled", "stylistic", "imagined_styled"], STYLED),
}

# A batch's tokens are listed in arrays that hold so many standard deviations above their mean.
_HEADROOM = 5


class Pass(NamedTuple):
    """A mapping that a network is trained on. Its source and target are keys of `DOMAIN_OF`."""

    network: str
    source: str
    target: str


Passes = Mapping[str, Pass]


class Rows(NamedTuple):
    """A dialogue pair, a style sentence and, if there are any, a transfer pair per example.

    A network reads a `context`, which keeps its end. It writes a `last_turn`, from the start.
    """

    context: Sentences
    response: Sentences
    stylistic: Sentences
    plain: Sentences | None
    styled: Sentences | None
    last_turn: Sentences

    @property
    def nothing(self) -> Sentences:
        """A language model's source."""
        return empty(len(self.context.lengths))


class Batch(NamedTuple):
    """A capacity of None lists every cell, padding and all."""

    rows: Rows
    example_index: Int[np.ndarray, " batch"]
    capacity: Capacity | None
    rollouts: Rollouts


def by_network(passes: Passes, reads: Reads, has_pairs: bool) -> dict[str, Passes]:
    """The passes that some term reads, and that there is text for."""
    grouped: dict[str, dict[str, Pass]] = {}
    for name, each in passes.items():
        if name in reads and (has_pairs or each.target not in ("plain", "styled")):
            grouped.setdefault(each.network, {})[name] = each
    return dict(grouped)


def last_hop(rollout: Sentences) -> Sentences:
    return rollout.take(np.s_[:, -1])


def empty(rows: int) -> Sentences:
    return Sentences(np.zeros((rows, 1), np.int32), np.zeros(rows, np.int32))


class TransformerFeed:
    """Shapes depend on the corpora's lengths, and not on the seed, the step or the rollouts."""

    def __init__(
        self,
        config: TransformerConfig,
        prompt: Prompt,
        corpora: Corpora,
        split: str,
        passes: Passes,
        shard: HostShard,
    ) -> None:
        count = token_counter(prompt)
        corpora = fit_corpora(corpora, split, count, prompt.length)
        contexts = [record.context for record in corpora["dialogue"][split]]
        turns = [context[-1] for context in contexts]
        fitted = fit_length(
            turns, count, prompt.length, only_opening=True, language=corpora.language
        )
        whole = dict(zip(fitted.origins, fitted.texts, strict=True))
        self._streams = {
            "dialogue": {
                "context": prompt.contexts(contexts),
                "last_turn": prompt.sentences(whole.get(*each) for each in enumerate(turns)),
                "response": prompt.sentences(corpora.responses(split)),
            },
            "style": {"stylistic": prompt.sentences(corpora.stylistic(split))},
        }
        if config.data.transfer:
            plain, styled = map(prompt.sentences, zip(*corpora["transfer"][split], strict=True))
            self._streams["transfer"] = {"plain": plain, "styled": styled}
        self._config, self._passes, self._shard = config, passes, shard
        self._typical: dict[tuple[str, ...], int] = {}

    def __call__(self, step: int, reads: Reads) -> Batch:
        size = self._config.train.batch_size
        drawn = draw_rows(self._streams, self._config.seed, size, step)
        networks = by_network(self._passes, reads, "plain" in drawn)
        each = [self._capacity(passes, drawn) for passes in networks.values()]
        # One for all the networks, so that those of one shape share their traced code.
        sizes = zip(*map(dataclasses.astuple, filter(None, each)), strict=True)
        capacity = Capacity(*map(max, sizes)) if each and all(each) else None
        rows = Rows._make(map(drawn.get, Rows._fields))
        return jax.tree.map(self._shard.own, Batch(rows, np.arange(size), capacity, {}))

    def _capacity(self, passes: Passes, drawn: Mapping[str, Sentences]) -> Capacity | None:
        """The usual one, unless any host's part of this batch is too full for it."""
        _, sources, targets = zip(*passes.values(), strict=True)
        sizes, longest = [], self._config.model.length + 1
        examples = self._shard.examples(self._config.train.batch_size)
        for fields in (sources, targets, sources + targets):
            known = tuple(field for field in fields if field in drawn)
            if known not in self._typical:
                self._typical[known] = self._bound(known, examples)
            tokens = sum((self._shard.cut(drawn[field].lengths).sum(1) for field in known), 0)
            if np.max(tokens) > self._typical[known]:
                return None
            rollouts = sum(field.startswith("imagined") for field in fields)
            sizes.append(self._typical[known] + rollouts * examples * longest)
        return Capacity(*[*sizes, len(passes)])

    def _bound(self, fields: Sequence[str], examples: int) -> int:
        totals = [
            np.atleast_1d(sum(stream[field].lengths for field in fields if field in stream))
            for stream in self._streams.values()
        ]
        mean, variance, most = (examples * sum(map(it, totals)) for it in (np.mean, np.var, np.max))
        return int(min(most, math.ceil(mean + _HEADROOM * variance**0.5)))
