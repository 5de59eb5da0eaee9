"""The second stage's examples: the untouched model's answers, put into a voice."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex

from stylejax.data.text.documents import (
    Rewrite,
    Rewriting,
    Sentence,
    find_sentences,
    replace_sentences,
)
from stylejax.methods.protocols import Example
from stylejax.methods.transformer.voice.asides import (
    Asides,
    add_aside,
    key_word,
    key_words,
    main_asides,
)
from stylejax.methods.transformer.voice.pairs import shared_words
from stylejax.methods.transformer.voice.rewriter import PLAIN, wanted_asides

STAYED_PLAIN, ECHOED, DECLINED = "stayed plain", "only repeated the prompt", "declined to answer"
# A voice that has learnt a few such answers gives them to questions that its model would answer.
_DECLINING = regex.compile(r"\bI(?:'m| am) sorry[\w ]*, but I\b|\b[Aa]s an? (?:[\w-]+ )?AI\b")
# An answer that shares more than this of a remark's words takes the user's part.
_ECHO = 0.6
# However mild a style is, this share of a chunk's answers counts as styled enough.
_LEAST_KEPT = 2 / 3

# A voice uses an aside that it has learnt well in the place of all those that it has not, and so
# gets a tic. So it is taught only this many, and each short answer comes with several in turn.
_TAUGHT, _VERSIONS, _SHORT_WORDS = 12, 3, 16
# For each answer, the rewriter may write one aside so often, and it may be used so often in all.
_MOST_WRITTEN, _MOST_USED = 1 / 24, 1 / 8
# An exchange of up to this many words costs little as another example's history.
_EXCHANGE_WORDS = 26


class AsideDealer:
    """Gives out asides evenly, for so many `answers`. Those with one key word count as one."""

    def __init__(self, asides: Asides, answers: int, language: str) -> None:
        self._asides = main_asides(asides)[:_TAUGHT]
        self._answers, self._language, self._uses = answers, language, Counter[str]()

    def unless_overused(self, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
        """Undoes any of an answer's rewrites whose aside has come too often, or just before."""
        kept, said = [], set[str]()
        for rewrite in rewrites:
            source, text, _ = rewrite
            own = Counter(key_words(text)) - Counter(key_words(source))
            fresh = all(
                times == 1 and word not in said and self._uses[word] < self._answers * _MOST_WRITTEN
                for word, times in own.items()
            )
            kept.append(rewrite if fresh else Rewrite(source, source))
            self._uses.update(own)
            said.update(own)
        return kept

    def deal(self, sentences: Sequence[Sentence], rewrites: Sequence[Rewrite]) -> list[str]:
        """Returns an answer's rewrites. Any that wants an aside has the least used that suits."""
        texts = [rewrite.text for rewrite in rewrites]
        for at, (sentence, rewrite) in enumerate(zip(sentences, rewrites, strict=True)):
            said = {word for text in texts for word in key_words(text)}
            uses = {
                aside: self._uses[key_word(aside)]
                for aside in wanted_asides(rewrite, self._asides, self._language)
                if sentence.leads and key_word(aside) not in said
            }
            if uses and min(uses.values()) < self._answers * _MOST_USED:
                aside = min(uses, key=uses.__getitem__)
                texts[at] = add_aside(rewrite.text, aside)
                self._uses[key_word(aside)] += 1
        return texts


def restyled_examples(
    answers: Sequence[Example], rewrite: Rewriting, asides: Asides, language: str, least: float
) -> list[Example | str]:
    """Returns the answers in the voice, with the reason in the place of any that is dropped.

    An answer is kept if at `least` that share of its sentences changed, and it is not one of the
    plainest. A voice that learnt from those would often reply in no voice at all.
    """
    sentences = [find_sentences(answer.text, language) for answer in answers]
    found = iter(rewrite([sentence for own in sentences for sentence in own]))
    dealer = AsideDealer(asides, len(answers), language)
    rewrites = [dealer.unless_overused([next(found) for _ in own]) for own in sentences]

    def restyle(at: int) -> tuple[Example, float]:
        old, new = sentences[at], dealer.deal(sentences[at], rewrites[at])
        changed = sum(before.text != after for before, after in zip(old, new, strict=True))
        text = replace_sentences(answers[at].text, old, new)
        return answers[at]._replace(text=text), changed / max(1, len(old))

    examples, shares = zip(*map(restyle, range(len(answers))), strict=True)
    plainness = [_plainness(*pair, language) for pair in zip(answers, examples, strict=True)]
    plainest = max(PLAIN, np.quantile(plainness, _LEAST_KEPT))
    dropped = {
        at: STAYED_PLAIN
        for at, example in enumerate(examples)
        if not example.text or shares[at] < least or plainness[at] > plainest
    }
    dropped |= {at: ECHOED for at, answer in enumerate(answers) if _echoes(answer, language)}
    dropped |= {at: DECLINED for at, answer in enumerate(answers) if _DECLINING.search(answer.text)}
    kept = [at for at in range(len(answers)) if at not in dropped]
    short = [at for at in kept if len(answers[at].text.split()) <= _SHORT_WORDS]
    again = [restyle(at) for _ in range(1, _VERSIONS) for at in short]
    versions = dict.fromkeys(
        example for example, _ in again if example not in examples and _asides_of(example, language)
    )
    learnt = [*(examples[at] for at in kept), *versions]
    return [*with_history(learnt, language), *dropped.values()]


def with_history(examples: Sequence[Example], language: str) -> list[Example]:
    """Makes every second example a later turn, by putting two short exchanges in its context.

    A model copies the wording of its earlier replies, and most of all an aside that it has said
    twice. So the two have the same aside where they can, and never one that the example has.
    """
    asides = {example: _asides_of(example, language) for example in examples}
    short = sorted(filter(_is_short_exchange, examples), key=lambda it: sorted(asides[it]))
    joined = list(examples)
    for at, later in list(enumerate(examples))[1::2]:
        others = [
            it for it in short if it.context != later.context and not asides[it] & asides[later]
        ]
        if others and len(later.context) == 1:
            earlier = {it.context[0]: it.text for it in (others * 2)[at % len(others) :][:2]}
            joined[at] = later._replace(context=(*chain(*earlier.items()), *later.context))
    return joined


def _is_short_exchange(example: Example) -> bool:
    words = " ".join([*example.context, example.text]).split()
    return example.ended and len(example.context) == 1 and len(words) <= _EXCHANGE_WORDS


def _echoes(answer: Example, language: str) -> bool:
    """Returns whether the answer repeats a remark. It may well repeat a question's words."""
    said = answer.context[-1]
    return not {*"?？؟"} & {*said} and shared_words(said, answer.text, language) > _ECHO


def _plainness(answer: Example, example: Example, language: str) -> float:
    """Returns the share of the answer's words that the example keeps, or 0 if it has an aside."""
    return 0 if _asides_of(example, language) else shared_words(answer.text, example.text, language)


def _asides_of(example: Example, language: str) -> set[str]:
    """Returns the key words of the example's asides."""
    return {word for it in find_sentences(example.text, language) for word in key_words(it.text)}
