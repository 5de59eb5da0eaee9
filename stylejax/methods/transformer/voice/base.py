"""What `voice` and `prompted` share: a chat model in its own format, with voices to choose from."""

import abc
import copy
import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences, map_chunks
from stylejax.data.batching.layout import lay_out
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.clauses import whole_sentences
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.search import Rules, Step
from stylejax.errors import UserError
from stylejax.methods.base import Encoding, Export, Method
from stylejax.methods.scoring import Likelihoods, chunk_rows, score, uncut
from stylejax.methods.strategies import Search
from stylejax.methods.transformer import start
from stylejax.methods.transformer.chat import PLAIN_TEMPLATE, Chat
from stylejax.methods.transformer.export.chat import merged_model
from stylejax.methods.transformer.prompts import Format, Prompt, template_format
from stylejax.methods.transformer.voice.blend import shares
from stylejax.methods.transformer.voice.config import ChatConfig
from stylejax.models.transformer import llama
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.causal import CausalModel, Weights
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.unstacked import with_views
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params
from stylejax.trees import Place, Tree

# Rows per jitted call, and the narrowest width that contexts are padded to.
_ROWS, _NARROWEST = 64, 64


class Speaker(NamedTuple):
    """The model in one voice at one strength. Its `weights` have a single blend."""

    chat: Chat
    prompt: Prompt
    weights: Weights


