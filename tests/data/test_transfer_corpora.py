import pytest

from stylejax import UserError
from stylejax.data.corpora import catalogue
from stylejax.data.formats.folders import read_files
from stylejax.data.formats.options import Reading


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def test_aligned_files_pair_up_by_name_and_by_line(tmp_path):
    files = {
        "Train.Modern.txt": "\ufeffyou\r\n\r\nyes\r\n\r\n",
        "Train.Original.txt": "thou\n\nay",
        "dev.src": "before",
        "dev.tgt": "ere",
        "test.source": "often",
        "test.target": "oft",
    }
    write(tmp_path, files)
    assert read_files(tmp_path, Reading("transfer")) == {
        "train": [("you", "thou"), ("yes", "ay")],
        "validation": [("before", "ere")],
        "test": [("often", "oft")],
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.source": "a\nb", "a.target": "a"}, "a.source has 2 lines and .*a.target has 1"),
        ({"a.source": "a\n\nc", "a.target": "a\nb\nc"}, "a.source, line 2 is empty"),
        ({"a.source": "a", "b.target": "a"}, "has a.source, which is not one file of sources"),
        ({"a.txt": "a", "b.txt": "a"}, "train.source and train.target"),
    ],
)
def test_files_that_do_not_align_are_refused(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(UserError, match=message):
        read_files(tmp_path, Reading("transfer"))


def test_the_licensed_corpora_are_read_from_a_folder_in_their_layout(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEJAX_DATA", str(tmp_path))
    tcfc = {
        "tcfc_informal_dialogue_300k_url_filtered.txt": "hi\tyo\nbye\tcya\n",
        "tcfc_valid_1k.txt": "sup\tnm\n",
        "tcfc_formal_500k.txt": "1\t-\tOne.\n1\t-\tTwo.\n1\t-\tThree.\n",
    }
    write(tmp_path / "tcfc", tcfc)
    for domain in ("Entertainment_Music", "Family_Relationships"):
        for part, formal in {
            "train": "formal",
            "tune": "formal.ref0",
            "test": "formal.ref0",
        }.items():
            files = {"informal": f"{part} lol\n", formal: f"{domain}.\n"}
            write(tmp_path / "gyafc/GYAFC_Corpus" / domain / part, files)

    dialogue, style = (catalogue.load("tcfc", stream) for stream in ("dialogue", "style"))
    assert dialogue["validation"] == [(("sup",), "nm")]
    assert sorted(dialogue["train"] + dialogue["test"]) == [(("bye",), "cya"), (("hi",), "yo")]
    assert sorted(text for ((text,),) in style.values()) == ["One.", "Three.", "Two."]
    assert catalogue.load("gyafc", "transfer")["validation"] == [
        ("tune lol", "Entertainment_Music."),
        ("tune lol", "Family_Relationships."),
    ]


def test_the_real_corpora_have_their_published_sizes(real_data):
    pairs, style = (catalogue.load("shakespeare", stream) for stream in ("transfer", "style"))
    assert {split: len(records) for split, records in pairs.items()} == {
        "train": 18_395,
        "validation": 1_218,
        "test": 1_462,
    }
    assert [text for (text,) in style["train"]] == [pair.target for pair in pairs["train"]]
    assert [len(catalogue.load(name, "test")["test"]) for name in ("sdgc", "tcfc")] == [1000, 984]
