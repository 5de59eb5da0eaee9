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
    with pytest.raises(UserError, match=r"no text column \(found: .*asked.*data\.columns\.text="):
        load("style")
