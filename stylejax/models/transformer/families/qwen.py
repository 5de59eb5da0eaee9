"""Qwen2, a Llama whose queries, keys and values have biases, and Qwen3, which has QK-norm."""

import dataclasses

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families import llama
from stylejax.models.transformer.families.base import HubConfig


def qwen2(config: HubConfig) -> Architecture:
    sizes = llama.with_windows(llama.architecture(config), config)
    return dataclasses.replace(sizes, qkv_bias=True, output_bias=False, mlp_bias=False)


def qwen3(config: HubConfig) -> Architecture:
    return dataclasses.replace(llama.with_windows(llama.architecture(config), config), qk_norm=True)


QWEN2 = llama.LLAMA._replace(architecture=qwen2)
QWEN3 = llama.LLAMA._replace(architecture=qwen3)
