"""What an MPDL run starts from: a pretrained GPT-2, or a small one with a tokeniser of its own."""

from typing import Any

import jax
import numpy as np

from stylejax.data.sources import Corpora
from stylejax.data.subwords import Subwords
from stylejax.errors import UserError
from stylejax.methods.mpdl.config import MpdlConfig
from stylejax.models import pretrained
from stylejax.models.gpt2 import INITIAL_SPREAD, Architecture


def check_pretrained(config: MpdlConfig) -> None:
    if not (name := config.model.pretrained):
        return
    if config.positions > (positions := pretrained.load_architecture(name).positions):
        raise UserError(
            f"model.length={config.model.length} needs {config.positions} positions, and {name} "
            f"has {positions}. Lower it."
        )
    if config.model.load_weights:
        pretrained.find_weights(name)


def tokeniser_and_sizes(config: MpdlConfig, corpora: Corpora) -> tuple[Subwords, Architecture]:
    model = config.model
    if name := model.pretrained:
        words = Subwords(*pretrained.load_tokeniser(name), corpora.capitals)
        sizes = pretrained.load_architecture(name)
        if len(words) > sizes.vocabulary_size:
            raise UserError(
                f"model.pretrained: {name}'s tokeniser has {len(words)} tokens, and its model only "
                f"{sizes.vocabulary_size}. Give a folder in which the two belong together."
            )
        return words, sizes
    turns = dict.fromkeys(
        turn for record in corpora["dialogue"]["train"] for turn in record.context
    )
    texts = [*turns, *corpora.responses("train"), *corpora.stylistic("train")]
    words = Subwords.fit(texts, model.vocabulary_size, corpora.capitals)
    sizes = Architecture(
        len(words), config.positions, model.width, 4 * model.width, model.layers, model.heads
    )
    return words, sizes


def pretrained_network(config: MpdlConfig, sizes: Architecture, fresh: Any) -> Any:
    """A `Mapper`'s parameters with the pretrained GPT-2's in them."""
    name, crossed = str(config.model.pretrained), config.model.conditioning == "cross"
    gpt2 = pretrained.load_weights(name, sizes, crossed)
    if jax.tree.map(np.shape, gpt2) != jax.tree.map(np.shape, fresh["gpt2"]):
        raise UserError(f"model.pretrained: {name}'s weights are not the size its config gives.")
    # In a prefix the domains are tokens, and must be as distinct from the start as words are.
    scale = 1 if crossed else gpt2["words"].std() / INITIAL_SPREAD
    return {"gpt2": gpt2, "domains": scale * fresh["domains"]}
