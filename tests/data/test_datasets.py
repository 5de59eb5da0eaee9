import functools
import http.server
import shutil
import threading

import pytest
import tensorflow_datasets as tfds

from stylejax import UserError
from stylejax.config.schema import ColumnsConfig, DataConfig
from stylejax.data.loader import load_corpora


class TeaChats(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        text = tfds.features.Text()
        log = tfds.features.Sequence({"role": text, "content": text})
        features = {"asked": text, "said": {"text": text}, "log": log}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, dl_manager):
        return {split: self._generate_examples(split) for split in ("train", "dev", "test")}

    def _generate_examples(self, split):
        log = [{"role": role, "content": f"{role} {split}"} for role in ("system", "a", "b")]
        yield 0, {"asked": "Thé?", "said": {"text": split}, "log": log}


class TeaNotes(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")
    url = None

    def _info(self):
        features = tfds.features.FeaturesDict({"text": tfds.features.Text()})
        return tfds.core.DatasetInfo(builder=self, features=features)

    def _split_generators(self, dl_manager):
        return {"train": self._generate_examples(dl_manager.download_and_extract(self.url))}

    def _generate_examples(self, folder):
        yield 0, {"text": (folder / "notes.txt").read_text()}


def load(stream, name="tea_chats", **columns):
    data = DataConfig(**{stream: f"tfds:{name}"}, columns=ColumnsConfig(**columns))
    return load_corpora(data, [stream])[stream]


def test_a_tfds_dataset_is_read_by_its_field_names():
    assert load("dialogue", context="asked", response="said.text") == {
        "train": [(("Thé?",), "train")],
        "validation": [(("Thé?",), "dev")],
        "test": [(("Thé?",), "test")],
    }
    assert load("dialogue", conversation="log")["test"] == [(("a test",), "b test")]
    assert load("style", text="said.text")["train"] == [("train",)]
    with pytest.raises(UserError, match=r"(?s)\(found: .*asked.*data\.columns\.conversation="):
        load("style")
    assert load("style", conversation="log")["train"] == [("a train",), ("b train",)]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_dataset_in_an_archive_is_unpacked(tmp_path, monkeypatch, kind):
    (tmp_path / "notes.txt").write_text("Warm the pot.")
    archive = shutil.make_archive(tmp_path / "notes", kind, tmp_path, "notes.txt")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "built"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{archive.rpartition('/')[2]}"
        monkeypatch.setattr(TeaNotes, "url", url)
        assert load("style", "tea_notes")["train"] == [("Warm the pot.",)]
        server.shutdown()
    assert list(tmp_path.glob("built/tea_notes/*/*.parquet*"))


def test_a_builder_that_needs_tensorflow_is_refused_before_its_download(monkeypatch):
    monkeypatch.delattr(tfds.core.DatasetBuilder, "download_and_prepare")
    with pytest.raises(UserError, match="its builder needs TensorFlow"):
        load("style", "lm1b")
