"""What `voice` and `prompted` share: a chat model in its own format, with voices to choose from."""

import abc
import copy
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.clauses import whole_sentences
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.methods.base import Encoding, Export, Method
from stylejax.methods.scoring import Likelihoods, uncut
from stylejax.methods.transformer import start
from stylejax.methods.transformer.chat import PLAIN_TEMPLATE, Chat
from stylejax.methods.transformer.export.chat import merged_model
from stylejax.methods.transformer.network import Weights
from stylejax.methods.transformer.prompts import Format, Prompt, template_format
from stylejax.methods.transformer.responder import Decoder, Responder, pool
from stylejax.methods.transformer.voice.blend import shares
from stylejax.methods.transformer.voice.config import ChatConfig
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.families import llama
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.seq2seq import Seq2Seq
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params
from stylejax.trees import Place, Tree


class Speaker(NamedTuple):
    """The model in one voice at one strength. Its `weights` have a single blend."""

    chat: Chat
    prompt: Prompt
    weights: Weights


class ChatMethod(Method):
    config: ChatConfig
    many_voices = True
    protocol = "mpdl"
    layer_paths = start.LAYER_PATHS
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}

    def __init__(self, config: Any, chat: Chat, prompt: Prompt, backbone: Backbone) -> None:
        super().__init__(config)
        self.chat, self.prompt, self.backbone = chat, prompt, backbone
        self.freezes = config.model.pretrained is not None
        banned = prompt.words.unprintable(backbone.architecture.vocabulary_size)
        self.rules = Rules(prompt.end, config.decode.max_length, 0, banned)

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

    def module(self, form: Format, silent: bool = False) -> Seq2Seq:
        """Returns the model for that format. A `silent` one's user has said nothing."""
        opening, closing = tuple(form.opening), tuple(form.closing)
        if silent:
            opening, closing = (*opening, *form.before_user, *closing[:-1]), closing[-1:]
        return Seq2Seq(self.backbone.architecture, self.prompt.end, "prefix", 0, opening, closing)

    def responder(self, params: Params, strength: float) -> tuple[Prompt, Responder]:
        # The strength is in the speaker's prompt or weights.
        _, prompt, weights = self.speaker(params, strength)
        module = self.module(prompt.format)
        return prompt, Responder(module, Decoder(module), weights, strength=0)

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        prompt, responder = self.responder(snapshot.params, strength)
        found = responder.write(prompt.contexts(contexts), self.config.decode, self.rules, seed)
        return [
            text if ids[-1] == prompt.end else whole_sentences(text, self.config.data.language)
            for text, ids in zip(prompt.texts(found), found.unpadded(), strict=True)
        ]

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        prompt, responder = self.responder(snapshot.params, strength)
        return responder.score(prompt.contexts(contexts), self._uncut(prompt, responses))

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        _, prompt, weights = self.speaker(snapshot.params, 0)
        sentences = self._uncut(prompt, texts)
        pooled = pool(self.module(prompt.format, silent=True), weights, sentences)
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


def _positions(config: ChatConfig, form: Format | None = None) -> int:
    markup = len(form.opening) + len(form.closing) if form else 0
    return config.model.context_length + config.decode.max_length + markup
