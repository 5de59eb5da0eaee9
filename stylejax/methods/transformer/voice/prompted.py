"""The rival to `voice`: the same chat model, told to speak as some lines of the text do."""

import dataclasses
import json
import math
from pathlib import Path
from random import Random
from typing import Any, Self

from jaxtyping import PRNGKeyArray

from stylejax import storage
from stylejax.config.files import Settings
from stylejax.config.schema import TrainConfig
from stylejax.data.loader import Corpora
from stylejax.errors import UserError
from stylejax.methods.base import Dial
from stylejax.methods.transformer.network import Weights
from stylejax.methods.transformer.prompts import template_format
from stylejax.methods.transformer.voice.base import ChatMethod, Speaker
from stylejax.methods.transformer.voice.config import PromptedConfig
from stylejax.methods.transformer.voice.speech import impersonal, most_typical
from stylejax.training.task import FROZEN, MODEL, Forward, Params, Parts, Reads

_EXAMPLES = "examples.json"


class Prompted(ChatMethod):
    """The strength is the share of `model.examples` that the prompt shows."""

    config: PromptedConfig
    config_type = PromptedConfig
    title = "Prompted"
    built_in = ()
    trains = False
    dial = Dial(highest=1)

    # By voice, the most typical first.
    examples: dict[str, list[str]]

    @classmethod
    def complete(cls, config: Any, given: Settings) -> Any:
        if config.train != TrainConfig() or config.loss:
            raise UserError("the prompted method trains nothing, so train and loss do not apply.")
        return super().complete(config, given)

    @classmethod
    def check(cls, config: Any) -> None:
        if not config.model.pretrained:
            raise UserError("the prompted method trains nothing, so it needs model.pretrained.")
        super().check(config)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        method, plain = super().fit(config, corpora), corpora.responses("train")
        # A chat template is text, so it cannot tell a special token from text that spells one.
        added = method.prompt.words.tokeniser.get_added_tokens_decoder().values()
        special = [token.content for token in added if token.content.strip()]
        for key in ("instruction", "style_instruction"):
            if token := next(filter(getattr(config.model, key).__contains__, special), None):
                raise UserError(
                    f"model.{key} has {token}, which this model would read as one of its special "
                    "tokens and not as text. Take it out."
                )
        method.examples = {}
        for name, splits in corpora.voices.items():
            lines = [
                it.text for it in splits["train"] if not any(map(it.text.__contains__, special))
            ]
            lines, count = impersonal(lines, corpora.language), config.model.examples
            method.examples[name] = most_typical(lines, plain, count, corpora.language)
        return method

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        method = super().load(config, folder)
        with storage.parsing(folder / _EXAMPLES) as content:
            method.examples = dict(json.loads(content))
        return method

    def save(self, folder: Path) -> None:
        super().save(folder)
        storage.write_json(folder / _EXAMPLES, self.examples, indent=2)

    def init(self, key: PRNGKeyArray) -> Params:
        return {MODEL: {}}

    def forward(
        self, params: Params, batch: Parts, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        raise UserError("the prompted method has nothing to train.")

    def speaker(self, params: Params, strength: float) -> Speaker:
        model, lines = self.config.model, self._lines(strength)
        system, turns = model.instruction, []
        if lines and model.examples_as == "instruction":
            system = "\n".join([f"{system} {model.style_instruction}", *lines])
        elif lines:
            for asked, line in zip(lines[1:] + lines[:1], lines, strict=True):
                turns += [("user", asked), ("assistant", line)]
        chat = dataclasses.replace(self.chat, preamble=[("system", system), *turns])
        form, _ = template_format(chat, self.prompt.words.tokeniser, self.prompt.words.inline)
        prompt = dataclasses.replace(self.prompt, format=form)
        return Speaker(chat, prompt, Weights(params[FROZEN], {}))

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        other, params = super().without_other_voices(params)
        other.examples = {name: self.examples[name] for name in other.config.voices}
        return other, params

    def quoted(self, native: bool) -> list[str]:
        everything = [line for lines in self.examples.values() for line in lines]
        return everything if native else self._lines(self.config.decode.strength)

    def _lines(self, strength: float) -> list[str]:
        """Returns the examples that the prompt shows at that strength."""
        lines = []
        for name, share in self.config.shares.items():
            lines += self.examples[name][: math.ceil(share * strength * self.config.model.examples)]
        Random(0).shuffle(lines)
        return lines
