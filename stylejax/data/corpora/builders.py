"""TFDS builders for the public corpora."""

import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from stylejax.data.corpora.base import Builder, Example, prepare
from stylejax.data.corpora.download import Origin
from stylejax.data.formats.aligned import read_aligned
from stylejax.data.records import SPLITS, Case, Sentence, Splits, Transfer, pairs

_TEXTS = tfds.features.Sequence(tfds.features.Text())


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
    files: ClassVar = {split: [f"{split}.zip"] for split in SPLITS}
    features: ClassVar = {"turns": _TEXTS}

    @staticmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        (path,) = paths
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
        "train": ["bias_nonc_train.txt"],
        "validation": ["bias_nonc_vali.txt"],
        "test": ["bias_nonc_test.txt"],
    }
    features: ClassVar = {"text": tfds.features.Text()}

    @staticmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        (path,) = paths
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
    files: ClassVar = {"test": ["multireftest.json"]}
    features: ClassVar = {"context": _TEXTS, "references": _TEXTS}

    @staticmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        (path,) = paths
        for line in path.read_bytes().splitlines():
            turns = json.loads(line)["dialogue"]
            for at, turn in enumerate(turns[:-1], 1):
                yield {"context": [t["text"] for t in turns[:at]], "references": turn["responses"]}

    @staticmethod
    def records(example: Example) -> list[Any]:
        return [
            Case(*(tuple(map(bytes.decode, example[key])) for key in ("context", "references")))
        ]


class StylejaxShakespeare(Builder):
    """Lines of Shakespeare's plays in modern English and as written (Xu et al. 2012), in the
    splits of Jhamtani et al. 2017."""

    corpus = "shakespeare"
    origin = Origin(
        "harsh19/Shakespearizing-Modern-English",
        "e2669eadf12b59573847ac725ce6ce685eff528d",
        "data",
        {
            "test.modern.nltktok": (
                "cb88dd58431a82667d222ca9e357e19896096e90f92add5123bc7320825b1035"
            ),
            "test.original.nltktok": (
                "69d7ae61648e8c886428aeacd6ca377cd86ab9ac011544fbd1417fb177db7790"
            ),
            "train.modern.nltktok": (
                "ff73ae895942fd2e45115a04365dc3ee85fc45dded4a49377c10a4b71adab7e8"
            ),
            "train.original.nltktok": (
                "50949f40c99e6892fae0965287c24d457588fcf34f677852f3b80ecb9dbdd295"
            ),
            "valid.modern.nltktok": (
                "465a3b50335337a3ec3b0de414343c5cf38496901c16babf91f8b507905dff71"
            ),
            "valid.original.nltktok": (
                "45b9e26c70f885bc43aa21c1a5b4d1698a3e13d44a5747c53dcdfd89ebaefee4"
            ),
        },
    )
    files: ClassVar = {
        split: [f"{stem}.modern.nltktok", f"{stem}.original.nltktok"]
        for split, stem in zip(SPLITS, ("train", "valid", "test"), strict=True)
    }
    features: ClassVar = {"source": tfds.features.Text(), "target": tfds.features.Text()}

    @staticmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        return (pair._asdict() for pair in read_aligned(paths[0], paths[1], "utf-8"))

    @staticmethod
    def records(example: Example) -> list[Any]:
        return [Transfer(example["source"].decode(), example["target"].decode())]


class TwoStyleTest(Builder, skip_registration=True):  # type: ignore[call-arg]
    """Rows of style, context and response. One of style 0 starts a case."""

    features: ClassVar = dict.fromkeys(Case._fields, _TEXTS)

    @staticmethod
    def examples(paths: list[Path]) -> Iterator[Example]:
        found: list[Example] = []
        for line in paths[0].read_text("utf-8").strip().split("\n"):
            style, context, response = line.split("\t")
            if style == "0":
                found.append(dict(zip(Case._fields, ([context], [response], []), strict=True)))
            else:
                found[-1]["styled_references"].append(response)
        return iter(found)

    @staticmethod
    def records(example: Example) -> list[Any]:
        return [Case(*(tuple(map(bytes.decode, example[key])) for key in Case._fields))]


class StylejaxSdgc(TwoStyleTest):
    """Contexts with a modern and a Shakespearean reply (Li et al. 2021)."""

    corpus = "sdgc"
    origin = Origin(
        "CodebaseLi/MPDL",
        "aaaa229e665c463fde1513d3ec9bc0bf25d3821a",
        "SDGC",
        {
            "SDGC_1000_test.txt": (
                "9e8836d2f766683883c13e0cdb457d2ad296a56148fadc3a562b2b27bb1b6c8a"
            ),
        },
    )
    files: ClassVar = {"test": ["SDGC_1000_test.txt"]}


class StylejaxTcfc(TwoStyleTest):
    """Tweets with an informal reply and two formal ones (Wu et al. 2020)."""

    corpus = "tcfc"
    origin = Origin(
        "ZekaiGalaxy/KASDG",
        "776b50e681a57d54e60e72b88867dd18ce4fa7dc",
        "data",
        {"formal_test.txt": "c5065a2e399450f2dc5cfcdf94f146f03a8e14b09a50608a26b710676bb7d9fb"},
    )
    files: ClassVar = {"test": ["formal_test.txt"]}


BUILDERS = {
    builder.corpus: builder
    for builder in (*Builder.__subclasses__(), *TwoStyleTest.__subclasses__())
    if builder is not TwoStyleTest
}


def load(name: str) -> Splits:
    """Build the corpus under `$TFDS_DATA_DIR` unless it is there already, and read it."""
    builder = BUILDERS[name](data_dir=os.environ.get("TFDS_DATA_DIR"))
    prepare(builder)
    return {
        split: [record for example in source for record in builder.records(example)]
        for split, source in builder.as_data_source().items()
    }
