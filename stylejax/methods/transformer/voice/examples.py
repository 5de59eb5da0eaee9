"""What each stage of `voice` learns from, and how the model writes it, a chunk at a time."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from stylejax.config.schema import SpeakerConfig
from stylejax.data import loader
from stylejax.data.corpora.sample import load_everyday
from stylejax.data.records import Dialogue
from stylejax.data.text.names import Names
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.errors import UserError
from stylejax.methods.protocols import Example
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.voice.pairs import LONGEST, Paraphraser, choose_sentences
from stylejax.methods.transformer.voice.writing import Writer

# The model writes about so many sentences, or answers so many prompts, between two saves.
_SENTENCES, _PROMPTS = 128, 64

# Left to itself, a chat model answers in long lists, which nobody speaks in.
MANNER = (
    "You are talking with a friend. Answer in two or three sentences of plain speech, unless you "
    "are asked for a list or for more."
)

log = logging.getLogger(__name__)


class Chunk(NamedTuple):
    """Sentences or prompts to write examples from, or else examples that are `ready`."""

    voice: int
    items: Sequence[Any]
    ready: bool = False


def plan_pairs(assets: TransformerAssets, corpora: loader.Corpora) -> Iterator[Chunk]:
    """Yields the user's own pairs if there are any, and otherwise sentences to paraphrase."""
    if "transfer" in corpora.streams:
        pairs, count = corpora["transfer"]["train"], token_counter(assets.prompt)
        fitting = [pair for pair in pairs if max(count(pair)) <= LONGEST + 16] or pairs
        yield _ready(1, [Dialogue((source,), target) for source, target in fitting], corpora)
        return
    plain, language = corpora.responses("train"), corpora.language
    for voice, splits in enumerate(corpora.voices.values(), 1):
        chosen = choose_sentences(assets, [text for (text,) in splits["train"]], plain, language)
        yield from _chunks(voice, chosen, _SENTENCES)


def plan_replies(assets: TransformerAssets, corpora: loader.Corpora) -> Iterator[Chunk]:
    """Yields the prompts that each voice will answer, and any real exchanges of its speaker's."""
    model, count = assets.config.model, token_counter(assets.prompt)
    if private := corpora.accounts["dialogue"].others_in_context:
        log.info("The prompts are everyday's, since answers would repeat what the others wrote.")
    asked = load_everyday() if private else corpora["dialogue"]
    contexts = list(dict.fromkeys(pair.context for pair in asked["train"]))
    # The same prompts are chosen for any seed and any book, so that their answers are cached.
    Random(0).shuffle(contexts)
    prompts = sorted(contexts[: model.prompts], key=lambda context: sum(count(context)))
    for voice, name in enumerate(corpora.voices, 1):
        yield from _chunks(voice, prompts, _PROMPTS)
        real = real_exchanges(assets.config.data.of_voice(name)) if model.exchanges else []
        Random(0).shuffle(real)
        short = [pair for pair in real if count([pair.response])[0] <= model.length]
        if kept := _ready(voice, short, corpora).items[: round(model.exchanges * len(prompts))]:
            log.info("The voice %s also learns from %d of its speaker's replies.", name, len(kept))
            yield Chunk(voice, kept, ready=True)


def write_pairs(paraphrase: Paraphraser, chunk: Chunk) -> list[Example | str]:
    return [
        pair if isinstance(pair, str) else Example(chunk.voice, (pair.source,), pair.target)
        for pair in paraphrase(chunk.items)
    ]


def write_answers(answer: Writer, chunk: Chunk) -> list[Example]:
    written = zip(chunk.items, answer(chunk.items), strict=True)
    return [Example(chunk.voice, context, text, ended) for context, (text, ended) in written]


def _chunks(voice: int, items: Sequence[Any], size: int) -> list[Chunk]:
    return [Chunk(voice, items[start : start + size]) for start in range(0, len(items), size)]


def _ready(voice: int, pairs: Sequence[Dialogue], corpora: loader.Corpora) -> Chunk:
    """Returns the pairs as examples, without those that bring up one of the style's names."""
    names = Names.find(corpora.stylistic("train"), corpora.language) if pairs else None
    kept = [pair for pair in pairs if not (names and names.strays(pair.response, pair.context))]
    return Chunk(voice, [Example(voice, *pair) for pair in kept], ready=True)


def real_exchanges(data: Any, split: str = "train") -> list[Dialogue]:
    """Returns the replies of the style's chosen speaker, if its source has conversations."""
    if not (speaker := data.speaker_of("style")):
        return []
    reading = {"dialogue": data.style, "speaker": SpeakerConfig(speaker, speaker)}
    for key in ("encoding", "format"):
        if isinstance(by_stream := getattr(data, key), dict):
            own = {name: value for name, value in by_stream.items() if name != "dialogue"}
            reading[key] = own | ({"dialogue": own["style"]} if "style" in own else {})
    try:
        found = loader.load_corpora(dataclasses.replace(data, **reading), ["dialogue"])
    except UserError:
        return []
    # A few turns show what a reply answers, and more would only cost time.
    return [Dialogue(context[-3:], response) for context, response in found["dialogue"][split]]
