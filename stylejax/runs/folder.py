"""A run folder's layout and format. docs/runs.md describes the files."""

import abc
import json
import logging
from contextlib import AbstractContextManager
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import jax

from stylejax import storage
from stylejax.config.check import to_settings
from stylejax.config.files import Settings, flatten, read_settings, write_settings
from stylejax.config.schema import Config
from stylejax.data.loader import STREAMS, Corpora
from stylejax.errors import UserError
from stylejax.methods import configure, find_method, method_of, packages_of
from stylejax.methods.base import BaseMethod, Method
from stylejax.runs import migrations
from stylejax.training import optimisers
from stylejax.training.checkpoints import Checkpoints
from stylejax.training.task import Params

_LIBRARIES = ("stylejax", "jax", "flax", "optax", "orbax-checkpoint", "numpy", "scikit-learn")

# The corpora are compared by checksum instead, so their files may move or be read another way.
_READING = "encoding", "columns", "header", "prose", "quoted_speech", "keep_overlap", "language"
_MAY_CHANGE = {f"data.{key}" for key in (*STREAMS, "voices", "speaker", *_READING)}
# These say how a run is computed or watched, and not what it learns.
INCIDENTAL = {
    "model.remat",
    *(f"train.{key}" for key in ("parallel", "devices", "shard", "accumulate")),
    *(f"train.{key}" for key in ("profile", "tensorboard", "log_every")),
    *(f"train.{key}" for key in ("checkpoint_every", "validation_batches")),
}
# A resumed run may change those, and also how far it goes and how it replies.
_MAY_CHANGE |= {*INCIDENTAL, "train.steps", "train.patience", "decode"}

CONFIG, EXPORT_MANIFEST, _LOCK = "config.yaml", "export.json", "train.lock"

# This stands for the sources of an earlier run where there is no list of them.
UNRECORDED = "(not recorded)"

log = logging.getLogger(__name__)


def has_frozen(config: Config) -> bool:
    """Returns whether a run reads its pretrained weights where they are, and knows their hash."""
    return find_method(config.method).assets_type.freezes(config)


def trained_shapes(method: BaseMethod) -> Params:
    """Returns the shapes of the parameters that a method trains."""
    return jax.eval_shape(method.init, jax.random.key(0)) if isinstance(method, Method) else {}


class ModelFolder(abc.ABC):
    """A run's folder or an export's. Either has a manifest, a config, and its method's assets."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abc.abstractmethod
    def manifest(self) -> dict[str, Any]:
        """Returns the manifest, once it is known that this stylejax can read the folder."""

    def settings(self) -> Settings:
        """Returns the saved config, as today's format has it."""
        found = self.manifest()["format"]
        return migrations.settings(read_settings(self.path / CONFIG), found)

    def method(self, config: Config) -> BaseMethod:
        """Returns the config's method, with the assets that are saved here."""
        with migrations.method_files(self.path, self.manifest()["format"]) as files:
            return method_of(config).load(config, files)

    def inherited_sources(self, config: Config) -> list[str]:
        """Returns the sources of all the runs from whose weights this one started."""
        return self.manifest().get("inherited", [UNRECORDED] if config.train.init_from else [])


