"""SmolLM3: a Llama in which some layers have no position embedding (NoPE)."""

import dataclasses

from stylejax.models.transformer.architecture import Architecture, LayerAttention
from stylejax.models.transformer.families import llama
from stylejax.models.transformer.families.base import HubConfig


def architecture(config: HubConfig) -> Architecture:
    sizes = llama.architecture(config)
    # Despite its name, `no_rope_layers` has a 1 for each layer that does have RoPE.
    attention = tuple(
        layer if has_rope else LayerAttention()
        for layer, has_rope in zip(sizes.attention, config["no_rope_layers"], strict=False)
    )
    return llama.with_windows(dataclasses.replace(sizes, attention=attention), config)


SMOLLM3 = llama.LLAMA._replace(architecture=architecture)
