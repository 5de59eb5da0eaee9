"""A run's prompt format, written out as a Jinja template and as Ollama's Go template.

An export does not carry its backbone's own template. That may print the date or open a block of
thoughts, and if it mentions tools, Ollama 0.30 and later use it in place of the Modelfile's.
"""

import json
from typing import Any

from stylejax.methods.transformer.prompts import template_format

_JINJA = """\
{%%- for message in messages %%}
{%%- set from_model = message.role == "assistant" %%}
{%%- if loop.first and message.role == "system" %%}{{ %(before_system)s }}
{%%- elif loop.first %%}{{ %(model_first)s if from_model else %(user_first)s }}
{%%- elif loop.index == 2 and messages[0].role == "system" %%}
{{- %(after_system)s + (%(after_user)s if from_model else "") }}
{%%- else %%}{{ %(after_user)s if from_model else %(after_model)s }}{%% endif %%}
{{- message.content | trim }}
{%%- if loop.last and not add_generation_prompt %%}
{{- %(model_last)s if from_model else %(user_last)s }}{%% endif %%}
{%%- endfor %%}{{ %(closing)s if add_generation_prompt else "" }}"""

_GO = """\
{{- $last := "" }}
{{- range .Messages }}{{ if or (eq .Role "user") (eq .Role "assistant") }}
{{- if eq $last "user" }}{{ %(after_user)s }}
{{- else if $last }}{{ %(after_model)s }}
{{- else if eq .Role "user" }}{{ %(user_first)s }}
{{- else }}{{ %(model_first)s }}{{ end }}
{{- .Content }}{{ $last = .Role }}{{ end }}{{ end }}{{ %(closing)s }}"""


def jinja_template(prompt: Any) -> str:
    """The markup goes in as string literals, so any text that it quotes stays text."""
    texts = markup_of(prompt)
    texts["before_system"], texts["after_system"], _ = prompt.chat.around("system", "user")
    texts["user_last"] = prompt.chat.around("user", reply=False)[-1]
    texts["model_last"] = prompt.chat.around("user", "assistant", reply=False)[-1]
    return _JINJA % {name: json.dumps(text, ensure_ascii=False) for name, text in texts.items()}


def go_template(prompt: Any) -> str:
    return _GO % {name: _go_literal(text) for name, text in markup_of(prompt).items()}


def markup_of(prompt: Any) -> dict[str, str]:
    """Returns the text of a chat model's prompt format, under the names of `Markup`'s fields."""
    texts, form, words = prompt.chat.markup()._asdict(), prompt.format, prompt.words
    if list(form.opening) != template_format(prompt.chat, words.tokeniser, words.inline)[0].opening:
        # The template now opens otherwise than in training, as with a date, so the tokens decide.
        for name, role in [("model_first", form.before_model), ("user_first", form.before_user)]:
            texts[name] = words.tokeniser.decode([*form.opening, *role], skip_special_tokens=False)
    return texts


def _go_literal(text: str) -> str:
    """With no quotation mark inside it, a literal cannot end the Modelfile's own string."""
    escaped = (
        char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08x}" for char in text
    )
    return f'"{"".join(escaped)}"'.replace("\\U0000000a", "\\n")
