"""Scores of replies against references, by protocol. docs/evaluation.md defines each one."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
import sacrebleu

from stylejax.data.formats.replies import letters
from stylejax.data.records import Case
from stylejax.data.text.names import Names
from stylejax.evaluation.judges import sort_judges
from stylejax.evaluation.judges.base import Judge
from stylejax.evaluation.metrics import custom
from stylejax.evaluation.metrics.bootstrap import Resampled, Tally, interval, ratio, resample
from stylejax.evaluation.metrics.meaning import Meaning
from stylejax.evaluation.metrics.ngrams import corpus_bleu
from stylejax.evaluation.metrics.protocols import find_protocol, find_tokeniser, plain_words

Scores = dict[str, Any]

# Raise it whenever the same replies would score otherwise. Saved evaluations are then made again.
VERSION = 2


class Scored(NamedTuple):
    scores: Scores
    resampled: dict[str, Resampled]


@dataclasses.dataclass
class Scorer:
    """Scores any system's replies to one test set. `style` is the voice that they aim for.

    If `unseen` lists some of the cases, by their places, those are also scored apart. Replies that
    are `rewrites` are also set against their sources, which are the cases' contexts.
    """

    cases: Sequence[Case]
    protocol: str
    style: int
    judges: Sequence[Judge] = ()
    style_corpus: Sequence[str] | None = None
    metrics: Mapping[str, custom.Metric] = dataclasses.field(default_factory=dict)
    unseen: Sequence[int] = ()
    language: str = "en"
    rewrites: bool = False
    meaning: Meaning | None = None

    def __post_init__(self) -> None:
        self._judges, self._relevance = sort_judges(self.judges)
        self._rules, corpus = find_protocol(self.protocol), self.style_corpus
        tokeniser, self._tokeniser = find_tokeniser(self.protocol, self.language)
        self.contexts = [case.context for case in self.cases]
        self.references = [references(case, self.style) for case in self.cases]
        self.first_references = [next(iter(some), "") for some in self.references]
        tokenised = list(map(self._tokenise, self.references))
        self._overlaps = [overlap(tokenised) for overlap in self._rules.overlaps]
        self._context_bigrams = [
            {pair for turn in self._plain(turns) for pair in pairwise(turn.split())}
            for turns in self.contexts
        ]
        self._corpus = None if corpus is None else set(self._plain(corpus))
        self._names = None if corpus is None else Names.find(corpus, self.language)
        judges = filter(None, [*self._judges.values(), self._relevance, self.meaning])
        language = "" if self.language == "en" else f"|lang:{self.language}"
        self.signature = (
            f"protocol:{self.protocol}{language}|tok:{tokeniser}|style:{self.style}"
            f"|judge:{'+'.join(judge.signature for judge in judges) or 'none'}"
            f"|sacrebleu:{sacrebleu.__version__}|version:{VERSION}"
        )

    def __call__(self, replies: Sequence[str], baselines: bool = True) -> Scored:
        """Scores the replies. `baselines` adds the shuffled ones' and the references' relevance."""
        order = np.random.default_rng(0).permutation(len(replies))
        chance = self._overlaps[0](self._tokenise([replies[at] for at in order]))
        tallies = self._tallies(replies)
        tallies.append(chance.only(self._rules.bleu, "bleu_shuffled").among(self.references))
        if baselines:
            # Replies are passed round a ring, so that even in a small test set all of them move.
            passed_on = [replies[at] for at in np.roll(order, 1)[np.argsort(order)]]
            tallies += self._relevance_of("relevance_shuffled", passed_on)
            of_people = self._relevance_of("relevance_references", self.first_references)
            tallies += [tally.among(self.references) for tally in of_people]
        scores, resampled = self._summarise(tallies, replies)
        if part := list(self.unseen):
            some = [tally._replace(counts=tally.counts[part]) for tally in tallies]
            scores["unseen"] = self._summarise(some, [replies[at] for at in part]).scores
        return Scored(scores | {"signature": self.signature}, resampled)

    def each(self, replies: Sequence[str]) -> list[Scores]:
        """Returns each reply's own scores."""
        tallies = self._tallies(replies)
        rows = [_merge(tally.of(at) for tally in tallies) for at in range(len(replies))]
        return [{key: float(value) for key, value in self._derive(row).items()} for row in rows]

    def _tallies(self, replies: Sequence[str]) -> list[Tally]:
        """Counts what each reply earns alone. A user's metrics come first, since they may fail."""
        given, tokenised = (self.contexts, replies, self.references), self._tokenise(replies)
        tallies = [custom.measure(name, fn, *given) for name, fn in self.metrics.items()]
        tallies += [overlap(tokenised).among(self.references) for overlap in self._overlaps]
        tallies += self._rates(replies) + (self._changes(replies) if self.rewrites else [])
        for name, judge in self._judges.items():
            styled = judge.probability(replies)
            tallies.append(ratio(f"style_intensity/{name}", 100 * styled))
            tallies.append(ratio(f"style_accuracy/{name}", 100 * ((styled > 0.5) == self.style)))
        return tallies + self._relevance_of("relevance", replies)

    def _summarise(self, tallies: list[Tally], replies: Sequence[str]) -> Scored:
        tallies = [*tallies, *(count(self._tokenise(replies)) for count in self._rules.diversity)]
        whole = self._derive(_merge(tally.whole() for tally in tallies))
        resampled = self._derive(resample(tallies))
        scores = {
            "n": len(replies),
            **{key: float(value) for key, value in whole.items()},
            "intervals": {key: list(interval(values)) for key, values in resampled.items()},
        }
        return Scored(scores, resampled)

    def _tokenise(self, replies: Sequence[str]) -> list[str]:
        return list(map(self._tokeniser, replies))

    def _plain(self, texts: Sequence[str]) -> list[str]:
        return [plain_words(text, self.language) for text in texts]

    def _rates(self, replies: Sequence[str]) -> list[Tally]:
        texts = self._plain(replies)
        words = [text.split() for text in texts]
        pairs = zip(words, self._context_bigrams, strict=True)
        echoes = [[bigram in said for bigram in pairwise(reply)] for reply, said in pairs]
        answers = [self._plain(case.answers) for case in self.cases]
        rates = [
            ratio("answer_accuracy", 100 * np.array([*map(_holds, texts, answers)])).among(answers),
            ratio("echo_rate", list(map(sum, echoes)), list(map(len, echoes))),
            ratio("empty_rate", [not some for some in words]),
            ratio("length", list(map(len, words))),
        ]
        if self._corpus is not None:
            rates.append(ratio("copy_rate", [text in self._corpus for text in texts]))
        if self._names is not None:
            strays = map(self._names.strays, replies, self.contexts)
            rates.append(ratio("stray_name_rate", list(map(bool, strays))))
        return rates

    def _changes(self, replies: Sequence[str]) -> list[Tally]:
        overlap = corpus_bleu(list(map(self._plain, self.contexts)))(self._plain(replies))
        same = np.equal(list(map(letters, self.contexts)), [letters([text]) for text in replies])
        tallies = [overlap.only("bleu", "source_bleu"), ratio("unchanged_rate", same)]
        if self.meaning:
            sources = [source for (source,) in self.contexts]
            tallies.append(ratio("meaning", self.meaning.score(sources, replies)))
        return tallies

    def _relevance_of(self, name: str, replies: Sequence[str]) -> list[Tally]:
        judge = self._relevance
        return [ratio(name, 100 * judge.probability(self.contexts, replies))] if judge else []

    def _derive(self, scores: Scores) -> Scores:
        """Adds the first style judge's scores under the plain names. Values may be arrays."""
        if not self._judges:
            return scores
        first = next(iter(self._judges))
        plain = {key: scores[f"{key}/{first}"] for key in ("style_intensity", "style_accuracy")}
        if self.protocol == "latent" and all(self.references):
            style, bleu = plain["style_intensity"] / 100, scores["bleu_4"]
            plain["mean"] = 2 * style * bleu / np.maximum(style + bleu, np.finfo(float).tiny)
        return scores | plain


def references(case: Case, style: int) -> list[str]:
    chosen = (style and case.styled_references) or case.references
    return [reference for reference in chosen if reference.strip()]


def _holds(reply: str, answers: Sequence[str]) -> bool:
    """Says whether a reply has an answer as whole words. Both are given as plain words.

    In those, a stop or a comma touches only the digits of one number, so 3.5 does not hold 3.
    """
    escaped = map(regex.escape, filter(None, answers))
    return any(regex.search(rf"(?<![\w.,]){each}(?![\w.,]|'t\b)", reply) for each in escaped)


def _merge(parts: Iterable[dict[str, float]]) -> Scores:
    return {key: value for part in parts for key, value in part.items()}
