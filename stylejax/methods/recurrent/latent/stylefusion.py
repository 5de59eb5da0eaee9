"""StyleFusion (Gao et al. 2019): the latent method with no style part, and so no dilution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from stylejax.config.files import Settings
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.errors import UserError
from stylejax.methods.recurrent.latent.config import CandidatesConfig, FusedConfig, ModelConfig
from stylejax.methods.recurrent.latent.method import LatentMethod
from stylejax.methods.scoring import Likelihoods
from stylejax.training.checkpoints import Snapshot, Statistics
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

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        if strength:
            raise UserError(
                "StyleFusion's strength is a radius to sample at, so a reply has a likelihood only "
                "at strength 0."
            )
        return super().log_likelihood(snapshot, contexts, responses, strength)
