"""A judge of whether a reply answers its context."""

import dataclasses
import functools
import json
from collections.abc import Sequence
from random import Random
from typing import Self

import jax
import numpy as np
from jaxtyping import Float

from stylejax.config.judge import JudgeConfig
from stylejax.data.records import Context, Dialogue, pairs
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges import ranking
from stylejax.evaluation.judges.base import Judge
from stylejax.evaluation.judges.conversations import Conversations
from stylejax.evaluation.judges.encoder import source_of
from stylejax.evaluation.judges.perturb import Restyler, echo
from stylejax.evaluation.judges.turns import TURNS, TurnReader, words_and_bigrams
from stylejax.models.ngram import sigmoid

# This share of the conversations, up to this number, is kept out of training to set the scale.
_RESERVED_SHARE, _RESERVED_MOST = 0.1, 200
_PAIRS_MOST = 2000

# The encoder keeps this share of its fine-tuning. With all of it, it would forget other topics.
_KEPT = 0.6

# A reply scores a half if it fits so many standard deviations better than a random one.
_HALFWAY, _SLOPE = 0.7, 1.75
# A reply gains nothing by suiting every context better than this share of real replies do.
_STOCK = 0.75
# This is added to the fluency logit, since text in an unknown voice looks a little garbled.
_LENIENCE = 1.5


@dataclasses.dataclass(frozen=True)
class Scale:
    """The statistics that turn the encoder's vectors into probabilities.

    `mean` and `deviation` are those of the cosine between a context and a random reply. A reply's
    mean cosine with all contexts is its product with `centre`, and above `stock` the reply counts
    as a stock phrase. `echo` is a logistic regression on `likeness`, with its intercept last.
    """

    mean: float
    deviation: float
    centre: list[float]
    stock: float
    echo: list[float]


@dataclasses.dataclass
class RelevanceJudge(Judge):
    """Its `accuracy` is how often a held-out reply scores above a random one."""

    kind = "relevance"

    encoder: TurnReader
    scale: Scale
    accuracy: float
    signature: str

    @classmethod
    def fit(cls, config: JudgeConfig, text: Conversations) -> Self:
        source, random = source_of(config), Random(config.seed)
        backbone = source.weights(source.family, source.family.architecture(source.config))
        encoder = TurnReader.start(source, {"backbone": backbone}, config)
        shuffled = random.sample(text.train, len(text.train))
        reserved = min(int(_RESERVED_SHARE * len(shuffled)), _RESERVED_MOST)
        batches = ranking.Batches(encoder, config, shuffled[reserved:], text.voices)
        encoder.fine_tune(
            config, steps=batches.steps, capacity=batches.capacity, batch=batches, loss=ranking.loss
        )
        encoder.params["backbone"] = jax.tree.map(
            lambda new, old: old + _KEPT * (new - old), encoder.params["backbone"], backbone
        )
        scale = _calibrate(encoder, shuffled[:reserved], batches.restyle, random)
        settings = json.dumps([vars(scale), _HALFWAY, _SLOPE, _LENIENCE])
        judge = cls(encoder, scale, np.nan, f"relevance-{encoder.digest(settings)}")
        contexts, replies = zip(*_sample(text.test, random), strict=True)
        rotated = [*replies[1:], replies[0]]
        true, other = judge.probability(contexts, replies), judge.probability(contexts, rotated)
        return dataclasses.replace(judge, accuracy=float(np.mean(np.sign(true - other) + 1) / 2))

    def probability(
        self, contexts: Sequence[Sequence[str]], responses: Sequence[str]
    ) -> Float[np.ndarray, " pairs"]:
        """Says from 0 to 1 how well each reply answers its context, whose oldest turn is first.

        It is 0 if either has no words. Each turn is read once, however many pairs it is in.
        """
        tidy = functools.cache(functools.partial(normalise, lowercase=True))
        asked = [
            (tuple(filter(None, map(tidy, context))), tidy(response))
            for context, response in zip(contexts, responses, strict=True)
        ]
        valid = [pair for pair in dict.fromkeys(asked) if pair[0] and words_and_bigrams(pair[1])[0]]
        self.encoder([text for context, reply in valid for text in (*context, reply)])
        verdicts = {pair: sigmoid(self._logits(*pair)).prod() for pair in valid}
        return np.array([verdicts.get(pair, 0.0) for pair in asked])

    def _logits(self, context: Context, response: str) -> Float[np.ndarray, " 3"]:
        """Returns the logits that a reply fits, that it is no echo, and that it is not garbled."""
        encoder, scale, (*weights, intercept) = self.encoder, self.scale, self.scale.echo
        reply, _, fluency = encoder.turn(response)
        stock = max(0, np.array(scale.centre) @ reply - scale.stock)
        cosine = encoder.context(context) @ reply - stock
        fit = _SLOPE * ((cosine - scale.mean) / scale.deviation - _HALFWAY)
        echoing = np.dot([encoder.likeness(turn, response) for turn in context], weights).max()
        return np.array([fit, -echoing - intercept, fluency + _LENIENCE])


def _calibrate(
    encoder: TurnReader, conversations: Sequence[Context], restyle: Restyler, random: Random
) -> Scale:
    """Measures the scale on conversations that the encoder has not seen."""
    from sklearn.linear_model import LogisticRegression

    real = _sample([pair for turns in conversations for pair in pairs(list(turns))], random)
    exchanges = [(context[-1], reply) for context, reply in real]
    echoes = [(turn, echo(turn, random)) for turn, _ in exchanges]
    echoes[::2] = [(turn, restyle(copy, random)) for turn, copy in echoes[::2]]
    encoder([text for context, reply in real for text in (*context[-TURNS:], reply)])
    encoder([copy for _, copy in echoes])
    contexts = np.array([encoder.context(context) for context, _ in real])
    cosines = contexts @ np.array([encoder.turn(reply).reply for _, reply in real]).T
    # A real reply is far likelier than an echo, and often repeats some of the words.
    echoing = LogisticRegression(C=10, class_weight={0: 4, 1: 1}).fit(
        [encoder.likeness(*pair) for pair in exchanges + echoes], np.repeat([0, 1], len(real))
    )
    return Scale(
        mean=float(cosines.mean()),
        deviation=float(cosines.std()),
        centre=contexts.mean(0).tolist(),
        stock=float(np.quantile(cosines.mean(0), _STOCK)),
        echo=[*echoing.coef_[0].tolist(), echoing.intercept_.item()],
    )


def _sample(records: Sequence[Dialogue], random: Random) -> list[Dialogue]:
    return random.sample(records, min(len(records), _PAIRS_MOST))
