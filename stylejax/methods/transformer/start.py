"""What a run starts from: a pretrained model, or a small random one with a tokeniser of its own."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.errors import UserError
from stylejax.methods.transformer import prompts
from stylejax.methods.transformer.chat import Chat
from stylejax.methods.transformer.config import BackboneConfig
from stylejax.methods.transformer.prompts import Prompt
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.families import gpt2
from stylejax.models.transformer.hub import Pretrained

# Where a method keeps a `Transformer`'s layers, whether frozen or trained.
LAYER_PATHS = r"(frozen|model/(\w+/)?backbone)/layers/"


def locate(config: Any) -> Any:
    """A run with frozen weights must find them from any working folder."""
    model = config.model
    if model.pretrained and (folder := Path(model.pretrained).expanduser()).is_dir():
        model = dataclasses.replace(model, pretrained=str(folder.resolve()))
    return dataclasses.replace(config, model=model)


def check_pretrained(name: str, positions: int, with_weights: bool) -> list[Path]:
    """The files of any weights, once it is known that the model has that many positions."""
    _check_positions(source := Pretrained(name), positions)
    return source.files if with_weights else []


def fit_words(size: int, corpora: Corpora) -> Subwords:
    """A tokeniser lists the words that it saw, so other people's messages are kept from it."""
    account = corpora.accounts.get("dialogue")
    pairs = [] if account and account.others_in_context else corpora["dialogue"]["train"]
    turns = dict.fromkeys(turn for pair in pairs for turn in pair.context)
    texts = [*turns, *corpora.responses("train"), *corpora.stylistic("train")]
    return Subwords.fit(texts, size, corpora.capitals)


def fit_prompt(model: BackboneConfig, corpora: Corpora) -> Prompt:
    if model.pretrained:
        words, form = _pretrained_prompt(Pretrained(model.pretrained), corpora.capitals)
    else:
        form = prompts.plain_format(words := fit_words(model.vocabulary_size, corpora))
    return Prompt(words, form, model.context_turns, model.length)


def fit_backbone(model: BackboneConfig, prompt: Prompt) -> Backbone:
    if not model.pretrained:
        sizes = len(prompt.words), model.positions(), model.width, model.layers, model.heads
        return Backbone(gpt2.config_for(*sizes))
    needed = model.positions(len(prompt.format.opening) + len(prompt.format.closing))
    source = Pretrained(model.pretrained)
    return pretrained_backbone(source, prompt.words, needed, model.load_weights)


def pretrained_backbone(
    source: Pretrained, words: Subwords, positions: int, with_weights: bool
) -> Backbone:
    _check_positions(source, positions)
    backbone = Backbone.of(source) if with_weights else Backbone(source.config)
    if len(words) > (size := backbone.architecture.vocabulary_size):
        raise UserError(
            f"model.pretrained: {source.name}'s tokeniser has {len(words)} tokens, and its "
            f"model only {size}. Give a folder in which the two belong together."
        )
    return backbone


def _check_positions(source: Pretrained, needed: int) -> None:
    if needed > (had := Backbone(source.config).architecture.positions):
        raise UserError(
            f"a prompt with its reply needs {needed} positions, and {source.name} has {had}. "
            "Lower model.length, or any model.context_length."
        )


def _pretrained_prompt(
    source: Pretrained, capitals: Mapping[str, str] | None
) -> tuple[Subwords, prompts.Format]:
    loaded = source.tokeniser()
    form, end, beginning = None, loaded.eos_token_id, loaded.encode("")
    # Older copies of DialoGPT have no chat template, and say what they are only in their config.
    conversational = "conversational" in (source.config.get("task_specific_params") or {})
    if conversational or "dialogpt" in source.name.lower():
        form = prompts.dialogpt_format(end)
    elif loaded.chat_template:
        form, end = prompts.chat_format(Chat.of(loaded), loaded.backend_tokenizer)
    if end is None:
        raise UserError(f"model.pretrained: {source.name}'s tokeniser has no end token.")
    words = Subwords(loaded.backend_tokenizer, end, capitals, inline=True)
    return words, form or prompts.plain_format(words, beginning[:1])
