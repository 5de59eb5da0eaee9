"""The neural style classifier of the re-ranker."""

import flax.linen as nn
from jaxtyping import Array, Float

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.packing import lane_per_row
from stylejax.models.recurrent.layers import Stack, last_states
from stylejax.precision import FLOAT32


class StyleClassifier(nn.Module):
    vocabulary_size: int
    width: int

    @nn.compact
    def __call__(self, sentences: Sentences) -> Float[Array, " rows"]:
        """Returns the logit of each sentence being in the style."""
        packing = lane_per_row(sentences)
        inputs = nn.Embed(self.vocabulary_size, self.width)(sentences.tokens.T)
        states = Stack("gru", self.width, depth=1)(inputs, packing)
        return nn.Dense(1, precision=FLOAT32)(last_states(states, packing))[:, 0]
