"""A model's chat template, and the text that it puts around the messages of a conversation."""

import dataclasses
import functools
import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tokenizers import Tokenizer, models

from stylejax import storage
from stylejax.errors import UserError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

_FILE = "chat.json"

# This stands for a message's text, to find where a template puts it.
PLACEHOLDER = "AlphaZqxBravo"

# This is the template of a model that has held no conversation.
PLAIN_TEMPLATE = (
    "{{ eos_token }}{% for message in messages %}"
    "{{ message.role + ':\\n' + message.content + eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'assistant:\\n' }}{% endif %}"
)

_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_NO_THINKING = "{% set enable_thinking = false %}\n"
_END_THINKING = "{% if add_generation_prompt %}{{ '\\n</think>\\n\\n' }}{% endif %}"

# A message is a role and a text.
Message = tuple[str, str]


class Markup(NamedTuple):
    """The text before the first turn, by whose it is, then between turns, and before the reply."""

    model_first: str
    user_first: str
    after_user: str
    after_model: str
    closing: str


@dataclasses.dataclass(frozen=True)
class Chat:
    """A Jinja chat template.

    `tokens` names the special tokens that it may use, such as `eos_token`. The messages of
    `preamble` come before those of any conversation.
    """

    template: str
    tokens: dict[str, str]
    preamble: Sequence[Message] = ()

    @classmethod
    def of(cls, tokeniser: "PreTrainedTokenizerFast") -> Self:
        """Returns the tokeniser's template, with its date fixed at today's and thinking off."""
        template = tokeniser.get_chat_template() if tokeniser.chat_template else PLAIN_TEMPLATE
        now = datetime.now()
        template = _TODAY.sub(lambda call: json.dumps(now.strftime(call[2])), template)
        named = tokeniser.special_tokens_map.items()
        tokens = {name: token for name, token in named if isinstance(token, str)}
        chat = cls(_NO_THINKING + template, tokens)
        # Some templates have no switch, and always open a block of thoughts.
        if chat.around("user")[-1].rstrip().endswith("<think>"):
            return cls(chat.template.removesuffix("\n") + _END_THINKING, tokens)
        return chat

    @classmethod
    def load(cls, folder: Path) -> Self:
        with storage.parsing(folder / _FILE) as content:
            return cls(**json.loads(content))

    def save(self, folder: Path) -> None:
        storage.write_json(folder / _FILE, {"template": self.template, "tokens": self.tokens})

    @functools.cached_property
    def has_system_role(self) -> bool:
        """Whether a system message comes first. Some templates refuse, drop or move it."""
        turns = [(role, PLACEHOLDER) for role in ("user", "assistant", "user")]
        try:
            text = self._render([("system", PLACEHOLDER.upper()), *turns], reply=True)
        except UserError:
            return False
        return PLACEHOLDER.upper() in text.partition(PLACEHOLDER)[0]

    def markup(self) -> Markup:
        user_first, after_user, after_model, closing = self.around("user", "assistant", "user")
        try:
            model_first = self.around("assistant", "user")[0]
        except UserError:
            # The user must speak first, so the user says nothing.
            model_first = user_first.removesuffix(" ") + after_user
        return Markup(model_first, user_first, after_user, after_model, closing)

    def around(self, *roles: str, reply: bool = True) -> list[str]:
        """Returns the text before each message of those roles, and the text after the last.

        Where the template has no system role, the system's text opens the user's first message.
        """
        messages = [*self.preamble, *((role, PLACEHOLDER) for role in roles)]
        turns = [message for message in messages if message[0] != "system"]
        system = "\n\n".join(text for role, text in messages if role == "system")
        if system and self.has_system_role:
            turns.insert(0, ("system", system))
        elif system:
            first = turns.pop(0)[1] if turns[0][0] == "user" else ""
            turns.insert(0, ("user", f"{system}\n\n{first}"))
        pieces = self._render(turns, reply).split(PLACEHOLDER)
        if len(pieces) != len(roles) + 1:
            raise UserError("model.pretrained: its chat template does not show each message once.")
        return pieces

    def _render(self, messages: Sequence[Message], reply: bool) -> str:
        from jinja2 import TemplateError
        from transformers import PreTrainedTokenizerFast

        # Rendering needs no vocabulary.
        renderer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()), **self.tokens)
        conversation = [{"role": role, "content": text} for role, text in messages]
        try:
            text = renderer.apply_chat_template(
                conversation,
                chat_template=self.template,
                tokenize=False,
                add_generation_prompt=reply,
            )
        except (TemplateError, ValueError) as error:
            raise UserError(
                f"model.pretrained: its chat template cannot show a conversation ({error})."
            ) from None
        return str(text)
