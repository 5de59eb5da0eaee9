"""A named corpus's files, from `$STYLEJAX_DATA` or else its publisher, always checked."""

import os
from pathlib import Path
from typing import NamedTuple

import pooch

from stylejax.errors import UserError

HOST = "https://raw.githubusercontent.com"


class Origin(NamedTuple):
    """A folder of a GitHub repository at one commit, and the SHA-256 of each file in it."""

    repository: str
    commit: str
    folder: str
    checksums: dict[str, str]


def fetch(corpus: str, origin: Origin, file: str, downloads: Path) -> Path:
    checksum = origin.checksums[file]
    url = "/".join([HOST, origin.repository, origin.commit, origin.folder, file])
    root = os.environ.get("STYLEJAX_DATA")
    if root and (local := Path(root, corpus, file)).is_file():
        if pooch.file_hash(str(local)) != checksum:
            raise UserError(f"{local} differs from the published file. Replace it with {url}")
        return local
    try:
        return Path(pooch.retrieve(url, checksum, fname=file, path=downloads / corpus))
    except (OSError, ValueError) as error:
        problem = "it has the wrong checksum" if type(error) is ValueError else type(error).__name__
        raise UserError(
            f"could not download {url} ({problem}). "
            f"Put the file in DIR/{corpus}/ and set STYLEJAX_DATA=DIR."
        ) from None
