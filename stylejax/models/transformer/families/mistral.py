"""Mistral: a Llama in which every layer may have a sliding window."""

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families import llama
from stylejax.models.transformer.families.base import HubConfig


def architecture(config: HubConfig) -> Architecture:
    return llama.with_windows(llama.architecture(config), config)


MISTRAL = llama.LLAMA._replace(architecture=architecture)
