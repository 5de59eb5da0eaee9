"""A run folder's layout and format. docs/runs.md describes the files."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from stylejax.config.check import to_settings
from stylejax.config.files import Settings, flatten, read_settings, write_settings
from stylejax.config.schema import Config
from stylejax.data.loader import STREAMS
from stylejax.errors import UserError
from stylejax.methods import as_saved, configure
from stylejax.runs.exports import ExportFolder

FORMAT = 1

_LIBRARIES = ("stylejax", "jax", "flax", "optax", "orbax-checkpoint", "numpy", "scikit-learn")

# The corpora are compared by checksum instead, so their files may move or be read another way.
_MAY_CHANGE = {
    f"data.{key}" for key in (*STREAMS, "encoding", "columns", "header", "prose", "quoted_speech")
}
# These say how far a run goes, or how it is computed or watched.
_MAY_CHANGE |= {
    f"train.{key}"
    for key in ("steps", "parallel", "devices", "shard", "accumulate", "profile", "tensorboard")
}

_LOCK = "train.lock"


@dataclasses.dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def judge(self) -> Path:
        return self.path / "judge"

    @property
    def evaluations(self) -> Path:
        return self.path / "eval"

    @property
    def log(self) -> Path:
        return self.path / "metrics.jsonl"

    def read_log(self) -> list[dict[str, Any]]:
        """Without a last line that an interruption cut short."""
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]

    def read_speed(self) -> dict[str, Any] | None:
        path = self.path / "speed.json"
        return json.loads(path.read_bytes()) if path.is_file() else None

    def write_speed(self, seconds_per_step: float, device: str) -> None:
        """Apart from the log, which is the same however long a step took."""
        with self._replacing("speed.json") as draft:
            draft.write_text(json.dumps({"seconds_per_step": seconds_per_step, "device": device}))

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def manifest(self) -> dict[str, Any]:
        """The format version, the corpora's checksums and the library versions."""
        try:
            manifest = json.loads((self.path / "run.json").read_bytes())
            newer = manifest["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            exported = ExportFolder(self.path).exists()
            cause = "it is an export" if exported else "it has no valid run.json"
            raise UserError(
                f"{self.path} is not a run: {cause}. Give the folder that `stylejax train` wrote."
            ) from None
        if newer:
            raise UserError(
                f"{self.path} has format {manifest['format']}, and this stylejax reads up to "
                f"{FORMAT}. Upgrade stylejax."
            )
        return manifest

    def settings(self) -> Settings:
        self.manifest()
        return as_saved(read_settings(self.path / "config.yaml"))

    def has_settings(self) -> bool:
        return self.exists() and (self.path / "config.yaml").exists()

    def check_usable(self, config: Config) -> None:
        """Refuse a folder that holds anything but a run of this config."""
        if self.exists():
            self.manifest()
            if not self.has_settings() and not self.checkpoints.exists():
                return
            saved, given = (flatten(to_settings(c)) for c in (configure(self.settings()), config))
            changes = [
                f"{key} was {json.dumps(saved.get(key))}, now {json.dumps(given.get(key))}"
                for key in saved | given
                if saved.get(key) != given.get(key)
                and ".".join(key.split(".")[:2]) not in _MAY_CHANGE
            ]
            if changes:
                raise UserError(
                    f"{self.path} holds a run with a different config ({'; '.join(changes[:5])}). "
                    "Choose another --out, or delete that folder."
                )
        elif self.path.exists() and (
            self.path.is_file()
            or {path.name for path in self.path.iterdir()} - {_LOCK, "run.json.new"}
        ):
            raise UserError(
                f"{self.path} is not a run, and is not an empty folder. Choose another --out."
            )

    def changed_streams(self, checksums: dict[str, str]) -> list[str]:
        saved = self.manifest()["data"] if self.exists() else checksums
        return [f"data.{stream}" for stream in checksums if saved.get(stream) != checksums[stream]]

    def check_idle(self) -> None:
        if (self.path / _LOCK).exists():
            with self.lock():
                pass

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """The system lets go of it however the process ends, so it is never stale."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(
                f"another process is training {self.path}. Stop it, or choose another --out."
            ) from None
        with held:
            yield

    def write(self, config: Config, checksums: dict[str, str]) -> None:
        """Start a run, or record a resumed one's new length, paths and devices."""
        if not self.exists():
            versions = {library: metadata.version(library) for library in _LIBRARIES}
            manifest = {"format": FORMAT, "data": checksums, "versions": versions}
            with self._replacing("run.json") as draft:
                draft.write_text(json.dumps(manifest, indent=2) + "\n")
        with self._replacing("config.yaml") as draft:
            write_settings(to_settings(config), draft)

    @contextlib.contextmanager
    def _replacing(self, name: str) -> Iterator[Path]:
        """By a rename, so that an interruption cannot leave half a file."""
        yield (draft := self.path / f"{name}.new")
        draft.replace(self.path / name)
