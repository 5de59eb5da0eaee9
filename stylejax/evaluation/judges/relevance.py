"""A judge of whether a reply answers its context."""

import dataclasses
import functools
import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, Self

import jax
import numpy as np
import regex
from jaxtyping import Float

from stylejax.config.judge import JudgeConfig
from stylejax.data.records import Context, Dialogue, pairs
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges.base import AnyJudge
from stylejax.evaluation.judges.conversations import Conversations
from stylejax.evaluation.judges.encoder import Encoder, source_of
from stylejax.evaluation.judges.perturb import echo
from stylejax.evaluation.judges.ranking import Ranking
from stylejax.evaluation.judges.turns import TURNS, Turn, TurnEncoder, shorten, unit
from stylejax.models.ngram import sigmoid

# The share and the most of the conversations that set the scale, and are not trained on.
_RESERVED_SHARE, _RESERVED_MOST = 0.1, 200
_PAIRS_MOST = 2000

# How much of its fine-tuning the encoder keeps. All of it would cost what it knew of other topics.
_KEPT = 0.6

# A reply scores a half if it fits so many standard deviations better than a random one.
_HALFWAY, _SLOPE = 0.7, 1.75
# A reply gains nothing by suiting every context better than this share of real replies do.
_STOCK = 0.75
# Only a reply that is surely garbled should lose by it: an unknown voice looks a little so.
_LENIENCE = 1.5

Verdicts = Float[np.ndarray, " pairs"]


@dataclasses.dataclass(frozen=True)
class Scale:
    """`mean` and `deviation` are those of the cosine between a context and a random reply.

    A reply's cosine with all contexts, on average, is its product with `centre`. Above `stock`, it
    is a stock phrase. `echo` is a logistic regression on `_likeness`, with its intercept last.
    """

    mean: float
    deviation: float
    centre: list[float]
    stock: float
    echo: list[float]


