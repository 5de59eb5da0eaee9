"""A method on a vocabulary of words, which needs only a network and its terms."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ScalarLike
from pydantic import Field

from stylejax.config.schema import Config, Length, Section
from stylejax.data.batching.batches import Sentences
from stylejax.data.lengths import fit_corpora
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.data.tokenisers.words import END, START, TURN, UNKNOWN, Vocabulary
from stylejax.decoding.search import Rules, Step
from stylejax.errors import UserError
from stylejax.methods.base import Method, Streams
from stylejax.methods.scoring import Likelihoods, score, uncut
from stylejax.methods.strategies import Search, SearchConfig
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, PerExample
from stylejax.trees import Tree

VOCABULARY = "vocabulary.json"

# Rows per jitted call.
_ROWS = 256


@dataclass(frozen=True)
class WordModelConfig(Section):
    """The defaults are those of Zhu et al. 2021."""

    vocabulary_size: Annotated[int, Field(ge=5, le=10**6)] = 20_001
    context_turns: Length = 2
    context_length: Length = 90
    response_length: Length = 30


@dataclass(frozen=True)
class VocabularyConfig(Config):
    """With any way of decoding."""

    model: WordModelConfig = WordModelConfig()

    def __post_init__(self) -> None:
        if self.decode.min_length > self.model.response_length:
            raise ValueError("decode.min_length must not be more than model.response_length.")


@dataclass(frozen=True)
class WordConfig(VocabularyConfig):
    decode: SearchConfig = SearchConfig()


class WordMethod(Method):
    """Its rows are a `context`, a `response` and, with a style, a `stylistic` sentence.

    Given `start`, it replies and scores replies.
    """

    config: VocabularyConfig
    config_type: ClassVar[type[VocabularyConfig]] = WordConfig

    def __init__(self, config: VocabularyConfig, words: Vocabulary) -> None:
        super().__init__(config)
        self.words = words

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return cls(config, fit_vocabulary(config, corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        return cls(config, Vocabulary.load(folder / VOCABULARY))

    def save(self, folder: Path) -> None:
        self.words.save(folder / VOCABULARY)

    def tokenise(self, corpora: Corpora, split: str) -> Streams:
        words, length = self.words, self.config.model.response_length
        corpora = fit_corpora(corpora, split, token_counter(words), length)
        contexts = [record.context for record in corpora["dialogue"][split]]
        streams = {
            "dialogue": {
                "context": encode_contexts(self.config, words, contexts),
                "response": words.encode_sentences(corpora.responses(split), length),
            }
        }
        if corpora.voices:
            stylistic = words.encode_sentences(corpora.stylistic(split), length)
            streams["style"] = {"stylistic": stylistic}
        return streams

    def start(self, params: Tree, contexts: Sentences, strength: ScalarLike) -> tuple[Step, Any]:
        """Given the model's parameters: `step(state, previous) -> (logits, state)`, and a state."""
        raise UserError(f"{type(self).__name__} needs `start`, or a `respond` of its own.")

    def teacher_force(
        self, params: Tree, contexts: Sentences, targets: Sentences, strength: ScalarLike
    ) -> PerExample:
        """For `forward`: each target's mean log-probability per token, by `start`."""
        step, state = self.start(params, contexts, strength)

        def advance(state: Any, tokens: tuple[Array, Array]) -> tuple[Any, Array]:
            logits, state = step(state, tokens[0])
            return state, -optax.softmax_cross_entropy_with_integer_labels(logits, tokens[1])

        wanted = jnp.asarray(targets.tokens).T
        previous = jnp.roll(wanted, 1, axis=0).at[0].set(START)
        return jax.lax.scan(advance, state, (previous, wanted))[1].T.mean(1, where=targets.real())

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        decode, encoded = self.config.decode, encode_contexts(self.config, self.words, contexts)
        assert isinstance(decode, SearchConfig)
        dials = strength, decode.temperature, seed
        replies = self.search(self.start, snapshot.params[MODEL], encoded, *dials)
        return [self.words.decode(ids) for ids in replies.unpadded()]

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        pairs = self.encode_pairs(contexts, responses)
        return score(self.start, snapshot.params[MODEL], START, *pairs, strength)

    def encode_pairs(
        self, contexts: Sequence[Context], responses: Sequence[str]
    ) -> tuple[Sentences, Sentences]:
        whole = uncut(self.words, responses, self.config.model.response_length)
        return encode_contexts(self.config, self.words, contexts), whole

    @functools.cached_property
    def search(self) -> Search:
        assert isinstance(self.config.decode, SearchConfig)
        return Search(self.config.decode, reply_rules(self.config), START, _ROWS)


def fit_vocabulary(config: VocabularyConfig, corpora: Corpora) -> Vocabulary:
    # A turn that is also some pair's response is counted there, and only there.
    responses = corpora.responses("train")
    turns = {turn for record in corpora["dialogue"]["train"] for turn in record.context}
    styled = corpora.stylistic("train") if corpora.voices else []
    texts = [*responses, *sorted(turns.difference(responses)), *styled]
    return Vocabulary.fit(texts, config.model.vocabulary_size, corpora.capitals, corpora.language)


def encode_contexts(
    config: VocabularyConfig, words: Vocabulary, contexts: Sequence[Context]
) -> Sentences:
    return words.encode_contexts(contexts, config.model.context_turns, config.model.context_length)


def reply_rules(config: VocabularyConfig) -> Rules:
    return Rules(
        END,
        config.model.response_length,
        config.decode.min_length,
        (START, UNKNOWN, TURN),
        config.decode.no_repeat_ngram,
    )
