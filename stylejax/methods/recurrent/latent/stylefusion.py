"""StyleFusion (Gao et al. 2019): the latent method with no style part, and so no dilution."""

from dataclasses import dataclass
from typing import ClassVar

from stylejax.config.files import Settings
from stylejax.data.loader import Corpora
from stylejax.methods.recurrent.latent.config import CandidatesConfig, FusedConfig, ModelConfig
from stylejax.methods.recurrent.latent.method import LatentMethod
from stylejax.training.checkpoints import Statistics
from stylejax.training.task import Params


@dataclass(frozen=True)
class WholeLatentConfig(ModelConfig):
    """`style_size` only says how much of the latent's end the probe is to read."""

    @property
    def content_size(self) -> int:
        return self.width


@dataclass(frozen=True)
class StyleFusionConfig(FusedConfig):
    model: WholeLatentConfig = WholeLatentConfig()
    decode: CandidatesConfig = CandidatesConfig()

    def radius_at(self, strength: float) -> float:
        """Style lies at a distance from the context's latent, so the dial is the radius."""
        return strength * super().radius_at(strength)


class StyleFusion(LatentMethod):
    config_type = StyleFusionConfig
    title = "StyleFusion"
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        return {"style_mean": []}