class ChatMethod(Method):
    config: ChatConfig
    many_voices = True
    protocol = "mpdl"
    stacks = start.STACKS
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}

    def __init__(self, config: Any, chat: Chat, prompt: Prompt, backbone: Backbone) -> None:
        super().__init__(config)
        self.chat, self.prompt, self.backbone = chat, prompt, backbone
        self.freezes = config.model.pretrained is not None
        banned = prompt.words.unprintable(backbone.architecture.vocabulary_size)
        self.rules = Rules(prompt.end, config.decode.max_length, 0, banned)
        # For each width of context. The wider they are, the fewer go together.
        self._searches = [
            Search(config.decode, self.rules, prompt.format.closing[-1], max(4, _ROWS >> doubling))
            for doubling in range(1 + _doublings(np.array(prompt.length + 1)))
        ]

    @abc.abstractmethod
    def speaker(self, params: Params, strength: float) -> Speaker:
        """In the voice that `decode.voice` names."""

    @classmethod
    def complete(cls, config: Any, given: Settings) -> Any:
        shares(config.decode.voice, config.voices)
        return config

    @classmethod
    def voices(cls, config: Any) -> list[str]:
        return [name for name, share in config.shares.items() if share]

    @classmethod
    def locate(cls, config: Any) -> Any:
        return start.locate(config)

    @classmethod
    def check(cls, config: Any) -> None:
        if config.model.pretrained:
            start.check_pretrained(config.model.pretrained, _positions(config), True)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        model = config.model
        if model.pretrained:
            loaded = (source := Pretrained(model.pretrained)).tokeniser()
            chat, tokeniser = Chat.of(loaded), loaded.backend_tokenizer
        else:
            words = start.fit_words(model.vocabulary_size, corpora)
            chat = Chat(PLAIN_TEMPLATE, {"eos_token": str(words.tokeniser.id_to_token(words.end))})
            tokeniser = words.tokeniser
        form, end = template_format(chat, tokeniser)
        words = Subwords(tokeniser, end, corpora.capitals, inline=True)
        needed = _positions(config, form)
        if model.pretrained:
            backbone = start.pretrained_backbone(source, words, needed, True)
        else:
            sizes = model.width, model.layers, model.heads
            backbone = Backbone(llama.config_for(len(words), max(needed, 2048), *sizes))
        prompt = Prompt(words, form, model.context_turns, model.context_length)
        return cls(config, chat, prompt, backbone)

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        prompt = Prompt.load(folder, config.model.context_turns, config.model.context_length)
        return cls(config, Chat.load(folder), prompt, Backbone.load(folder))

    def save(self, folder: Path) -> None:
        self.chat.save(folder)
        self.prompt.save(folder)
        self.backbone.save(folder)

    def pretrained(self, place: Place) -> Tree | None:
        name = self.config.model.pretrained
        return self.backbone.weights(name, place) if name else None

    def in_voice(self, voice: str) -> Self:
        shares(voice, self.config.voices)
        # The copy shares the compiled programs.
        other, decode = copy.copy(self), dataclasses.replace(self.config.decode, voice=voice)
        other.config = dataclasses.replace(self.config, decode=decode)
        return other

    def causal(self, form: Format, silent: bool = False) -> CausalModel:
        """A `silent` one is given no contexts: its user has said nothing."""
        opening = *form.opening, *(form.before_user if silent else ())
        return CausalModel(self.backbone.architecture, opening, tuple(form.closing))

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        _, prompt, weights = self.speaker(snapshot.params, strength)
        if self.freezes:
            weights = weights._replace(backbone=with_views(weights.backbone))
        begin = _starter(self.causal(prompt.format), self.rules.max_length + 1)
        tokens, lengths = prompt.contexts(contexts)
        doublings, replies = _doublings(lengths), [""] * len(contexts)
        language = self.config.data.language
        for doubling in np.unique(doublings):
            (rows,) = np.nonzero(doublings == doubling)
            some = Sentences(tokens[rows, : 1 + (_NARROWEST << doubling)], lengths[rows])
            dials = 0, self.config.decode.temperature, seed
            found = self._searches[doubling](begin, weights, some, *dials)
            for row, ids in zip(rows, found.unpadded(), strict=True):
                text = prompt.words.decode(ids)
                replies[row] = text if ids[-1] == prompt.end else whole_sentences(text, language)
        return replies

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        _, prompt, weights = self.speaker(snapshot.params, strength)
        form, targets = prompt.format, self._uncut(prompt, responses)
        begin = _starter(self.causal(form), targets.tokens.shape[1])
        tokens, lengths = prompt.contexts(contexts)
        sources = Sentences(tokens[:, : 1 + (_NARROWEST << _doublings(lengths).max())], lengths)
        return score(begin, weights, form.closing[-1], sources, targets, 0)

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        """Mean states, all in the plain voice and with no context."""
        _, prompt, weights = self.speaker(snapshot.params, 0)
        sentences = self._uncut(prompt, texts)
        work = functools.partial(_pool, self.causal(prompt.format, silent=True), weights)
        pooled = map_chunks(work, chunk_rows(sentences), sentences.lengths, sentences)
        return Encoding(pooled, pooled[:, :0])

    def export(self, snapshot: Snapshot) -> Export:
        return merged_model(self, self.speaker(snapshot.params, self.config.decode.strength))

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        """Returns a copy, and its parameters, with only the voices that `decode.voice` names."""
        kept = {name: share for name, share in self.config.shares.items() if share}
        voices = {name: voice for name, voice in self.config.data.voices.items() if name in kept}
        blend = ",".join(name if share == 1 else f"{name}={share}" for name, share in kept.items())
        other, data = self.in_voice(blend), dataclasses.replace(self.config.data, voices=voices)
        other.config = dataclasses.replace(other.config, data=data)
        return other, params

    def quoted(self, native: bool) -> list[str]:
        """Returns the lines of the user's text that an export has word for word."""
        return []

    def _uncut(self, prompt: Prompt, texts: Sequence[str]) -> Sentences:
        sentences, form = uncut(prompt, texts, self.rules.max_length), prompt.format
        room = self.backbone.architecture.positions - _positions(self.config, form)
        if sentences.lengths.max() - 1 > (most := room + self.rules.max_length):
            raise UserError(
                f"{texts[sentences.lengths.argmax()][:40]!r}... has more than the {most} tokens "
                "that this model has positions for. Shorten it."
            )
        return sentences


@functools.cache
def _starter(model: CausalModel, steps: int) -> Callable[..., Any]:
    """One for each model, since a search is compiled for each."""

    def begin(weights: Weights, contexts: Sentences, strength: ScalarLike) -> tuple[Step, Any]:
        return model.start(weights, jnp.zeros_like(contexts.lengths), contexts, steps)

    return begin


@functools.partial(jax.jit, static_argnums=0)
def _pool(model: CausalModel, weights: Weights, sentences: Sentences) -> Array:
    layout, blend = lay_out(sentences.real()), jnp.zeros_like(sentences.lengths)
    return layout.row_means(model.states(weights, blend, None, sentences, layout, len(layout.row)))


def _doublings(lengths: np.ndarray) -> np.ndarray:
    """Most contexts are far below the limit, and padding costs as much attention as words do."""
    return np.ceil(np.log2(np.maximum((lengths - 1) / _NARROWEST, 1))).astype(int)


def _positions(config: ChatConfig, form: Format | None = None) -> int:
    markup = len(form.opening) + len(form.closing) if form else 0
    return config.model.context_length + config.decode.max_length + markup
