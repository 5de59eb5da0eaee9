"""Reading the rotary position embedding (RoPE) that a config describes."""

import math

import numpy as np

from stylejax.models.transformer.architecture import LayerAttention
from stylejax.models.transformer.families.base import HubConfig, UnsupportedError


def attention_with(rope: HubConfig, head_width: int, window: int | None = None) -> LayerAttention:
    """Returns a layer's attention, given transformers' `rope_parameters` for it."""
    frequencies, scale = _frequencies(rope, head_width)
    return LayerAttention(tuple(frequencies.tolist()), scale, window)


def older_keys(rope: HubConfig) -> HubConfig:
    """Returns `rope_parameters` under the older keys, which every reader knows.

    A reader that knows no others would take a wrong default in silence.
    """
    scaling = {key: value for key, value in rope.items() if key != "rope_theta"}
    scaled = rope["rope_type"] != "default"
    return {"rope_theta": rope["rope_theta"], "rope_scaling": scaling if scaled else None}


def _frequencies(rope: HubConfig, width: int) -> tuple[np.ndarray, float]:
    """Returns the frequencies, and the factor on the rotated queries and keys."""
    if (share := rope.get("partial_rotary_factor", 1)) != 1:
        raise UnsupportedError(f"partial_rotary_factor={share}")
    kind, plain = rope["rope_type"], rope["rope_theta"] ** (-np.arange(0, width, 2) / width)
    # Dynamic scaling starts only past the model's positions, which no sequence of ours reaches.
    if kind in ("default", "dynamic"):
        return plain, 1.0
    if kind not in ("linear", "llama3", "yarn"):
        raise UnsupportedError(f"rope_type={kind}")
    kept, scale = np.zeros_like(plain), 1.0
    if kind == "llama3":
        turns = rope["original_max_position_embeddings"] * plain / math.tau
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    elif kind == "yarn":
        kept, scale = _yarn(rope, width)
    return plain * (kept + (1 - kept) / rope["factor"]), scale


def _yarn(rope: HubConfig, width: int) -> tuple[np.ndarray, float]:
    """Returns how far each pair keeps its frequency under YaRN (Peng et al. 2023), and the factor.

    A pair that turns often within the original length keeps its frequency.
    """
    if rope.get("mscale") or not rope.get("truncate", True):
        raise UnsupportedError("rope_type=yarn with mscale, or without truncate")

    def pair_with(turns: float) -> float:
        radians = rope["original_max_position_embeddings"] / (turns * math.tau)
        return width / 2 * math.log(radians, rope["rope_theta"])

    first = max(math.floor(pair_with(rope.get("beta_fast") or 32)), 0)
    last = min(math.ceil(pair_with(rope.get("beta_slow") or 1)), width - 1)
    kept = np.interp(np.arange(width // 2), [first, last + 1e-3 * (first == last)], [1, 0])
    return kept, rope.get("attention_factor") or 1 + 0.1 * math.log(max(rope["factor"], 1))
