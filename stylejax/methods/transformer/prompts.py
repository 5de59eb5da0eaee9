"""The one place where turns become tokens, in the format that the backbone was trained on."""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from stylejax import storage
from stylejax.data.batching.batches import Sentences
from stylejax.data.records import Context
from stylejax.data.tokenisers.arrays import encode_contexts, encode_sentences
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.errors import UserError
from stylejax.models.transformer.seq2seq import SOURCE, TARGET

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

PROMPT = "prompt.json"

Ids = Sequence[int]


class Format(NamedTuple):
    """A prompt is `opening`, the turns, and `closing`. The last turn is the user's.

    `after_user` and `after_model` go between turns. A chat opens with the user, so if the model
    has the first turn, an empty one of the user's comes before it.
    """

    opening: Ids
    closing: Ids
    after_user: Ids
    after_model: Ids
    space: str = ""
    user_first: bool = False
    whole_turns: bool = True


def plain_format(words: Subwords, beginning: Ids = ()) -> Format:
    """For a model that has held no conversation: the domains around a turn on each line."""
    (newline,) = words.encode(["\n"])
    # With a space in front, a word has the same tokens at the start as anywhere else.
    return Format([*beginning, SOURCE], [TARGET], newline, newline, space=" ")


def dialogpt_format(end: int) -> Format:
    return Format([SOURCE, TARGET], [end], [end], [end])


def chat_format(tokeniser: "PreTrainedTokenizerFast") -> tuple[Format, int]:
    """What the chat template puts around each message, and the token that ends a reply.

    The domains are the system's message, or else they open the user's first.
    """
    from jinja2 import TemplateError

    try:
        first, second, *others = _markup(tokeniser, ["system", "user", "assistant", "user"])
    except (TemplateError, ValueError):
        try:
            second, (first, *others) = [], _markup(tokeniser, ["user", "assistant", "user"])
        except (TemplateError, ValueError) as error:
            raise UserError(
                f"model.pretrained: its chat template cannot show a conversation ({error})."
            ) from None
    after_user, after_model, closing = others
    if not (closing and after_model):
        raise UserError("model.pretrained: its chat template does not mark where a turn ends.")
    special = (token for token in after_model if token in tokeniser.added_tokens_decoder)
    opening = [*first, SOURCE, TARGET, *second]
    found = Format(opening, closing, after_user, after_model, user_first=after_user != after_model)
    return found, next(special, tokeniser.eos_token_id)


def _markup(tokeniser: "PreTrainedTokenizerFast", roles: list[str]) -> list[list[int]]:
    """The tokens before each message, and those after the last."""
    said = ["Alpha", "Bravo", "Delta", "Hotel"][: len(roles)]
    messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
    shown = str(tokeniser.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
    spans = [(shown.index(text), shown.index(text) + len(text)) for text in said]
    encoded = tokeniser(shown, add_special_tokens=False, return_offsets_mapping=True)
    pieces: list[list[int]] = [[] for _ in range(len(roles) + 1)]
    for token, (start, end) in zip(encoded.input_ids, encoded.offset_mapping, strict=True):
        if not any(start < stop and end > first for first, stop in spans):
            pieces[sum(start >= stop for _, stop in spans)].append(token)
    return pieces


@dataclasses.dataclass(frozen=True)
class Prompt:
    """Users' text is tokenised apart from the format's own tokens, so it cannot spell one."""

    words: Subwords
    format: Format
    turns: int
    length: int

    @classmethod
    def load(cls, folder: Path, turns: int, length: int) -> Self:
        with storage.parsing(folder / PROMPT) as content:
            saved = Format(**json.loads(content))
        return cls(Subwords.load(folder), saved, turns, length)

    def save(self, folder: Path) -> None:
        self.words.save(folder)
        storage.write_json(folder / PROMPT, self.format._asdict())

    @property
    def end(self) -> int:
        return self.words.end

    def sentences(self, texts: Iterable[str]) -> Sentences:
        """Each text's first tokens. One that was cut has no end token: it did not end."""
        return encode_sentences(self, texts, self.length)

    def contexts(self, contexts: Iterable[Context]) -> Sentences:
        """The latest whole turns that fit, or else the end of the last, and an end token."""
        return encode_contexts(self, contexts, self.turns, self.length)

    def texts(self, sentences: Sentences) -> list[str]:
        return [self.words.decode(ids) for ids in sentences.unpadded()]

    def sentence_ids(self, texts: Iterable[str]) -> list[list[int]]:
        return self.words.encode(text and self.format.space + text for text in texts)

    def context_ids(self, contexts: Iterable[Context]) -> list[list[int]]:
        contexts = list(contexts)
        distinct = list(set(itertools.chain(*contexts)))
        ids = dict(zip(distinct, self.sentence_ids(distinct), strict=True))
        return [self._join([ids[turn] for turn in context]) for context in contexts]

    def identity(self) -> str:
        return json.dumps([self.words.tokeniser.to_str(), self.format, self.length])

    def _join(self, turns: list[list[int]]) -> list[int]:
        form = self.format
        kept = later = turns[-1] if turns else []
        for back, turn in enumerate(reversed(turns[:-1])):
            later = [*turn, *(form.after_user if back % 2 else form.after_model), *later]
            whole = [*form.after_user, *later] if form.user_first and not back % 2 else later
            if form.whole_turns and len(whole) > self.length:
                break
            kept = whole
        return kept
