"""The vocabulary, network and batches of every recurrent method."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from stylejax.data.batching.batches import HostShard, Sentences
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.tokenisers.words import END, START, TURN, UNKNOWN, Vocabulary
from stylejax.decoding.search import Rules, Step
from stylejax.methods.base import Method
from stylejax.methods.recurrent.batch import Plan, RecurrentFeed
from stylejax.methods.recurrent.config import RecurrentConfig
from stylejax.models.recurrent.latent import LatentModel
from stylejax.training.task import Feed, Reads

VOCABULARY = "vocabulary.json"


class RecurrentMethod(Method):
    config: RecurrentConfig
    streams = ("dialogue", "style")
    protocol = "latent"

    def __init__(self, config: RecurrentConfig, words: Vocabulary) -> None:
        self.config, self.words, sizes = config, words, config.model
        self.model = LatentModel(
            vocabulary_size=len(words),
            embedding_size=sizes.embedding_size,
            width=sizes.width,
            layers=sizes.layers,
            cell=sizes.cell,
            dropout=sizes.dropout,
            word_dropout=sizes.word_dropout,
            tie_output=sizes.tie_output,
            latent_every_step=sizes.latent_every_step,
        )

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return cls(config, fit_vocabulary(config, corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        return cls(config, Vocabulary.load(folder / VOCABULARY))

    def save(self, folder: Path) -> None:
        self.words.save(folder / VOCABULARY)

    def feed(self, corpora: Corpora, split: str, shard: HostShard) -> Feed:
        return RecurrentFeed(self.config, self.words, corpora, split, self.plan, shard)

    @abc.abstractmethod
    def plan(self, reads: Reads) -> Plan:
        """The packings that `forward` needs."""


def fit_vocabulary(config: RecurrentConfig, corpora: Corpora) -> Vocabulary:
    # A turn that is also some pair's response is counted there, and only there.
    responses = corpora.responses("train")
    turns = {turn for record in corpora["dialogue"]["train"] for turn in record.context}
    texts = [*responses, *sorted(turns.difference(responses)), *corpora.stylistic("train")]
    return Vocabulary.fit(texts, config.model.vocabulary_size, corpora.capitals)


def encode_contexts(
    config: RecurrentConfig, words: Vocabulary, contexts: Sequence[Context]
) -> Sentences:
    return words.encode_contexts(contexts, config.model.context_turns, config.model.context_length)


def reply_rules(config: RecurrentConfig) -> Rules:
    return Rules(
        END,
        config.model.response_length,
        config.decode.min_length,
        (START, UNKNOWN, TURN),
        config.decode.no_repeat_ngram,
    )


def decoder_step(model: LatentModel, params: Any) -> Step:
    def step(state: Any, previous: Any) -> Any:
        return model.apply({"params": params}, state, previous, method="step")

    return step
