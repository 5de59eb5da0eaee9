"""The latent method's forward pass, and the terms of Eq. 10 that read it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, Scalar

from stylejax.keys import example_keys
from stylejax.losses.distances import fusion
from stylejax.losses.smoothness import dilute, interpolate, style_smoothness
from stylejax.methods.base import Batch
from stylejax.methods.recurrent.base import decode_rows
from stylejax.training.task import PerExample, Reads


class Latent(NamedTuple):
    content: Float[Array, "batch content"]
    style: Float[Array, "batch style"]

    @property
    def whole(self) -> Float[Array, "batch latent"]:
        return jnp.concatenate([self.content, self.style], axis=-1)


class LatentForward(NamedTuple):
    """What a term can read. The last four are mean log-probabilities per token."""

    rows: Any
    context: Latent
    response: Latent
    stylistic: Latent
    mix: PerExample
    response_from_context: PerExample
    response_from_conv_mix: PerExample
    response_from_style_mix: PerExample
    stylistic_from_style_mix: PerExample


# Each of the four likelihoods is a decoder pass, which runs only if a term reads it.
PASSES = LatentForward._fields[-4:]


def forward(
    model: Any, noise: float, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
) -> LatentForward:
    """`batch` may be a part, but `batch.coupled` has the three `Latent`s of the whole batch."""
    rows, index = batch.rows, batch.example_index
    keys = example_keys(key, [*PASSES, "mix", "noise"], index)
    context, response, stylistic = jax.tree.map(lambda whole: whole[index], batch.coupled)
    context_styles, response_styles, stylistic_styles = (latent.style for latent in batch.coupled)

    mix, shape = jax.vmap(jax.random.uniform)(keys["mix"]), (2, context.content.shape[1])
    normal = jax.vmap(lambda key: jax.random.normal(key, shape), out_axes=1)
    conv_noise, style_noise = noise * normal(keys["noise"])
    conv_mix = interpolate(context.content, response.content, mix, conv_noise)
    style_mix = interpolate(response.content, stylistic.content, mix, style_noise)
    latents = {
        "response_from_context": dilute(context.content, context_styles),
        "response_from_conv_mix": dilute(conv_mix, response_styles),
        "response_from_style_mix": dilute(style_mix, response_styles),
        "stylistic_from_style_mix": dilute(style_mix, stylistic_styles),
    }
    passes: dict[str, Any] = dict.fromkeys(PASSES)
    if needed := {name: latents[name] for name in PASSES if name in reads}:
        passes |= decode_rows(model, batch, needed, keys if training else {})
    return LatentForward(rows, context, response, stylistic, mix, **passes)


def fuse(fwd: LatentForward, key: PRNGKeyArray) -> Scalar:
    """Eq. 4, on the whole latents, undiluted."""
    return fusion(fwd.context.whole, fwd.response.whole, fwd.stylistic.whole)


def smooth_conv(fwd: LatentForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 9, first line."""
    return -fwd.response_from_conv_mix


def smooth_style(fwd: LatentForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 9, second line."""
    return style_smoothness(fwd.response_from_style_mix, fwd.stylistic_from_style_mix, fwd.mix)
