"""What is benchmarked: the papers' sizes, and tiny ones that only show that it all runs."""

import re
from typing import NamedTuple

from benchmarks.exchange import Recipe

SUPERVISED_STEPS = 30

# The peer of `lora-train` sorts the examples of so many steps by length.
SORTED_STEPS = 8

_SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
# `first-reply` needs only a finished run, and not a good one.
_QUICK_VOICE = "model.prompts=4 model.stages=[12,4] decode.strategy=greedy"


class Size(NamedTuple):
    """With no `backbone` to adapt, the export of the `voice` run stands in."""

    latent: Recipe
    mpdl: Recipe
    voice: Recipe
    backbone: str | None
    long_backbone: str | None
    long_tokens: int
    supervised_rate: float
    latent_contexts: int
    matmul: int

    @property
    def pretraining(self) -> Recipe:
        """Enough supervised steps for replies and rollouts to end, as a trained model's do."""
        return self.mpdl.plus(
            "loss.dual_style.weight=0",
            "loss.dual_context.weight=0",
            "train.warmup_steps=3",
            "train.validation_batches=1",
            f"train.steps={SUPERVISED_STEPS}",
            f"train.learning_rate={self.supervised_rate}",
        )

    @property
    def prefix_pretraining(self) -> Recipe:
        """Of the one network that replies, in the plain voice."""
        keys = [it for it in self.pretraining.overrides if not re.match("loss|model.discrim", it)]
        return Recipe(self.mpdl.preset, (*keys, "method=gpt2-s2s", "model.conditioning=prefix"))

    @property
    def long_lengths(self) -> tuple[str, str]:
        """The keys that give each context and each reply `long_tokens` tokens."""
        return f"model.length={self.long_tokens}", f"decode.min_length={self.long_tokens}"

    def lora(self, backbone: str) -> Recipe:
        """An adapter that learns to reply. Greedy replies are the same on both sides."""
        keys = "method=gpt2-s2s model.lora.rank=16 model.length=45 train.batch_size=16"
        keys += (
            f" train.steps={SUPERVISED_STEPS} train.validation_batches=1 train.schedule=constant"
        )
        keys += (
            " train.warmup=0 decode.strategy=greedy decode.min_length=1 decode.no_repeat_ngram=0"
        )
        corpora = [key for key in self.mpdl.overrides if key.startswith("data.")]
        return Recipe("mpdl-small", (*keys.split(), *corpora, f"model.pretrained={backbone}"))


def _recipe(preset: str, *lines: str) -> Recipe:
    return Recipe(preset, tuple(" ".join(lines).split()))


def _mpdl(*lines: str) -> Recipe:
    """The preset's slow warm-up stays, so the sides' weights do not drift apart while timed."""
    duals = "loss.dual_style.weight=1 loss.dual_context.weight=1"
    return _recipe("mpdl-paper-tcfc", "data.test=null", duals, *lines)


SIZES = {
    "full": Size(
        latent=_recipe("latent-paper", "loss.fuse.weight=1"),
        mpdl=_mpdl(
            "data.dialogue=dailydialog data.style=shakespeare data.transfer=shakespeare",
            "model.pretrained=distilbert/distilgpt2",
        ),
        voice=_recipe(
            "voice",
            f"data.style=shakespeare data.transfer=shakespeare model.pretrained={_SMALLEST}",
            "model.meaning.least=0 model.least_rewritten=0",
            _QUICK_VOICE,
        ),
        backbone=_SMALLEST,
        long_backbone="HuggingFaceTB/SmolLM2-360M-Instruct",
        long_tokens=128,
        supervised_rate=2.25e-4,
        latent_contexts=32,
        matmul=4096,
    ),
    "tiny": Size(
        latent=_recipe(
            "latent-paper",
            "data.dialogue=sample data.style=sample train.batch_size=8 decode.radius=0.5",
            "loss.fuse.weight=1",
            "model.embedding_size=24 model.width=32 model.style_size=4 model.classifier_width=8",
        ),
        mpdl=_mpdl(
            "data.dialogue=sample data.style=sample data.transfer=sample train.batch_size=4",
            "model.pretrained=null model.vocabulary_size=400 model.length=48",
            "model.width=16 model.layers=1 model.discriminator_width=8",
        ),
        voice=_recipe("voice-tiny", _QUICK_VOICE),
        backbone=None,
        long_backbone=None,
        long_tokens=40,
        supervised_rate=1e-2,
        latent_contexts=4,
        matmul=256,
    ),
}
