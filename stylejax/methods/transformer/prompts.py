"""The one place where turns become tokens, in the format that the backbone was trained on."""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from tokenizers import Tokenizer

from stylejax import storage
from stylejax.data.batching.batches import Sentences
from stylejax.data.records import Context
from stylejax.data.tokenisers.arrays import encode_contexts, encode_sentences
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.errors import UserError
from stylejax.methods.transformer.chat import PLACEHOLDER, Chat
from stylejax.models.transformer.seq2seq import SOURCE, TARGET

PROMPT = "prompt.json"

Ids = Sequence[int]


class Format(NamedTuple):
    """A prompt is `opening`, the turns, and `closing`. The last turn is the user's.

    `after_user` and `after_model` go between turns. A chat opens with the user, so if the model
    has the first turn, an empty one of the user's comes before it. Where it need not,
    `before_user` or `before_model` says whose the first turn is.

    A space before a text belongs to that text's first token. `space` goes before a reply, and
    before each turn unless `turn_spaces` says otherwise.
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
    turn_spaces: Sequence[str] = ()

    @property
    def spaces(self) -> Sequence[str]:
        """The spaces before an opening turn of the user's, their later ones, and the model's."""
        return self.turn_spaces or [self.space] * 3


def plain_format(words: Subwords, beginning: Ids = ()) -> Format:
    """Returns a format with a turn on each line, for a model that has held no conversation."""
    (newline,) = words.encode(["\n"])
    # With a space in front, a word has the same tokens at the start as anywhere else.
    return Format([*beginning, SOURCE], [TARGET], newline, newline, space=" ")


def dialogpt_format(end: int) -> Format:
    return Format([SOURCE, TARGET], [end], [end], [end])


def chat_format(chat: Chat, tokeniser: Tokenizer) -> tuple[Format, int]:
    """Returns the chat template's format with the domains in it, and the token that ends a reply.

    The domains are the system's message, or else they open the user's first.
    """
    form, end = template_format(chat, tokeniser)
    opening, spaces = [*form.opening, *form.before_user, SOURCE, TARGET], list(form.spaces)
    if chat.has_system_role:
        (before, after, _), (_, spaces[0]) = _tokenise(chat.around("system", "user"), tokeniser)
        opening = [*before, SOURCE, TARGET, *after]
    user_first = form.after_user != form.after_model
    form = form._replace(opening=opening, user_first=user_first, turn_spaces=spaces)
    return form._replace(before_user=(), before_model=()), end


def template_format(chat: Chat, tokeniser: Tokenizer, inline: bool = True) -> tuple[Format, int]:
    """Returns the chat template's own format, and the token that ends a reply.

    Unless texts are encoded `inline`, as `Subwords` has it, spaces are left to the tokeniser.
    """
    markup = chat.markup()
    (user, after_user, after_model, closing), spaces = _tokenise(markup[1:], tokeniser, inline)
    (model, _), _ = _tokenise([markup.model_first, ""], tokeniser, inline)
    added = tokeniser.get_added_tokens_decoder()
    end_of_text = tokeniser.token_to_id(chat.tokens.get("eos_token", ""))
    end = next((token for token in after_model if token in added), end_of_text)
    if end is None or not (closing and after_model):
        raise UserError("model.pretrained: its chat template does not mark where a turn ends.")
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(user, model, strict=False))
    opening, (first_space, model_space, user_space) = [token for token, _ in same], spaces
    form = Format(opening, closing, after_user, after_model)._replace(
        space="" if markup.closing.endswith(" ") else model_space,
        before_user=user[len(opening) :],
        before_model=model[len(opening) :],
        turn_spaces=[first_space, user_space, model_space],
    )
    return form, end


def _tokenise(
    markup: Sequence[str], tokeniser: Tokenizer, inline: bool = True
) -> tuple[list[list[int]], list[str]]:
    """Returns the tokens of each piece of markup, and the space that each message starts with.

    The pieces are tokenised as one prompt, with a message between each two, as a server would.
    """
    text, spans = markup[0], []
    for piece in markup[1:]:
        spans.append((len(text.removesuffix(" ") if inline else text), len(text + PLACEHOLDER)))
        text += PLACEHOLDER + piece
    # A copy reads special tokens as such again.
    whole = Tokenizer.from_str(tokeniser.to_str())
    whole.no_padding()
    whole.no_truncation()
    encoded = whole.encode(text, add_special_tokens=False)
    pieces: list[list[int]] = [[] for _ in markup]
    messages = ["" for _ in markup]
    for token, name, (start, end) in zip(encoded.ids, encoded.tokens, encoded.offsets, strict=True):
        passed = sum(start >= stop for _, stop in spans)
        if any(start < stop and end > first for first, stop in spans):
            messages[passed] += name
        else:
            pieces[passed].append(token)
    # SentencePiece and byte-level BPE each have their own sign for a space.
    return pieces, [
        " " if inline and names.startswith(("▁", "Ġ")) else "" for names in messages[:-1]
    ]


@dataclasses.dataclass(frozen=True)
class Prompt:
    """Builds a prompt from the latest `turns` of a context, in up to `length` tokens.

    Users' text is tokenised apart from the format's own tokens, so it cannot spell one. A chat
    model's prompt keeps the `chat` template that its format came from.
    """

    words: Subwords
    format: Format
    turns: int
    length: int
    chat: Chat | None = None

    @classmethod
    def load(cls, folder: Path, turns: int, length: int, with_chat: bool) -> Self:
        with storage.parsing(folder / PROMPT) as content:
            saved = Format(**json.loads(content))
        chat = Chat.load(folder) if with_chat else None
        return cls(Subwords.load(folder), saved, turns, length, chat)

    def save(self, folder: Path) -> None:
        self.words.save(folder)
        storage.write_json(folder / PROMPT, self.format._asdict())
        if self.chat:
            self.chat.save(folder)

    @property
    def end(self) -> int:
        return self.words.end

    @property
    def markup(self) -> int:
        """The number of tokens that a prompt has around its turns."""
        return len(self.format.opening) + len(self.format.closing)

    def sentences(self, texts: Iterable[str]) -> Sentences:
        """Returns each text's first tokens. One that was cut has no end token: it did not end."""
        return encode_sentences(self, texts, self.length)

    def contexts(self, contexts: Iterable[Context]) -> Sentences:
        """Returns the latest whole turns that fit, or else the last one's end, and an end token."""
        return encode_contexts(self, contexts, self.turns, self.length)

    def texts(self, sentences: Sentences) -> list[str]:
        return [self.words.decode(ids) for ids in sentences.unpadded()]

    def sentence_ids(self, texts: Iterable[str]) -> list[list[int]]:
        return self.words.encode(text and self.format.space + text for text in texts)

    def context_ids(self, contexts: Iterable[Context]) -> list[list[int]]:
        contexts = list(contexts)
        distinct = list(itertools.product(set(self.format.spaces), {""}.union(*contexts)))
        encoded = self.words.encode(turn and space + turn for space, turn in distinct)
        ids = dict(zip(distinct, encoded, strict=True))
        return [self._join(context or ("",), ids) for context in contexts]

    def identity(self) -> str:
        return json.dumps([self.words.encoder.to_str(), self.format, self.length])

    def _join(self, turns: Context, ids: Mapping[tuple[str, str], list[int]]) -> list[int]:
        """`ids` has each turn's tokens, by the space before it and its text."""
        form, (first, user, model) = self.format, self.format.spaces
        before_model = form.after_user if form.user_first else form.before_model
        kept = [*form.before_user, *ids[first, turns[-1]][len(form.before_user) - self.length :]]
        later = ids[user, turns[-1]]
        for back, turn in enumerate(reversed(turns[:-1])):
            if back % 2:
                whole = [*form.before_user, *ids[first, turn], *form.after_user, *later]
                later = [*ids[user, turn], *form.after_user, *later]
            else:
                later = [*ids[model, turn], *form.after_model, *later]
                whole = [*before_model, *later]
            if form.whole_turns and len(whole) > self.length:
                break
            kept = whole
        return kept
