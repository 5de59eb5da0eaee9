"""`train.init_from`: what a new run takes from an earlier run or a native export."""

import json
import logging
import tempfile
from pathlib import Path, PureWindowsPath

import jax

from stylejax.config.check import to_settings
from stylejax.config.files import flatten
from stylejax.config.schema import Config
from stylejax.data.loader import Corpora
from stylejax.errors import UserError
from stylejax.methods import configure
from stylejax.methods.base import Method
from stylejax.runs.exports import UNNAMED, ExportFolder
from stylejax.runs.folder import RunFolder, has_frozen
from stylejax.runs.run import load, saved_settings
from stylejax.training.task import FROZEN, MODEL, TERM, Params
from stylejax.trees import same_shapes

# These made the tokeniser and the backbone, which are taken as they are.
_FITTED = {
    "method",
    "data.lowercase",
    *(f"model.{key}" for key in ("vocabulary_size", "width", "layers", "heads", "length")),
    *(f"model.{key}" for key in ("pretrained", "load_weights", "lora.rank")),
}

# This stands for the sources of an earlier run where there is no list of them.
UNRECORDED = "(not recorded)"

log = logging.getLogger(__name__)


def own_sources(config: Config) -> dict[str, str]:
    """Returns the sources that a run trains on, by stream."""
    return {stream: source for stream, source in config.data.sources.items() if stream != "test"}


def inherited_sources(path: Path, config: Config) -> list[str]:
    """Returns the sources of all the runs from whose weights a run or an export started."""
    folder = ExportFolder(path) if ExportFolder(path).exists() else RunFolder(path)
    return folder.manifest().get("inherited", [UNRECORDED] if config.train.init_from else [])


class Earlier:
    """Its best checkpoint. Making one checks all that can be known before the corpora are read."""

    def __init__(self, config: Config) -> None:
        self._config, self._path = config, Path(str(config.train.init_from)).expanduser()
        try:
            saved = configure(saved_settings(self._path))
            self._was, self._now = (flatten(to_settings(it)) for it in (saved, config))
            if changed := [key for key in self._changed() if key in _FITTED]:
                raise UserError(self._misfit(changed[:1] if "method" in changed else changed))
            # An adapter's backbone is known by its hash, and may have moved.
            moved = f"model.pretrained={self._now.get('model.pretrained')}"
            run = load(self._path, overrides=[moved] if has_frozen(to_settings(config)) else [])
        except UserError as error:
            raise UserError(f"train.init_from: {error}") from error
        self.step, self._method = run.step, run._method
        self.sources = [*own_sources(saved).values(), *inherited_sources(self._path, saved)]
        groups = {at: it for at, it in run._snapshot.params.items() if at != FROZEN}
        terms = {TERM + name: it for name, it in (run._snapshot.terms or {}).items()}
        self._groups = jax.device_get(groups | terms)

    def method(self, corpora: Corpora) -> Method:
        with tempfile.TemporaryDirectory() as folder:
            self._method.save(Path(folder))
            return type(self._method).refit(self._config, corpora, Path(folder))

    def weights(self, shapes: Params) -> Params:
        """The model's, and those of each classifier, discriminator or term that is still alike."""
        alike = {at: it for at, it in self._groups.items() if same_shapes(it, shapes.get(at))}
        if MODEL not in alike:
            changed = [key for key in self._changed() if key.startswith("model.")]
            raise UserError(f"train.init_from: {self._misfit(changed)}")
        for group in sorted(self._groups.keys() & shapes.keys() - alike.keys()):
            log.warning("%s has other shapes than in %s, and starts afresh.", group, self._path)
        return alike

    def _changed(self) -> list[str]:
        def value(key: str, settings: dict[str, object]) -> object:
            """An export keeps at most the last name of a pretrained model's folder."""
            found = settings.get(key)
            if key != "model.pretrained":
                return found
            unnamed = self._was.get(key) == UNNAMED and Path(str(found)).expanduser().is_dir()
            return UNNAMED if unnamed else PureWindowsPath(str(found)).name

        return [key for key in self._now if value(key, self._was) != value(key, self._now)]

    def _misfit(self, keys: list[str]) -> str:
        had = " ".join(f"{key}={json.dumps(self._was.get(key))}" for key in keys)
        advice = f" It has {had}: set the same." if keys else ""
        return f"the weights in {self._path} are of another model.{advice}"
