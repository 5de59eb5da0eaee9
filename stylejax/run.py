"""A trained model, opened from its run folder."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jax

from stylejax.config.files import listed, override
from stylejax.config.schema import MAX_SEED, Config
from stylejax.data.records import Context
from stylejax.data.text import normalise
from stylejax.errors import UserError
from stylejax.folder import RunFolder
from stylejax.methods import METHODS, configure
from stylejax.methods.base import Method, Representation
from stylejax.training.checkpoints import Checkpoints, Snapshot
from stylejax.training.task import MODEL


class Run:
    """Get one from `stylejax.load` or `stylejax.train`."""

    def __init__(self, path: Path, step: int, method: Method, snapshot: Snapshot) -> None:
        self.path, self.step = path, step
        self.config: Config = method.config
        self._method, self._snapshot = method, snapshot

    def respond(
        self, contexts: Iterable[str | Sequence[str]], strength: float | None = None, seed: int = 0
    ) -> list[str]:
        """One reply per context. A context is a string, or a list of turns with the oldest first.

        Strength 0 is the plain voice and more is more styled; the default is `decode.strength`.
        A reply depends only on its own context, the strength and the seed.
        """
        strength = self.config.decode.strength if strength is None else strength
        self._method.check_strength(strength)
        check_seed(seed)
        if isinstance(contexts, str):
            raise UserError("respond takes a list of contexts. For a single one, pass [context].")
        tidy = functools.cache(lambda turn: normalise(turn, self.config.data.lowercase))
        prepared = [tuple(map(tidy, _turns(context))) for context in contexts]
        if not prepared:
            return []
        return self._method.respond(self._snapshot, prepared, strength, operator.index(seed))

    def transfer(self, sentences: Iterable[str], seed: int = 0) -> list[str]:
        """Each sentence, rewritten in the style. The run must have trained on transfer pairs."""
        check_seed(seed)
        given = None if isinstance(sentences, str) else list(sentences)
        if given is None or not all(isinstance(sentence, str) for sentence in given):
            raise UserError("transfer takes a list of strings. For a single one, pass [sentence].")
        texts = [normalise(sentence, self.config.data.lowercase) for sentence in given]
        if not texts:
            return []
        rewritten = self._method.transfer(self._snapshot, texts, operator.index(seed))
        return [new if old else "" for old, new in zip(texts, rewritten, strict=True)]

    def _represent(self, texts: Mapping[str, Sequence[str]]) -> Representation | None:
        return self._method.represent(self._snapshot, texts)

    def _count_parameters(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self._snapshot.params[MODEL]))


def load(run: str | Path, *, checkpoint: str = "best", overrides: Iterable[str] = ()) -> Run:
    """Open a run folder. `overrides` change decoding, as in `["decode.candidates=1"]`."""
    folder, overrides = RunFolder(Path(run)), listed(overrides)
    settings = folder.settings()
    if fixed := [setting for setting in overrides if not setting.startswith("decode.")]:
        raise UserError(f"{fixed[0]}: only decode.* keys can be changed once a run is trained.")
    if checkpoint not in ("best", "latest"):
        raise UserError(f"checkpoint must be best or latest, not {checkpoint}.")
    config = configure(override(settings, overrides))
    checkpoints = Checkpoints(folder.checkpoints)
    steps = checkpoints.ranked() if checkpoint == "best" else checkpoints.steps()
    if not steps:
        raise UserError(f"{run} has no checkpoint yet. Run `stylejax train` to continue it.")
    method = METHODS[config.method].load(config, folder.path)
    step, snapshot = checkpoints.snapshot(steps, jax.eval_shape(method.init, jax.random.key(0)))
    return Run(folder.path, step, method, snapshot)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise UserError(f"seed must be from 0 to {MAX_SEED}, not {seed}.")


def _turns(context: str | Sequence[str]) -> Context:
    turns = [context] if isinstance(context, str) else context
    if not isinstance(turns, Sequence) or not all(isinstance(turn, str) for turn in turns):
        raise UserError(f"a context is a string or a list of strings, not {context!r}.")
    return tuple(turn for turn in turns if turn.strip())
