"""What the TFDS builders share. They store the text as published, and need no TensorFlow."""

import abc
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from stylejax.data.corpora.download import Origin, fetch

Example = dict[str, Any]


class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """`files` names each split's published files, which `examples` is given in that order."""

    VERSION = tfds.core.Version("1.0.0")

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
