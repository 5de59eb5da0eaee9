"""Whether a rewrite says what its source does, by a model of entailment that no rewriter uses."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Float
from scipy.special import softmax

from stylejax.errors import UserError
from stylejax.evaluation.judges.encoder import Encoder
from stylejax.models.transformer.encoder import BertClassifier, stored_classifier
from stylejax.models.transformer.hub import ENCODERS, Pretrained

ENGLISH, NONE = "cross-encoder/nli-MiniLM2-L6-H768", "none"

_LABELS = "entailment", "neutral", "contradiction"
# The two texts of a pair keep so many tokens between them.
_LENGTH = 160


class Meaning(Encoder):
    """A model that says how likely one text is to entail another, or to contradict it."""

    network = staticmethod(lambda sizes: BertClassifier(sizes, len(_LABELS)))

    def __init__(self, name: str) -> None:
        instead = f"{ENGLISH}, or {NONE} to leave that score out"
        source = Pretrained(name, "--meaning", ENCODERS, instead=instead)
        labels = {label.lower(): int(at) for at, label in source.config["id2label"].items()}
        if labels.keys() != {*_LABELS} or "head" not in (params := stored_classifier(source)):
            raise UserError(f"--meaning: {name} is not a model of entailment. Try {instead}.")
        sizes, tokeniser = source.family.architecture(source.config), source.tokeniser()
        options = tokeniser.backend_tokenizer, min(_LENGTH, sizes.positions), "float32"
        super().__init__(sizes, jax.device_put(params), *options)
        self.tokeniser.enable_truncation(self.length)
        self._order, self.signature = [*map(labels.get, _LABELS)], f"nli-{source.digest()[:8]}"

    def score(self, sources: Sequence[str], rewrites: Sequence[str]) -> Float[np.ndarray, " n"]:
        """Returns scores from 0 to 100, which are high only where each text entails the other.

        A text that was left as it is scores 100, without the model.
        """
        old, new = np.array([sources, rewrites], object)
        scores, changed = np.full(len(old), 100.0), old != new
        entails, _, denies = self.probabilities(old[changed], new[changed])
        scores[changed] = 100 * np.sqrt(entails.prod(1)) * (1 - denies.max(1))
        return scores

    def probabilities(self, *sides: Sequence[str]) -> Float[np.ndarray, "3 n 2"]:
        """Returns those of entailment, of neither and of contradiction, in both directions."""
        pairs: Any = [way for pair in zip(*sides, strict=True) for way in (pair, pair[::-1])]
        return softmax(np.reshape(self(pairs), (-1, 2, 3)), -1).transpose(2, 0, 1)[self._order]
