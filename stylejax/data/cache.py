"""Results kept on disk between runs. Any of it may be deleted at any time."""

import contextlib
import functools
import hashlib
import itertools
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import platformdirs

from stylejax import storage

# Beyond this, the entries that have gone unused the longest are deleted.
MOST_BYTES = 4 * 2**30

_DIGEST_BYTES = hashlib.sha256().digest_size

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """Returns `$STYLEJAX_CACHE`, or else our part of the user's cache. It need not exist yet."""
    chosen = os.environ.get("STYLEJAX_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("stylejax")


def cached(
    name: str, inputs: Iterable[Any], make: Callable[[], bytes], any_version: bool = False
) -> bytes:
    """Returns what `make` does, which may depend only on the code and on the JSON `inputs`.

    What holds for `any_version` of the code is not made again after an upgrade.
    """
    key, items = hashlib.sha256(b"" if any_version else _code_version()), iter(inputs)
    while some := list(itertools.islice(items, 1000)):
        key.update(json.dumps(some).encode())
    path = cache_folder() / "data" / f"{name}-{key.hexdigest()}"
    if (content := _read(path)) is None:
        content = make()
        try:
            _write(path, content)
        except OSError as error:
            _warn_once(path.parent, error.strerror)
    return content


def cached_json(name: str, inputs: Iterable[Any], make: Callable[[], Any], **options: bool) -> Any:
    return json.loads(cached(name, inputs, lambda: json.dumps(make()).encode(), **options))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _code_version() -> bytes:
    """Describes the installed libraries, and our own source, which may change within a version."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.glob("data/sample/*")])
    libraries = {entry.name for folder in sys.path for entry in Path(folder).glob("*-info")}
    return json.dumps([sys.version, *sorted(libraries), *map(file_digest, files)]).encode()


def _read(path: Path) -> bytes | None:
    content = None
    # An entry in a folder that cannot be written is read, though its time of use stays as it was.
    with contextlib.suppress(OSError), path.open("rb") as file:
        digest, content = file.read(_DIGEST_BYTES), file.read()
        os.utime(path)
    return content if content is not None and hashlib.sha256(content).digest() == digest else None


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with storage.replacing(path) as draft, draft.open("wb") as file:
        # An entry holds the user's text.
        draft.chmod(0o600)
        file.writelines([hashlib.sha256(content).digest(), content])
    # Another process may be pruning too.
    with contextlib.suppress(FileNotFoundError):
        _prune(path.parent)


def _prune(folder: Path) -> None:
    # STYLEJAX_CACHE may name a folder whose `data` holds the user's own files as well.
    entries = {path: path.stat() for path in folder.glob(f"*-{'[0-9a-f]' * 64}*")}
    total = 0
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime):
        total += entries[path].st_size
        if total > MOST_BYTES:
            path.unlink()


@functools.cache
def _warn_once(folder: Path, reason: str | None) -> None:
    log.warning("cannot cache in %s (%s). Set STYLEJAX_CACHE to another folder.", folder, reason)