class RelevanceJudge(AnyJudge):
    """`accuracy` is how often a held-out reply scores above a random one."""

    kind = "relevance"
    scale: Scale

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._turns: dict[str, Turn] = {}

    @classmethod
    def fit(cls, config: JudgeConfig, text: Conversations) -> Self:
        source, random = source_of(config), Random(config.seed)
        backbone = source.weights(source.family, source.family.architecture(source.config))
        encoder = Encoder.start(TurnEncoder, source, {"backbone": backbone}, config)
        shuffled = random.sample(text.train, len(text.train))
        reserved = min(int(_RESERVED_SHARE * len(shuffled)), _RESERVED_MOST)
        training = Ranking(encoder, config, shuffled[reserved:], text.voices)
        training.run()
        encoder.params["backbone"] = jax.tree.map(
            lambda new, old: old + _KEPT * (new - old), encoder.params["backbone"], backbone
        )
        judge = cls(encoder)
        judge.calibrate(shuffled[:reserved], training.restyle, random)
        contexts, replies = zip(*_sample(text.test, random), strict=True)
        rotated = [*replies[1:], replies[0]]
        true, other = judge.probability(contexts, replies), judge.probability(contexts, rotated)
        judge.accuracy = float(np.mean(np.sign(true - other) + 1) / 2)
        return judge

    def calibrate(
        self,
        conversations: Iterable[Context],
        restyle: Callable[[str, Random], str],
        random: Random,
    ) -> None:
        """Set `scale`, from conversations that the encoder has not seen."""
        from sklearn.linear_model import LogisticRegression

        real = _sample([pair for turns in conversations for pair in pairs(list(turns))], random)
        exchanges = [(context[-1], reply) for context, reply in real]
        echoes = [(turn, echo(turn, random)) for turn, _ in exchanges]
        echoes[::2] = [(turn, restyle(copy, random)) for turn, copy in echoes[::2]]
        self._read(text for context, reply in real for text in (*context[-TURNS:], reply))
        self._read(copy for _, copy in echoes)
        contexts = np.array([self._context(context) for context, _ in real])
        cosines = contexts @ np.array([self._turns[reply].reply for _, reply in real]).T
        # A real reply is far likelier than an echo, and often repeats some of the words.
        echoing = LogisticRegression(C=10, class_weight={0: 4, 1: 1}).fit(
            [self._likeness(*each) for each in exchanges + echoes], np.repeat([0, 1], len(real))
        )
        self.scale = Scale(
            float(cosines.mean()),
            float(cosines.std()),
            contexts.mean(0).tolist(),
            float(np.quantile(cosines.mean(0), _STOCK)),
            [*echoing.coef_[0].tolist(), echoing.intercept_.item()],
        )

    @classmethod
    def read(cls, manifest: dict[str, Any], folder: Path) -> Self:
        encoder, manifest = Encoder.read(TurnEncoder, manifest, folder)
        judge = cls(encoder)
        judge.signature = manifest["signature"]
        judge.scale, judge.accuracy = Scale(**manifest["scale"]), manifest["accuracy"]
        return judge

    def write(self, folder: Path) -> dict[str, Any]:
        own = {"accuracy": self.accuracy, "signature": self.signature, "scale": vars(self.scale)}
        return self.encoder.write(folder) | own

    @functools.cached_property
    def signature(self) -> str:
        settings = json.dumps([vars(self.scale), _HALFWAY, _SLOPE, _LENIENCE])
        return f"relevance-{self.encoder.digest(settings)}"

    def probability(self, contexts: Sequence[Sequence[str]], responses: Sequence[str]) -> Verdicts:
        """Says from 0 to 1 how well each reply answers its context, whose oldest turn is first.

        It is 0 if either has no words. Each turn is read once, however many pairs it is in.
        """
        tidy = functools.cache(functools.partial(normalise, lowercase=True))
        asked = [
            Dialogue(tuple(filter(None, map(tidy, context))), tidy(response))
            for context, response in zip(contexts, responses, strict=True)
        ]
        valid = [pair for pair in dict.fromkeys(asked) if pair.context and _grams(pair.response)[0]]
        self._read(text for context, reply in valid for text in (*context, reply))
        verdicts = dict(zip(valid, self.factors(valid).prod(1), strict=True))
        return np.array([verdicts.get(pair, 0.0) for pair in asked])

    def factors(self, read: Sequence[Dialogue]) -> Float[np.ndarray, "pairs 3"]:
        """Returns the probabilities that each reply fits, is no echo, and is not garbled."""
        scale, logits = self.scale, []
        centre, (*weights, intercept) = np.array(scale.centre), scale.echo
        for context, response in read:
            reply, _, fluency = self._turns[response]
            cosine = self._context(context) @ reply - max(0, centre @ reply - scale.stock)
            fit = _SLOPE * ((cosine - scale.mean) / scale.deviation - _HALFWAY)
            echoing = np.dot([self._likeness(turn, response) for turn in context], weights).max()
            logits.append([fit, -echoing - intercept, fluency + _LENIENCE])
        return sigmoid(np.reshape(logits, (-1, 3)))

    def _read(self, texts: Iterable[str]) -> None:
        encoder, new = self.encoder, [t for t in dict.fromkeys(texts) if t not in self._turns]
        outputs = encoder([shorten(row, encoder.length) for row in encoder.tokenise(new)])
        self._turns.update(zip(new, map(Turn.of, outputs), strict=True))

    def _context(self, turns: Context) -> Float[np.ndarray, " width"]:
        latest = enumerate(reversed(turns[-TURNS:]))
        return unit(sum(self._turns[turn].contexts[back] for back, turn in latest))

    def _likeness(self, turn: str, reply: str) -> list[float]:
        """The shares of the reply's words and word pairs that the turn has, and their cosine."""
        grams = zip(_grams(turn), _grams(reply), strict=True)
        shares = [len(theirs & own) / max(len(own), 1) for theirs, own in grams]
        return [*shares, self._turns[turn].reply @ self._turns[reply].reply]


@functools.lru_cache(maxsize=2**14)
def _grams(text: str) -> list[set[Hashable]]:
    words = regex.findall(r"[\w\p{So}][\w']*", text)
    return [set(words), set(pairwise(["", *words, ""]))]


def _sample(records: Sequence[Dialogue], random: Random) -> list[Dialogue]:
    return random.sample(records, min(len(records), _PAIRS_MOST))
