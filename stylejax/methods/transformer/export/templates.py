"""A run's prompt format, written out as a Jinja template and as Ollama's Go template.

An export does not carry its backbone's own template. That may print the date or open a block of
thoughts, and if it mentions tools, Ollama 0.30 and later use it in place of the Modelfile's.
"""

import json

from stylejax.methods.transformer.chat import Chat, Markup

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


def jinja_template(chat: Chat, markup: Markup) -> str:
    """The markup goes in as string literals, so any text that it quotes stays text."""
    before_system, after_system, _ = chat.around("system", "user")
    texts = markup._asdict() | {
        "before_system": before_system,
        "after_system": after_system,
        "user_last": chat.around("user", reply=False)[-1],
        "model_last": chat.around("user", "assistant", reply=False)[-1],
    }
    return _JINJA % {name: json.dumps(text, ensure_ascii=False) for name, text in texts.items()}


def go_template(markup: Markup) -> str:
    return _GO % {name: _go_literal(text) for name, text in markup._asdict().items()}


def _go_literal(text: str) -> str:
    """With no quotation mark inside it, a literal cannot end the Modelfile's own string."""
    escaped = (
        char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08x}" for char in text
    )
    return f'"{"".join(escaped)}"'.replace("\\U0000000a", "\\n")
