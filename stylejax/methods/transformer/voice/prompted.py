"""The rival to `voice`: the same chat model, told to speak as some lines of the text do."""

import json
import math
from pathlib import Path
from random import Random
from typing import Any, Self

from stylejax import storage
from stylejax.data.loader import Corpora
from stylejax.methods.base import Dial
from stylejax.methods.responder import Responder
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice.base import ChatMethod
from stylejax.methods.transformer.voice.config import PromptedConfig
from stylejax.methods.transformer.voice.speech import impersonal, most_typical
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import FROZEN, Params

_EXAMPLES = "examples.json"


class Prompted(ChatMethod):
    """It trains nothing. The strength is the share of `model.examples` that the prompt shows."""

    config: PromptedConfig
    config_type = PromptedConfig
    dial = Dial(highest=1)

    # These are each voice's lines, with the most typical first.
    examples: dict[str, list[str]]

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        method, plain = super().fit(config, corpora), corpora.responses("train")
        special = method.special_tokens()
        method.examples = {}
        for name, splits in corpora.voices.items():
            lines = [text for (text,) in splits["train"] if not any(map(text.count, special))]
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

    def responder(self, snapshot: Snapshot, strength: float) -> Responder:
        model, lines = self.config.model, self._lines(strength)
        system, turns = model.instruction, []
        if lines and model.examples_as == "instruction":
            system = "\n".join([f"{system} {model.style_instruction}", *lines])
        elif lines:
            for asked, line in zip(lines[1:] + lines[:1], lines, strict=True):
                turns += [("user", asked), ("assistant", line)]
        assets = self.assets.with_preamble([("system", system), *turns])
        return chat_responder(assets, self.config.decode, Weights(snapshot.params[FROZEN], {}))

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        other, params = super().without_other_voices(params)
        other.examples = {name: self.examples[name] for name in other.config.shares}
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
