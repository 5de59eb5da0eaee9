"""What a transformer's run starts from: a pretrained model, or a small random one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from stylejax.data.batching.batches import Sentences
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.clauses import whole_sentences
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.methods.base import Assets
from stylejax.methods.responder import encode_whole
from stylejax.methods.transformer import prompts
from stylejax.methods.transformer.chat import PLAIN_TEMPLATE, Chat, Message
from stylejax.methods.transformer.config import NetworkConfig
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.families import gpt2, llama
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.seq2seq import FIRST, Seq2Seq
from stylejax.trees import Place, Tree

# A method keeps a `Transformer`'s layers at these paths, whether they are frozen or trained.
LAYER_PATHS = r"(frozen|model/(\w+/)?backbone)/layers/"


@dataclass(frozen=True)
class TransformerAssets(Assets):
    """A backbone, the prompt that it reads, and the rules of what it may write."""

    config: Any
    prompt: prompts.Prompt
    backbone: Backbone
    rules: Rules
    first = FIRST

    @classmethod
    def freezes(cls, config: Any) -> bool:
        return bool(config.model.pretrained and (_is_chat(config) or config.model.lora.rank))

    @classmethod
    def locate(cls, config: Any) -> Any:
        """A run with frozen weights must find them from any working folder."""
        model = config.model
        if cls.freezes(config) and (folder := Path(model.pretrained).expanduser()).is_dir():
            model = replace(model, pretrained=str(folder.resolve()))
        return replace(config, model=model)

    @classmethod
    def check(cls, config: Any) -> None:
        if config.model.pretrained:
            # Until the tokeniser is read, the only markup that is known is the domains' tokens.
            source = _open_pretrained(config, markup=0 if _is_chat(config) else 2)
            _ = config.model.load_weights and source.files

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        model, prompt = config.model, fit_prompt(config, corpora)
        if not model.pretrained:
            # A random chat model is a Llama, whose positions cost no parameters.
            family, fewest = (llama, 2048) if prompt.chat else (gpt2, 0)
            positions = max(_positions(config, prompt.markup), fewest)
            sizes = len(prompt.words), positions, model.width, model.layers, model.heads
            return cls._of(config, prompt, Backbone(family.config_for(*sizes)))
        source = _open_pretrained(config, prompt.markup)
        backbone = Backbone.of(source) if model.load_weights else Backbone(source.config)
        if len(prompt.words) > (size := backbone.architecture.vocabulary_size):
            raise UserError(
                f"model.pretrained: {source.name}'s tokeniser has {len(prompt.words)} tokens, and "
                f"its model only {size}. Give a folder in which the two belong together."
            )
        return cls._of(config, prompt, backbone)

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        limits = config.model.context_turns, _lengths(config)[0]
        prompt = prompts.Prompt.load(folder, *limits, with_chat=_is_chat(config))
        return cls._of(config, prompt, Backbone.load(folder))

    @classmethod
    def _of(cls, config: Any, prompt: prompts.Prompt, backbone: Backbone) -> Self:
        banned = prompt.words.unprintable(backbone.architecture.vocabulary_size)
        return cls(config, prompt, backbone, Rules(prompt.end, _lengths(config)[1], 0, banned))

    def save(self, folder: Path) -> None:
        self.prompt.save(folder)
        self.backbone.save(folder)

    def weights(self, place: Place) -> Tree | None:
        name, wanted = self.config.model.pretrained, self.config.model.load_weights
        return self.backbone.weights(name, place) if name and wanted else None

    def with_preamble(self, messages: Sequence[Message]) -> Self:
        """Returns a chat model's assets, with these messages before those of any conversation."""
        assert self.prompt.chat
        chat, words = replace(self.prompt.chat, preamble=messages), self.prompt.words
        form, _ = prompts.template_format(chat, words.tokeniser, words.inline)
        return replace(self, prompt=replace(self.prompt, format=form, chat=chat))

    def with_limits(self, source: int, reply: int) -> Self:
        """Returns the assets for sources and replies of at most so many tokens."""
        prompt, rules = replace(self.prompt, length=source), replace(self.rules, max_length=reply)
        return replace(self, prompt=prompt, rules=rules)

    def without_context(self) -> Self:
        """Returns a chat model's assets for a user who said nothing, which is all one opening."""
        form = self.prompt.format
        opening = *form.opening, *form.before_user, *form.closing[:-1]
        form = form._replace(opening=opening, closing=form.closing[-1:])
        return replace(self, prompt=replace(self.prompt, format=form))

    def module(self, **options: Any) -> Seq2Seq:
        """Returns the backbone as a module that puts the prompt's markup around each source."""
        form, sizes = self.prompt.format, self.backbone.architecture
        options |= {"opening": tuple(form.opening), "closing": tuple(form.closing)}
        return Seq2Seq(sizes, self.prompt.end, self.config.model.conditioning, **options)

    def contexts(self, contexts: Sequence[Context]) -> Sentences:
        return self.prompt.contexts(contexts)

    def whole(self, texts: Sequence[str], source_lengths: Any = 0) -> Sentences:
        """Encodes the texts with no cut, if the backbone has positions for them after sources."""
        sentences = encode_whole(self.prompt, texts, self.rules.max_length)
        needed = _positions(self.config, self.prompt.markup, source_lengths, sentences.lengths - 1)
        if (over := needed - self.backbone.architecture.positions).max() > 0:
            raise UserError(
                f"{texts[over.argmax()][:40]!r}... is too long for this model's positions, by "
                f"{over.max()} of its tokens. Shorten it."
            )
        return sentences

    def texts(self, replies: Sentences) -> list[str]:
        """A chat model's reply that did not end is trimmed back to its last whole sentence."""
        trims, language = self.prompt.chat is not None, self.config.data.language
        return [
            whole_sentences(text, language) if trims and ids[-1] != self.prompt.end else text
            for text, ids in zip(self.prompt.texts(replies), replies.unpadded(), strict=True)
        ]


