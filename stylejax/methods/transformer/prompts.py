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
    has the first turn, an empty one of the user's comes before it. Where it need not,
    `before_user` or `before_model` says whose the first turn is.
    """

    opening: Ids
    closing: Ids
    after_user: Ids
    after_model: Ids
    space: str = ""
    user_first: bool = False
    whole_turns: bool = True
    before_user: Ids = ()
    before_model: Ids = ()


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
    try:
        first, second, *others = _markup(tokeniser, ["system", "user", "assistant", "user"])
    except UserError:
        second, (first, *others) = [], _markup(tokeniser, ["user", "assistant", "user"])
    after_user, after_model, closing = others
    opening = [*first, SOURCE, TARGET, *second]
    found = Format(opening, closing, after_user, after_model, user_first=after_user != after_model)
    return found, _end(tokeniser, found)


def template_format(tokeniser: "PreTrainedTokenizerFast") -> tuple[Format, int]:
    """The chat template's own, with no domains, so that any server writes the same prompt."""
    user, after_user, after_model, closing = _markup(tokeniser, ["user", "assistant", "user"])
    try:
        model = _markup(tokeniser, ["assistant", "user"])[0]
    except UserError:
        model = [*user, *after_user]
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(user, model, strict=False))
    opening = [token for token, _ in same]
    before = {"before_user": user[len(opening) :], "before_model": model[len(opening) :]}
    found = Format(opening, closing, after_user, after_model)._replace(**before)  # type: ignore[arg-type]
    return found, _end(tokeniser, found)


def _end(tokeniser: "PreTrainedTokenizerFast", form: Format) -> int:
    if not (form.closing and form.after_model):
        raise UserError("model.pretrained: its chat template does not mark where a turn ends.")
    special = (token for token in form.after_model if token in tokeniser.added_tokens_decoder)
    return next(special, tokeniser.eos_token_id)


def _markup(tokeniser: "PreTrainedTokenizerFast", roles: list[str]) -> list[list[int]]:
    """The tokens before each message, and those after the last."""
    from jinja2 import TemplateError

    said = ["Alpha", "Bravo", "Delta", "Hotel"][: len(roles)]
    messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
    try:
        shown = tokeniser.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        spans = [((start := str(shown).rindex(text)), start + len(text)) for text in said]
    except (TemplateError, ValueError) as error:
        raise UserError(
            f"model.pretrained: its chat template cannot show a conversation ({error})."
        ) from None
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
        later = turns[-1] if turns else []
        kept = [*form.before_user, *later[len(form.before_user) - self.length :]]
        for back, turn in enumerate(reversed(turns[:-1])):
            later = [*turn, *(form.after_user if back % 2 else form.after_model), *later]
            before_model = form.after_user if form.user_first else form.before_model
            whole = [*(form.before_user if back % 2 else before_model), *later]
            if form.whole_turns and len(whole) > self.length:
                break
            kept = whole
        return kept
