import fnmatch
import functools
import hashlib
import http.server
import json
import threading

import pytest

from stylejax import UserError
from stylejax.data.corpora import builders, download, sample
from stylejax.data.text.normalise import normalise
from stylejax.data.text.spacing import split

FILES = {
    "bias_nonc_train.txt": b"pray sit .\ncome in",
    "bias_nonc_vali.txt": b"indeed\n",
    "bias_nonc_test.txt": "\n".join(map(str, range(450))).encode(),
}


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """The folder that a server on loopback offers as the Holmes corpus."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    folder = tmp_path / "site/owner/repository/commit/data"
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "CHECKSUMS", checksums)
        monkeypatch.setitem(download.ORIGINS, "holmes", "owner/repository/commit/data")
        monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("STYLEJAX_DATA", raising=False)
        yield folder
        server.shutdown()


def test_a_corpus_is_downloaded_once_and_needs_no_array_record(publisher, tmp_path):
    expected = {
        "train": [("pray sit .",), ("come in",)],
        "validation": [("indeed",)],
        "test": [(str(at),) for at in range(450)],
    }
    assert builders.load("holmes") == expected
    assert {file.suffix[:8] for file in tmp_path.glob("tfds/*/*/*-0*")} == {".parquet"}
    publisher.rename(publisher.with_name("gone"))
    assert builders.load("holmes") == expected


def test_a_damaged_download_is_refused_and_the_next_try_can_succeed(publisher):
    (publisher / "bias_nonc_vali.txt").write_text("something else")
    with pytest.raises(UserError, match=r"vali.txt \(it has the wrong checksum\).*STYLEJAX_DATA"):
        builders.load("holmes")
    (publisher / "bias_nonc_vali.txt").write_bytes(FILES["bias_nonc_vali.txt"])
    assert builders.load("holmes")["validation"] == [("indeed",)]


def test_local_files_come_first_and_are_checked_too(publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEJAX_DATA", str(tmp_path))
    local = publisher.rename(tmp_path / "holmes")
    (local / "bias_nonc_test.txt").write_text("edited")
    with pytest.raises(UserError, match="differs from the published file"):
        builders.load("holmes")
    (local / "bias_nonc_test.txt").write_bytes(FILES["bias_nonc_test.txt"])
    assert len(builders.load("holmes")["train"]) == 2


def test_each_published_file_belongs_to_one_corpus():
    assert builders.LAYOUTS.keys() == download.ORIGINS.keys()
    found = (fnmatch.filter(download.CHECKSUMS, each.files) for each in builders.LAYOUTS.values())
    assert sorted(file for files in found for file in files) == sorted(download.CHECKSUMS)


def test_the_real_corpora_have_their_published_sizes(real_data, cli):
    assert json.loads(cli("data", "latent-paper", "--json").stdout) == {
        "dialogue": {"train": 76_052, "validation": 7_069, "test": 6_740},
        "style": {"train": 36_309, "validation": 1_000, "test": 1_000},
    }


def test_the_sample_is_varied():
    train = sample.load("dialogue")["train"]
    assert len({pair.context for pair in train}) >= 1000
    assert len({pair.response for pair in train}) >= 300
    assert len(set(sample.load("style")["train"])) >= 400


def test_the_samples_test_contexts_are_worded_unlike_its_training_ones():
    def words(context):
        return frozenset(filter(str.isalpha, split(normalise(context[0], lowercase=True))))

    seen = {words(pair.context) for pair in sample.load("dialogue")["train"]}
    for case in sample.load("test")["test"]:
        new = words(case.context)
        assert max(len(new & old) / len(new | old) for old in seen) <= 2 / 3, case.context
