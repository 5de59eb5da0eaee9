"""The papers' equations as stateless functions of arrays. docs/parts.md lists them."""

from stylejax.losses.distances import fusion, pair_distance, spread, style_distance
from stylejax.losses.dual import confidence, discrimination, weighted_reconstruction
from stylejax.losses.smoothness import dilute, interpolate, style_smoothness

__all__ = [
    "confidence",
    "dilute",
    "discrimination",
    "fusion",
    "interpolate",
    "pair_distance",
    "spread",
    "style_distance",
    "style_smoothness",
    "weighted_reconstruction",
]
