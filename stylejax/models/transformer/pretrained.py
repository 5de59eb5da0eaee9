"""A pretrained transformer, for a `Seq2Seq` in someone else's training loop."""

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.hub import Pretrained
from stylejax.trees import Tree


def load_pretrained(name: str) -> tuple[Architecture, Tree]:
    """Returns a model's sizes, and its weights as the `backbone` of a `Seq2Seq` with a prefix."""
    backbone = Backbone.of(source := Pretrained(name))
    return backbone.architecture, source.weights(backbone.family, backbone.architecture)
