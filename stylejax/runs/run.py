"""A trained model, opened from its run folder or its export."""

import contextlib
import functools
import json
import operator
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat

import jax
import numpy as np

from stylejax import trees
from stylejax.config.files import listed
from stylejax.config.schema import MAX_SEED, Config
from stylejax.data.records import Context
from stylejax.data.text.documents import Rewrite, Sentence, markup, restyle
from stylejax.data.text.language import detect
from stylejax.data.text.normalise import normalise
from stylejax.decoding.devices import map_devices
from stylejax.errors import UserError
from stylejax.memory import if_out_of_memory
from stylejax.methods import configure, find_method, protocols
from stylejax.methods.base import BaseMethod
from stylejax.methods.protocols import Candidate, Encoding, HasVoices, require
from stylejax.precision import as_frozen, precision
from stylejax.runs.exports import ExportFolder, find_folder
from stylejax.runs.folder import RunFolder, has_frozen, trained_shapes
from stylejax.training.checkpoints import Checkpoints, Snapshot
from stylejax.training.task import FROZEN, MODEL, Params

# This allows sixteen for each token of the longest context that a config allows.
MAX_CHARACTERS = 16_384

_SAVING_MEMORY = "Give fewer contexts at once or, on an accelerator, set decode.precision=bfloat16."


# A voice is a name, `A=0.7,B=0.3`, or a weight by name. None is `decode.voice`.
Voice = str | Mapping[str, float] | None


