"""The latent method's forward pass, and the four terms of Eq. 10 that read it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, Scalar

from stylejax.data.batching.batches import concatenate
from stylejax.keys import example_keys
from stylejax.losses.distances import fusion
from stylejax.losses.smoothness import dilute, interpolate, style_smoothness
from stylejax.methods.recurrent.batch import Batch, Rows, encode_rows
from stylejax.methods.recurrent.latent.config import ModelConfig
from stylejax.training.task import PerExample, Reads

# The objective's four decoder passes, and which sentences each one decodes.
PASSES = {
    "response_from_context": "response",
    "response_from_conv_mix": "response",
    "response_from_style_mix": "response",
    "stylistic_from_style_mix": "stylistic",
}


class Latent(NamedTuple):
    content: Float[Array, "batch content"]
    style: Float[Array, "batch style"]

    @property
    def whole(self) -> Float[Array, "batch latent"]:
        return jnp.concatenate([self.content, self.style], axis=-1)


class LatentForward(NamedTuple):
    """What a term can read. The last four are mean log-probabilities per token."""

    rows: Rows
    context: Latent
    response: Latent
    stylistic: Latent
    mix: PerExample
    response_from_context: PerExample
    response_from_conv_mix: PerExample
    response_from_style_mix: PerExample
    stylistic_from_style_mix: PerExample


def encode(
    model: Any, config: ModelConfig, batch: Batch, key: PRNGKeyArray, training: bool
) -> list[Latent]:
    """Returns the latents of the contexts, the responses and the stylistic sentences."""
    contexts, sentences = encode_rows(model, batch, key, training)
    return [
        Latent(*jnp.split(latent, [config.content_size], axis=-1))
        for latent in (contexts, *jnp.split(sentences, 2))
    ]


def forward(
    model: Any, config: ModelConfig, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
) -> LatentForward:
    """`batch` may be a part, but `batch.coupled` is what `encode` gave for the whole."""
    rows, index = batch.rows, batch.example_index
    keys = example_keys(key, [*PASSES, "mix", "noise"], index)
    context, response, stylistic = jax.tree.map(lambda whole: whole[index], batch.coupled)
    context_styles, response_styles, stylistic_styles = (each.style for each in batch.coupled)

    mix = jax.vmap(jax.random.uniform)(keys["mix"])
    normal = jax.vmap(lambda key: jax.random.normal(key, (2, config.content_size)), out_axes=1)
    conv_noise, style_noise = config.noise * normal(keys["noise"])
    conv_mix = interpolate(context.content, response.content, mix, conv_noise)
    style_mix = interpolate(response.content, stylistic.content, mix, style_noise)
    latents = {
        "response_from_context": dilute(context.content, context_styles),
        "response_from_conv_mix": dilute(conv_mix, response_styles),
        "response_from_style_mix": dilute(style_mix, response_styles),
        "stylistic_from_style_mix": dilute(style_mix, stylistic_styles),
    }
    passes: dict[str, Any] = dict.fromkeys(PASSES)
    if needed := [name for name in PASSES if name in reads]:
        log_likelihood = model.log_likelihood(
            jnp.concatenate([latents[name] for name in needed]),
            concatenate([getattr(rows, PASSES[name]) for name in needed]),
            batch.packings["decoder"],
            jnp.concatenate([keys[name] for name in needed]) if training else None,
        )
        passes |= zip(needed, log_likelihood.reshape(len(needed), -1), strict=True)
    return LatentForward(rows, context, response, stylistic, mix, **passes)


def s2s(fwd: LatentForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 7."""
    return -fwd.response_from_context


def fuse(fwd: LatentForward, key: PRNGKeyArray) -> Scalar:
    """Eq. 4, on the whole latents, undiluted."""
    return fusion(fwd.context.whole, fwd.response.whole, fwd.stylistic.whole)


def smooth_conv(fwd: LatentForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 9, first line."""
    return -fwd.response_from_conv_mix


def smooth_style(fwd: LatentForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 9, second line."""
    return style_smoothness(fwd.response_from_style_mix, fwd.stylistic_from_style_mix, fwd.mix)
