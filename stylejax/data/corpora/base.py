"""What the TFDS builders share. They store the text as published, and need no TensorFlow."""

import abc
import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar
from unittest import mock

import pyarrow
import tensorflow_datasets as tfds
from pyarrow import parquet
from tensorflow_datasets.core import file_adapters

from stylejax.data.corpora.download import Origin, fetch

Example = dict[str, Any]


class _ParquetWriter(file_adapters.ParquetFileAdapter):
    """TFDS 4.9.10's own silently skips most of the examples after the first hundred."""

    @classmethod
    def write_examples(cls, path: Path, iterator: Iterable[tuple[object, bytes]]) -> None:
        examples = pyarrow.array([example for _, example in iterator], pyarrow.binary())
        parquet.write_table(pyarrow.table({"data": examples}), path)


def prepare(builder: tfds.core.DatasetBuilder) -> None:
    """As Parquet, since TFRecord needs TensorFlow, and ArrayRecord is installed on Linux alone."""
    if not builder.is_prepared():
        tfds.disable_progress_bar()
        writer = {file_adapters.FileFormat.PARQUET: _ParquetWriter}
        # TFDS reports its progress on stdout, which belongs to results.
        with (
            contextlib.redirect_stdout(sys.stderr),
            mock.patch.dict(file_adapters.ADAPTER_FOR_FORMAT, writer),
        ):
            builder.download_and_prepare(file_format="parquet")


class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """`files` names each split's published files, which `examples` is given in that order."""

    VERSION = tfds.core.Version("2.0.0")

    corpus: ClassVar[str]
    origin: ClassVar[Origin]
    files: ClassVar[dict[str, list[str]]]
    features: ClassVar[dict[str, Any]]

    @staticmethod
    @abc.abstractmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        """What TFDS stores of a split's files."""

    @staticmethod
    @abc.abstractmethod
    def records(example: Example) -> list[Any]:
        """The records in a stored example, whose text TFDS returns as bytes."""

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            homepage=f"https://github.com/{self.origin.repository}",
            features=tfds.features.FeaturesDict(self.features),
            # Other systems' outputs follow the order of the published files.
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        downloads = Path(dl_manager.download_dir)
        return {
            split: self._generate_examples(
                [fetch(self.corpus, self.origin, file, downloads) for file in files]
            )
            for split, files in self.files.items()
        }

    def _generate_examples(self, paths: list[Path]) -> Iterator[tuple[int, Example]]:
        yield from enumerate(self.examples(paths))