class Run:
    """A trained model, as it comes from `stylejax.load` or `stylejax.train`."""

    def __init__(self, path: Path, step: int, method: BaseMethod, snapshot: Snapshot) -> None:
        self.path, self.step = path, step
        self.config: Config = method.config
        self._method, self._snapshot = method, snapshot

    def respond(
        self,
        contexts: Iterable[str | Sequence[str]],
        strength: float | None = None,
        seed: int = 0,
        *,
        voice: Voice = None,
    ) -> list[str]:
        """Returns a reply to each context: a string, or a list of turns with the oldest first.

        Strength 0 is the plain voice and more is more styled; the default is `decode.strength`.
        `voice` is a name, or a blend such as `{"holmes": 0.7, "alice": 0.3}`.
        A reply depends only on its own context, the strength, the voice and the seed.
        """
        strength, seed, method = self._strength(strength), check_seed(seed), self._in(voice)
        prepared = self._prepare(_several("respond", "context", contexts))
        return self._write(method.respond, prepared, strength, seed) if prepared else []

    def candidates(
        self,
        context: str | Sequence[str],
        strength: float | None = None,
        seed: int = 0,
        *,
        voice: Voice = None,
    ) -> list[Candidate]:
        """Returns the replies that `respond` ranks for one context, with its choice first.

        A method that does not re-rank has just that one, with no scores.
        """
        if not isinstance(method := self._in(voice), protocols.Ranks):
            return [Candidate(self.respond([context], strength, seed, voice=voice)[0])]
        settings = self._strength(strength), check_seed(seed)
        with precision(self.config.decode.precision):
            return method.candidates(self._snapshot, self._prepare([context])[0], *settings)

    def transfer(
        self,
        texts: Iterable[str],
        seed: int = 0,
        *,
        strength: float | None = None,
        voice: Voice = None,
    ) -> list[str]:
        """Rewrites each text in the style, sentence by sentence, and keeps its Markdown.

        A sentence for which there is no faithful rewrite stays as it was, as all do at strength 0.
        """
        texts = _strings("transfer", "text", texts)
        rewrite = functools.partial(self._rewrite, seed=seed, strength=strength, voice=voice)
        return restyle(texts, rewrite, self._language(texts))

    def encode(self, texts: Iterable[str]) -> Encoding:
        """Returns each text's latent, as `content` and `style`, or a transformer's mean state."""
        tidy = self._texts("encode", "text", texts)
        found = require(protocols.Encodes, self._method).encode(self._snapshot, tidy or [""])
        return Encoding(*(part[: len(tidy)] for part in found))

    def log_likelihood(
        self,
        contexts: Iterable[str | Sequence[str]],
        responses: Iterable[str],
        strength: float = 0,
        *,
        total: bool = False,
        voice: Voice = None,
    ) -> np.ndarray:
        """Returns each response's mean log-probability per token, or else its `total`.

        The end token counts. By default it is in the plain voice, as the dialogue is trained.
        """
        strength = self._strength(strength)
        texts = self._texts("log_likelihood", "response", responses)
        prepared = self._prepare(_several("log_likelihood", "context", contexts))
        if len(prepared) != len(texts):
            raise UserError(
                f"log_likelihood needs a response for each context, not {len(texts)} for "
                f"{len(prepared)}."
            )
        if not texts:
            return np.zeros(0)
        mean, tokens = self._in(voice).log_likelihood(self._snapshot, prepared, texts, strength)
        return np.asarray(mean, float) * (tokens if total else 1)

    @property
    def voices(self) -> list[str]:
        """The names that `voice` may have."""
        return self.config.data.voice_names if isinstance(self._method, HasVoices) else []

    @property
    def term_parameters(self) -> dict[str, dict[str, np.ndarray]]:
        """What each term with an `init` has learnt, by the term's name and then by path."""
        return jax.device_get(self._snapshot.terms or {})

    def _stream(
        self, context: Sequence[str], strength: float, seed: int, voice: Voice, show: protocols.Show
    ) -> list[Candidate]:
        """Returns what `candidates` does. A method that streams calls `show` as it writes."""
        if not isinstance(method := self._in(voice), protocols.Streams):
            return self.candidates(context, strength, seed, voice=voice)
        with precision(self.config.decode.precision), if_out_of_memory(_SAVING_MEMORY):
            given = self._snapshot, self._prepare([context])[0], strength, seed, show
            return [Candidate(method.stream(*given))]

    def _rewrite(
        self, sentences: Sequence[Sentence], seed: int, strength: float | None, voice: Voice = None
    ) -> list[Rewrite]:
        """Returns each sentence's rewrite, which has the same markup."""
        method, seed = self._in(voice), check_seed(seed)
        tidy = [sentence._replace(text=self._tidy(sentence.text)) for sentence in sentences]
        if isinstance(method, protocols.RewritesByStrength):
            strength = self._strength(strength)
            found = self._write(method.rewrite_sentences, tidy if strength else [], strength, seed)
        else:
            transfer = require(protocols.Rewrites, method).transfer
            texts = [sentence.text for sentence in tidy if strength != 0]
            if strength not in (None, 0, 1):
                raise UserError(f"{method.title} rewrites at strength 0 or 1, and not {strength}.")
            # It is called even for no sentence, since it refuses if it has not learnt to rewrite.
            found = list(map(Rewrite, texts, self._write(transfer, texts or [""], seed)))
        return [
            new._replace(source=typed)
            if new and new.text not in ("", new.source) and markup(new.text) == markup(typed)
            else Rewrite(typed, typed, 1.0)
            for (typed, *_), new in zip(sentences, found or [None] * len(tidy), strict=True)
        ]

    def _language(self, texts: Sequence[str]) -> str:
        return self.config.data.language or getattr(self._method, "language", "") or detect(texts)

    def _tidy(self, text: str) -> str:
        """Normalises a text. A chat model that writes lines also reads them."""
        words = getattr(getattr(self._method.assets, "prompt", None), "words", None)
        lines = text.strip().splitlines() if getattr(words, "multiline", False) else [text]
        return "\n".join(normalise(line, self.config.data.lowercase) for line in lines)

    def _texts(self, caller: str, noun: str, given: Iterable[str]) -> list[str]:
        texts = _strings(caller, noun, given)
        if long := next((text for text in texts if len(text) > MAX_CHARACTERS), None):
            raise UserError(f"{long[:40]!r}... is too long. Give it in shorter pieces.")
        return list(map(self._tidy, texts))

    def _write(self, write: Callable[..., list[Any]], texts: list[Any], *given: Any) -> list[Any]:
        def work(params: Params, some: Sequence[Any]) -> list[Any]:
            with precision(self.config.decode.precision):
                return write(self._snapshot._replace(params=params), some, *given)

        with if_out_of_memory(_SAVING_MEMORY):
            return map_devices(work, self._snapshot.params, texts)

    def _in(self, voice: Voice) -> BaseMethod:
        """Returns the method in that voice, or in the config's if none is given."""
        method = self._method
        return method if voice is None else require(HasVoices, method).in_voice(spell(voice))

    def _strength(self, given: float | None) -> float:
        if given is None:
            return self.config.decode.strength
        strength = _number(float, given, "strength must be a number")
        self._method.dial.check(strength, self._method.title)
        return strength

    def _prepare(self, contexts: Iterable[str | Sequence[str]]) -> list[Context]:
        tidy = functools.cache(self._tidy)
        return [tuple(map(tidy, latest_turns(context))) for context in contexts]

    def _represent(self, texts: Mapping[str, Sequence[str]]) -> protocols.Representation | None:
        if isinstance(self._method, protocols.Represents):
            return self._method.represent(self._snapshot, texts)
        return None

    def _chosen_voices(self) -> list[str]:
        """Returns the names of the voices that it replies in, as `Corpora.voices` has them."""
        return self._method.chosen_voices() if isinstance(self._method, HasVoices) else ["style"]

    def _count_parameters(self) -> int:
        params = self._snapshot.params
        return sum(trees.count(params.get(group, {})) for group in (MODEL, FROZEN))


def load(run: str | Path, *, checkpoint: str = "best", overrides: Iterable[str] = ()) -> Run:
    """Opens a run or an export. `overrides` change decoding, as in `["decode.candidates=1"]`."""
    return _with_frozen_weights(open_run(run, checkpoint, overrides))


