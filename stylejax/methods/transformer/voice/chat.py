"""A chat template, with the format and the Ollama template that follow from it."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tokenizers import Tokenizer

from stylejax import storage
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.methods.transformer.prompts import Format, Ids

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

_FILE = "chat.json"

# For a model that has held no conversation.
PLAIN_TEMPLATE = (
    "{{ eos_token }}{% for message in messages %}"
    "{{ message.role + ':\\n' + message.content + eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'assistant:\\n' }}{% endif %}"
)

# Ollama's are Go templates. After the last message comes the prompt's closing.
_OLLAMA = """\
{{- $last := "" }}
{{- range .Messages }}{{ if or (eq .Role "user") (eq .Role "assistant") }}
{{- if eq $last "user" }}{{ %(after_user)s }}
{{- else if $last }}{{ %(after_model)s }}
{{- else if eq .Role "user" }}{{ %(user_first)s }}
{{- else }}{{ %(model_first)s }}{{ end }}
{{- .Content }}{{ $last = .Role }}{{ end }}{{ end }}{{ %(closing)s }}"""


@dataclasses.dataclass(frozen=True)
class Chat:
    """`tokens` names the special ones that the template may use, such as `eos_token`."""

    template: str
    tokens: dict[str, str]

    @classmethod
    def of(cls, tokeniser: "PreTrainedTokenizerFast") -> Self:
        template = tokeniser.get_chat_template() if tokeniser.chat_template else PLAIN_TEMPLATE
        named = tokeniser.special_tokens_map.items()
        return cls(template, {name: token for name, token in named if isinstance(token, str)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        with storage.parsing(folder / _FILE) as content:
            return cls(**json.loads(content))

    def save(self, folder: Path) -> None:
        storage.write_json(folder / _FILE, dataclasses.asdict(self))

    def after(self, messages: Sequence[dict[str, str]]) -> Self:
        """With those messages before any others. They go in as data, so they stay text."""
        given = json.dumps(list(messages), ensure_ascii=False)
        template = f"{{%- set messages = {given} + messages -%}}{self.template}"
        return dataclasses.replace(self, template=template)

    def tokeniser(self, words: Tokenizer) -> "PreTrainedTokenizerFast":
        from transformers import PreTrainedTokenizerFast

        # A copy reads special tokens as such again.
        copy = Tokenizer.from_str(words.to_str())
        return PreTrainedTokenizerFast(
            tokenizer_object=copy, chat_template=self.template, **self.tokens
        )


def ollama_template(form: Format, words: Subwords) -> str:
    def literal(*parts: Ids) -> str:
        ids = [token for part in parts for token in part]
        text = words.tokeniser.decode(ids, skip_special_tokens=False)
        # With no quotation mark inside it, it cannot end the Modelfile's own string.
        escaped = (
            it if it.isprintable() and it not in '"\\' else f"\\U{ord(it):08x}" for it in text
        )
        return f'"{"".join(escaped)}"'.replace("\\U0000000a", "\\n")

    return _OLLAMA % {
        "user_first": literal(form.opening, form.before_user),
        "model_first": literal(form.opening, form.before_model),
        **{it: literal(getattr(form, it)) for it in ("after_user", "after_model", "closing")},
    }