class RunFolder(ModelFolder):
    """The folder that `stylejax train` writes. It need not exist yet."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.judge = path / "judge"
        self.evaluations = path / "eval"
        self.log = path / "metrics.jsonl"

    @property
    def checkpoints(self) -> Checkpoints:
        return migrations.AnyCheckpoints(self.path / "checkpoints")

    def examples_file(self, stage: str) -> Path:
        """Returns the file of the examples that a method wrote for that stage to learn from."""
        return self.path / f"examples-{stage}.jsonl"

    def read_log(self) -> list[dict[str, Any]]:
        """Returns the log, without any last line that an interruption cut short."""
        with storage.parsing(self.log, "Delete its broken line.") as content:
            return [json.loads(line) for line in content.split(b"\n")[:-1]]

    def read_speed(self) -> dict[str, Any] | None:
        if not (path := self.path / "speed.json").is_file():
            return None
        with storage.parsing(path, "Delete it.") as content:
            return json.loads(content)

    def write_speed(self, seconds_per_step: float, device: str) -> None:
        """Saves the speed apart from the log, which is the same however long a step took."""
        speed = {"seconds_per_step": seconds_per_step, "device": device}
        storage.write_json(self.path / "speed.json", speed)

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def manifest(self) -> dict[str, Any]:
        """Returns the format, the corpora's checksums, users' terms' digests and the versions."""
        if not self.exists():
            exported = (self.path / EXPORT_MANIFEST).is_file()
            cause = "it is an export" if exported else "it has no run.json"
            raise UserError(
                f"{self.path} is not a run: {cause}. Give the folder that `stylejax train` wrote."
            )
        with storage.parsing(self.path / "run.json") as content:
            manifest = json.loads(content)
            storage.check_format(self.path, manifest["format"])
        return manifest

    def has_settings(self) -> bool:
        """Returns whether the run has a config.yaml, which one that was killed at once may lack."""
        return self.exists() and (self.path / CONFIG).exists()

    def check_usable(self, config: Config) -> None:
        """Refuses a folder that holds anything but a run of this config, or cannot be made."""
        if not (above := next(filter(Path.exists, self.path.absolute().parents))).is_dir():
            raise UserError(f"{self.path} cannot be made: {above} is a file. Choose another --out.")
        if not self.exists():
            storage.check_empty(self.path, _LOCK, nor="a run, and is not ")
        elif self.manifest() and (self.has_settings() or self.checkpoints.folder.exists()):
            self._check_same_config(configure(self.settings()), config)

    def _check_same_config(self, before: Config, config: Config) -> None:
        saved, given = flatten(to_settings(before)), flatten(to_settings(config))
        # Frozen weights may move too, since they are compared by their hash.
        free = (*(f"{key}." for key in _MAY_CHANGE), *["model.pretrained."] * has_frozen(config))
        changes = [
            f"{key} was {json.dumps(saved.get(key))}, now {json.dumps(given.get(key))}"
            for key in saved | given
            if saved.get(key) != given.get(key) and not f"{key}.".startswith(free)
        ]
        if (had := list(before.data.voices)) != list(config.data.voices):
            changes.append(f"the voices were {', '.join(had) or 'data.style'}, in that order")
        if changes:
            raise UserError(
                f"{self.path} holds a run with a different config ({'; '.join(changes[:5])}). "
                "To resume it, give the values that it had. Otherwise choose another --out, or "
                "delete that folder. To start from its weights, add train.init_from and its path "
                "to the new run."
            )

    def check_text(self, checksums: dict[str, str]) -> None:
        """Refuses corpora that are not those with which the run began."""
        if changed := self.changed_streams(checksums):
            advice = migrations.text_advice(self.manifest()["format"])
            raise UserError(
                f"{self.path} holds a run on different {' and '.join(changed)} text. Choose "
                f"another --out, or delete that folder.{advice}"
            )

    def check_terms(self, digests: dict[str, str]) -> None:
        """Refuses users' terms, or an optimiser, that no longer compute what they did."""
        saved = migrations.term_digests(self.manifest(), self.path)
        changed = [
            name if name == optimisers.KEY else f"loss.{name}"
            for name, digest in digests.items()
            if saved["digests"].get(name, digest) != digest
        ]
        if changed and saved["jax"] != metadata.version("jax"):
            log.warning("JAX has changed, so it is not known whether %s has too.", changed[0])
        elif changed:
            raise UserError(
                f"{changed[0]} computes something else than when {self.path} was trained with "
                "it. Undo the change, or choose another --out."
            )

    def changed_streams(self, checksums: dict[str, str]) -> list[str]:
        """Returns the `data.*` keys whose text is not what the run began with."""
        saved = self.manifest()["data"] if self.exists() else checksums
        changed = (name for name in saved | checksums if saved.get(name) != checksums.get(name))
        return [f"data.{stream}" for stream in changed]

    def check_idle(self) -> None:
        """Refuses a folder that another process is training, and creates no file."""
        if (self.path / _LOCK).exists():
            with self.lock():
                pass

    def lock(self) -> AbstractContextManager[object]:
        """Takes the trainer's lock. The system releases it however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            return filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(
                f"another process is training {self.path}. Stop it, or choose another --out."
            ) from None

    def write(
        self, method: BaseMethod, corpora: Corpora, digests: dict[str, str], inherited: list[str]
    ) -> None:
        """Starts a run, or records a resumed one's new length, paths and devices.

        `inherited` lists the sources behind `train.init_from`, if this run has just read that.
        """
        libraries = *_LIBRARIES, *packages_of(method.config.method)
        versions = {library: metadata.version(library) for library in libraries}
        manifest = {"format": storage.FORMAT, "data": corpora.checksums(), "versions": versions}
        if not self.exists():
            storage.write_json(self.path / "run.json", manifest | {"language": corpora.language}, 2)
        with storage.replacing(self.path / CONFIG) as draft:
            write_settings(to_settings(method.config), draft)
        method.save(self.path)
        # This comes last, since an older run's files have only now taken this format.
        latest = {"format": storage.FORMAT, "terms": {"jax": versions["jax"], "digests": digests}}
        latest |= {"inherited": inherited} if inherited else {}
        storage.write_json(self.path / "run.json", self.manifest() | latest, indent=2)
