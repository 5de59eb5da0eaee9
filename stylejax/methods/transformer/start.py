"""What a run starts from: a pretrained model, or a small GPT-2 with a tokeniser of its own."""

from collections.abc import Mapping

from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.errors import UserError
from stylejax.methods.transformer import prompts
from stylejax.methods.transformer.config import BackboneConfig
from stylejax.methods.transformer.prompts import Prompt
from stylejax.models.transformer import gpt2
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.hub import Pretrained


def check_pretrained(model: BackboneConfig) -> None:
    if model.pretrained:
        _check_positions(model, source := Pretrained(model.pretrained))
        assert not model.load_weights or source.files


def fit_prompt(model: BackboneConfig, corpora: Corpora) -> Prompt:
    if model.pretrained:
        words, form = _pretrained_prompt(Pretrained(model.pretrained), corpora.capitals)
    else:
        turns = dict.fromkeys(
            turn for record in corpora["dialogue"]["train"] for turn in record.context
        )
        texts = [*turns, *corpora.responses("train"), *corpora.stylistic("train")]
        words = Subwords.fit(texts, model.vocabulary_size, corpora.capitals)
        form = prompts.plain_format(words)
    return Prompt(words, form, model.context_turns, model.length)


def fit_backbone(model: BackboneConfig, prompt: Prompt) -> Backbone:
    if not model.pretrained:
        sizes = len(prompt.words), model.positions(), model.width, model.layers, model.heads
        return Backbone(gpt2.config_for(*sizes))
    source = Pretrained(model.pretrained)
    _check_positions(model, source, len(prompt.format.opening) + len(prompt.format.closing))
    backbone = Backbone.of(source) if model.load_weights else Backbone(source.config)
    if len(prompt.words) > (size := backbone.architecture.vocabulary_size):
        raise UserError(
            f"model.pretrained: {source.name}'s tokeniser has {len(prompt.words)} tokens, and its "
            f"model only {size}. Give a folder in which the two belong together."
        )
    return backbone


def _check_positions(model: BackboneConfig, source: Pretrained, markup: int = 2) -> None:
    if (needed := model.positions(markup)) > (
        had := Backbone(source.config).architecture.positions
    ):
        raise UserError(
            f"model.length={model.length} needs {needed} positions, and {source.name} has {had}. "
            "Lower it."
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
        form, end = prompts.chat_format(loaded)
    if end is None:
        raise UserError(f"model.pretrained: {source.name}'s tokeniser has no end token.")
    words = Subwords(loaded.backend_tokenizer, end, capitals)
    return words, form or prompts.plain_format(words, beginning[:1])
