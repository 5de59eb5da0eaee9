"""TFDS builders for the public corpora. They store the text as published and need no TensorFlow."""

import abc
import contextlib
import json
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from stylejax.data.corpora.download import Origin, fetch
from stylejax.data.records import Case, Sentence, Splits, pairs

Example = dict[str, Any]
_TEXTS = tfds.features.Sequence(tfds.features.Text())


class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):
    """A corpus with one published file per split."""

    VERSION = tfds.core.Version("1.0.0")

    corpus: ClassVar[str]
    origin: ClassVar[Origin]
    files: ClassVar[dict[str, str]]
    features: ClassVar[dict[str, Any]]

    @staticmethod
    @abc.abstractmethod
    def examples(path: Path) -> Iterator[Example]:
        """What TFDS stores of a published file."""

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
            split: self._generate_examples(fetch(self.corpus, self.origin, file, downloads))
            for split, file in self.files.items()
        }

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, Example]]:
        yield from enumerate(self.examples(path))


class StylejaxDailydialog(Builder):
    """DailyDialog (Li et al. 2017, CC BY-NC-SA 4.0), a dialogue an example."""

    corpus = "dailydialog"
    origin = Origin(
        "diixo/daily-dialogs-dataset",
        "d74f69c3184b1771f5f92bd06bebffbe42b541bb",
        "dataset",
        {
            "train.zip": "d3570db7b7f93b16cd643184f8961c36aca79fc23863893446db509391a74f57",
            "validation.zip": "f068cf7526a56ab5f26e99b74ce9edbc2766f7b060a3c6cef035920b0dd28153",
            "test.zip": "5f9526a5ce4b8af4ca237aa3ff38cbf03becbc596c70b0974d7f5f9af2ea0615",
        },
    )
    files: ClassVar = {"train": "train.zip", "validation": "validation.zip", "test": "test.zip"}
    features: ClassVar = {"turns": _TEXTS}

    @staticmethod
    def examples(path: Path) -> Iterator[Example]:
        text = zipfile.Path(path, f"{path.stem}/dialogues_{path.stem}.txt").read_text("utf-8")
        for line in text.strip().split("\n"):
            yield {"turns": [turn.strip() for turn in line.split("__eou__")[:-1]]}

    @staticmethod
    def records(example: Example) -> list[Any]:
        return pairs([turn.decode() for turn in example["turns"]])


class StylejaxHolmes(Builder):
    """Sentences of the Sherlock Holmes stories, as prepared by Gao et al. 2019."""

    corpus = "holmes"
    origin = Origin(
        "golsun/StyleFusion",
        "49adea53637f16d2d438fdb6cfd0551f630accc4",
        "data/Holmes",
        {
            "bias_nonc_train.txt": (
                "f998a19a49b06cb918e10a9ee21417e28cb17d0acb4d63f8d089ff7fd3ce730a"
            ),
            "bias_nonc_vali.txt": (
                "71423d5a5f44be9578d7fabe4767cf7a2f9894e9b6316739ce4b92b0e3d8bcd2"
            ),
            "bias_nonc_test.txt": (
                "f8c0ad57f9a98a2dd0c685ed80bf63053541346e899b13dad28a8becfd25167a"
            ),
        },
    )
    files: ClassVar = {
        "train": "bias_nonc_train.txt",
        "validation": "bias_nonc_vali.txt",
        "test": "bias_nonc_test.txt",
    }
    features: ClassVar = {"text": tfds.features.Text()}

    @staticmethod
    def examples(path: Path) -> Iterator[Example]:
        return ({"text": line} for line in path.read_text("utf-8").splitlines())

    @staticmethod
    def records(example: Example) -> list[Any]:
        return [Sentence(example["text"].decode())]


class StylejaxDailydialogMultiref(Builder):
    """DailyDialog's test contexts with five references each (Gupta et al. 2019)."""

    corpus = "dailydialog-multiref"
    origin = Origin(
        "prakharguptaz/multirefeval",
        "2a4b5440e21dba518dffd6d535dfb1450ab9c4a7",
        "multiref-dataset",
        {"multireftest.json": "4f487bda98be4f61bcacb2aa31e24cf01a840ebb8c1331caa1deb12c493878b6"},
    )
    files: ClassVar = {"test": "multireftest.json"}
    features: ClassVar = {"context": _TEXTS, "references": _TEXTS}

    @staticmethod
    def examples(path: Path) -> Iterator[Example]:
        for line in path.read_bytes().splitlines():
            turns = json.loads(line)["dialogue"]
            for at, turn in enumerate(turns[:-1], 1):
                yield {"context": [t["text"] for t in turns[:at]], "references": turn["responses"]}

    @staticmethod
    def records(example: Example) -> list[Any]:
        return [
            Case(*(tuple(map(bytes.decode, example[key])) for key in ("context", "references")))
        ]


BUILDERS = {builder.corpus: builder for builder in Builder.__subclasses__()}


def load(name: str) -> Splits:
    """Build the corpus under `$TFDS_DATA_DIR` unless it is there already, and read it."""
    builder = BUILDERS[name](file_format="array_record")
    tfds.disable_progress_bar()
    # TFDS reports its progress on stdout, which belongs to results.
    with contextlib.redirect_stdout(sys.stderr):
        builder.download_and_prepare()
    return {
        split: [record for example in source for record in builder.records(example)]
        for split, source in builder.as_data_source().items()
    }