def fit_prompt(config: Any, corpora: Corpora) -> prompts.Prompt:
    """Returns a pretrained model's tokeniser and format, or else fits a tokeniser."""
    model, chat, form, beginning = config.model, None, None, []
    if model.pretrained:
        loaded = (source := Pretrained(model.pretrained)).tokeniser()
        tokeniser, end, beginning = loaded.backend_tokenizer, loaded.eos_token_id, loaded.encode("")
        # Older copies of DialoGPT have no chat template, and say what they are only in a config.
        tasks = source.config.get("task_specific_params") or {}
        if _is_chat(config):
            chat = Chat.of(loaded)
        elif "conversational" in tasks or "dialogpt" in source.name.lower():
            form = prompts.dialogpt_format(end)
        elif loaded.chat_template:
            form, end = prompts.chat_format(Chat.of(loaded), tokeniser)
    else:
        fitted = _fit_subwords(model.vocabulary_size, corpora)
        tokeniser, end = fitted.tokeniser, fitted.end
        if _is_chat(config):
            chat = Chat(PLAIN_TEMPLATE, {"eos_token": str(tokeniser.id_to_token(end))})
    if chat:
        form, end = prompts.template_format(chat, tokeniser)
    if end is None:
        raise UserError(f"model.pretrained: {model.pretrained}'s tokeniser has no end token.")
    words = Subwords(tokeniser, end, corpora.capitals, inline=True, multiline=bool(chat))
    form = form or prompts.plain_format(words, beginning[:1])
    return prompts.Prompt(words, form, model.context_turns, _lengths(config)[0], chat)


def _fit_subwords(size: int, corpora: Corpora) -> Subwords:
    """A tokeniser lists the words that it saw, so other people's messages are kept from it."""
    account = corpora.accounts.get("dialogue")
    pairs = [] if account and account.others_in_context else corpora["dialogue"]["train"]
    turns = dict.fromkeys(turn for pair in pairs for turn in pair.context)
    texts = [*turns, *corpora.responses("train"), *corpora.stylistic("train")]
    return Subwords.fit(texts, size, corpora.capitals)


def _open_pretrained(config: Any, markup: int) -> Pretrained:
    """Returns the pretrained model, if it has positions for the longest prompt and reply."""
    source, needed = Pretrained(config.model.pretrained), _positions(config, markup)
    if needed > (had := Backbone(source.config).architecture.positions):
        raise UserError(
            f"a prompt with its reply needs {needed} positions, and {source.name} has {had}. "
            "Lower model.length, or any model.context_length."
        )
    return source


def _positions(config: Any, markup: int, *lengths: Any) -> Any:
    """Returns the positions that a source and a target of those lengths, or the longest, take."""
    source, target = lengths or _lengths(config)
    return markup + source * (config.model.conditioning == "prefix") + target


def _lengths(config: Any) -> tuple[int, int]:
    """Returns the most tokens of a context, and of a reply."""
    if _is_chat(config):
        return config.model.context_length, config.decode.max_length
    return config.model.length, config.model.length


def _is_chat(config: Any) -> bool:
    """A chat model is read in its own format, with no tokens for the domains."""
    return not isinstance(config.model, NetworkConfig)
