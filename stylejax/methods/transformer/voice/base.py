"""What `voice` and `prompted` share: a chat model in its own format, with voices to choose from."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from stylejax.config.files import Settings
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.errors import UserError
from stylejax.methods.base import BaseMethod
from stylejax.methods.protocols import Encoding, Export, Show
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.export.chat import merged_model
from stylejax.methods.transformer.responder import pool
from stylejax.methods.transformer.voice.config import ChatConfig
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params


class ChatMethod(BaseMethod):
    """A subclass gives the `responder` of the blend that `decode.voice` names."""

    config: ChatConfig
    assets: TransformerAssets
    assets_type = TransformerAssets
    protocol = "mpdl"
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        method = super().fit(config, corpora)
        for key in ("instruction", "style_instruction"):
            text = getattr(config.model, key, None) or ""
            if token := next(filter(text.count, method.special_tokens()), None):
                raise UserError(
                    f"model.{key} has {token}, which this model would read as one of its special "
                    "tokens and not as text. Take it out."
                )
        return method

    def special_tokens(self) -> list[str]:
        """A chat template is text, so it cannot tell one of these from text that spells it."""
        added = self.assets.prompt.words.tokeniser.get_added_tokens_decoder().values()
        return [token.content for token in added if token.content.strip()]

    def stream(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int, show: Show
    ) -> str:
        responder, texts = self.responder(snapshot, strength), self.assets.prompt.texts
        watched = replace(responder, watch=lambda so_far: show(texts(so_far)[0]))
        return watched.respond([context], seed)[0]

    def encode(self, snapshot: Snapshot, texts: Sequence[str]) -> Encoding:
        plain = self.responder(snapshot, 0)
        assets = plain.assets.without_context()
        return pool(assets.module(), plain.params, assets.whole(texts))

    def export(self, snapshot: Snapshot) -> Export:
        return merged_model(self.responder(snapshot, self.config.decode.strength))

    def chosen_voices(self) -> list[str]:
        return [name for name, share in self.config.shares.items() if share]

    def in_voice(self, voice: str) -> Self:
        other = copy.copy(self)
        other.config = replace(self.config, decode=replace(self.config.decode, voice=voice))
        return other

    def without_other_voices(self, params: Params) -> tuple[Self, Params]:
        kept = {name: self.config.shares[name] for name in self.chosen_voices()}
        voices = {name: voice for name, voice in self.config.data.voices.items() if name in kept}
        blend = ",".join(name if share == 1 else f"{name}={share}" for name, share in kept.items())
        other = self.in_voice(blend)
        other.config = replace(other.config, data=replace(self.config.data, voices=voices))
        return other, params

    def quoted(self, native: bool) -> list[str]:
        return []
