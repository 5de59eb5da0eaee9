"""What a run starts from: a pretrained GPT-2, or a small one with a tokeniser of its own."""

from typing import Any

import jax
import numpy as np

from stylejax.data.loader import Corpora
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.errors import UserError
from stylejax.methods.transformer.config import Gpt2ModelConfig
from stylejax.models.transformer import gpt2
from stylejax.models.transformer.decoder import INITIAL_SPREAD, Architecture
from stylejax.models.transformer.seq2seq import Mapper


def check_pretrained(model: Gpt2ModelConfig) -> None:
    if not (name := model.pretrained):
        return
    if model.positions > (positions := gpt2.load_architecture(name).positions):
        raise UserError(
            f"model.length={model.length} needs {model.positions} positions, and {name} "
            f"has {positions}. Lower it."
        )
    if model.load_weights:
        gpt2.GPT2.files(name)


def tokeniser_and_sizes(model: Gpt2ModelConfig, corpora: Corpora) -> tuple[Subwords, Architecture]:
    if name := model.pretrained:
        words = Subwords(*gpt2.load_tokeniser(name), corpora.capitals)
        sizes = gpt2.load_architecture(name)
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
        len(words), model.positions, model.width, 4 * model.width, model.layers, model.heads
    )
    return words, sizes


def pretrained_network(name: str, mapper: Mapper, fresh: Any) -> Any:
    """A `Mapper`'s parameters with the pretrained GPT-2's in them."""
    loaded = gpt2.load_weights(name, mapper.architecture, mapper.conditioning == "cross")
    if jax.tree.map(np.shape, loaded) != jax.tree.map(np.shape, fresh["gpt2"]):
        raise UserError(f"model.pretrained: {name}'s weights are not the size its config gives.")
    # In a prefix the domains are tokens, and must be as distinct from the start as words are.
    scale = loaded["words"].std() / INITIAL_SPREAD if mapper.conditioning == "prefix" else 1
    return {"gpt2": loaded, "domains": scale * fresh["domains"]}