def load_to_reply(
    run: str, strength: float | None, voice: Voice, checkpoint: str, overrides: Iterable[str]
) -> Run:
    """Loads a run in that voice, and refuses a bad strength before it reads a large model."""
    opened = open_run(run, checkpoint, with_voice(overrides, voice))
    opened._strength(strength)
    return _with_frozen_weights(opened)


def _with_frozen_weights(opened: Run) -> Run:
    params, dtype = opened._snapshot.params, opened.config.decode.precision
    with if_out_of_memory("Set decode.precision=bfloat16."):
        if frozen := params.get(FROZEN):
            params[FROZEN] = jax.tree.map(lambda x: jax.device_put(as_frozen(x, dtype)), frozen)
    return opened


def open_run(run: str | Path, checkpoint: str, overrides: Iterable[str]) -> Run:
    """Opens a run as `load` does, but leaves any frozen weights unread in their files."""
    folder, overrides = find_folder(run), listed(overrides)
    settings = folder.settings()
    free = ("decode.", *["model.pretrained="] * has_frozen(configure(settings)))
    if fixed := [setting for setting in overrides if not setting.startswith(free)]:
        raise UserError(f"{fixed[0]}: only decode.* keys can be changed once a run is trained.")
    if checkpoint not in ("best", "latest"):
        raise UserError(f"checkpoint must be best or latest, not {checkpoint}.")
    config = configure(settings, overrides)
    if isinstance(folder, ExportFolder):
        if checkpoint != "best":
            raise UserError(f"{run} is an export, and has no other checkpoint to choose.")
        return Run(folder.path, *folder.read(config))
    checkpoints = saved_checkpoints(folder) if find_method(config.method).trains else None
    step, snapshot, method = 0, Snapshot({}, {}), folder.method(config)
    if checkpoints:
        steps = checkpoints.ranked() if checkpoint == "best" else checkpoints.steps()
        step, snapshot = checkpoints.snapshot(steps, trained_shapes(method))
    if method.freezes:
        snapshot.params[FROZEN] = method.assets.weights(lambda tensor: tensor) or {}
    return Run(folder.path, step, method, snapshot)


def spell(voice: str | Mapping[str, float]) -> str:
    """Returns a voice as `decode.voice` has it: a name, or a blend such as `A=0.7,B=0.3`."""
    if isinstance(voice, Mapping):
        return ",".join(f"{name}={weight}" for name, weight in voice.items())
    if not isinstance(voice, str):
        raise UserError(f"voice is a name, or a weight by name, not {reprlib.repr(voice)}.")
    return voice


def with_voice(overrides: Iterable[str], voice: Voice) -> list[str]:
    """Returns the overrides, with one that chooses any voice."""
    chosen = [] if voice is None else [f"decode.voice={json.dumps(spell(voice))}"]
    return listed(overrides) + chosen


def _several(caller: str, noun: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise UserError(f"{caller} takes a list of {noun}s. For a single one, pass [{noun}].")
    return list(given)


def _strings(caller: str, noun: str, given: Iterable[str]) -> list[str]:
    texts = _several(caller, noun, given)
    if not all(isinstance(text, str) for text in texts):
        raise UserError(f"{caller} takes a list of strings, each a {noun}.")
    return texts


def saved_checkpoints(folder: RunFolder) -> Checkpoints:
    """Returns a run's checkpoints, and refuses a run that has none yet."""
    if not (checkpoints := folder.checkpoints).steps():
        raise UserError(
            f"{folder.path} has no checkpoint yet. If it is still training, wait for the first. "
            "Otherwise run `stylejax train` again to continue it."
        )
    return checkpoints


def _number(convert: Callable[[Any], Any], given: object, rule: str) -> Any:
    """Converts a number of Python's, NumPy's or JAX's. Text and truth values are refused."""
    if isinstance(given, SupportsFloat) and not isinstance(given, bool | str):
        with contextlib.suppress(TypeError, OverflowError):
            return convert(given)
    raise UserError(f"{rule}, not {reprlib.repr(given)}.")


def check_seed(seed: int) -> int:
    whole = _number(operator.index, seed, "seed must be a whole number")
    if not 0 <= whole <= MAX_SEED:
        raise UserError(f"seed must be from 0 to {MAX_SEED}, not {seed}.")
    return whole


def latest_turns(context: str | Sequence[str]) -> Context:
    """Returns the end of a context, up to `MAX_CHARACTERS`, without its blank turns."""
    turns = [context] if isinstance(context, str) else context
    if not isinstance(turns, Sequence) or not all(isinstance(turn, str) for turn in turns):
        raise UserError(f"a context is a string or a list of strings, not {reprlib.repr(context)}.")
    kept, room = [], MAX_CHARACTERS
    for turn in filter(None, map(str.strip, reversed(turns))):
        kept.append(turn[-room:])
        if (room := room - len(turn)) <= 0:
            break
    return tuple(reversed(kept))
