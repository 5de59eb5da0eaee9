"""An export is for sharing: it says what it was made from, and no more than that of its maker."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import stylejax
from outcomes import edit_config, unpack
from stylejax.workflows.train import Training

CHAT = "WhatsApp Chat with Zofia.txt"
NAMES = "WhatsApp", "Zofia", "Quillon", "/home/", "secret-"
LAYOUTS = {"transformers": [], "peft": ["--adapter"], "stylejax": ["--native"]}


def all_bytes(folder):
    return b"\n".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def personal(cli):
    """Leaves `run`, a saved run of two voices whose config names files and people."""
    unpack("voice", ".", saved_format=2)
    source = f"/home/quillon/{CHAT}"
    data = {
        "dialogue": source,
        "test": "/home/quillon/secret-test.csv",
        "voices": {"sea": {"source": source, "speaker": "Quillon"}, "court": "holmes"},
        "speaker": {"dialogue": "Quillon"},
        "columns": {"context": "Zofia", "response": "Quillon"},
        "encoding": {CHAT: "cp1252"},
    }
    model = {"pretrained": str(Path("llama").rename("secret-model"))}
    edit_config("run", {"data": data, "model": model, "train": {"init_from": "runs/secret-run"}})


@pytest.mark.usefixtures("personal")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_file_names_a_source_or_a_speaker_unless_that_is_asked_for(cli, layout):
    assert (
        json.loads(cli("export", "run", "out", *LAYOUTS[layout], "--json").stdout)["layout"]
        == layout
    )
    assert not [name for name in NAMES if name.encode() in all_bytes("out")]
    cli("export", "run", "named", *LAYOUTS[layout], "--name-sources")
    assert f"| `data.dialogue` | .../{CHAT} |" in Path("named/README.md").read_text()
    assert "speaker: Quillon" in Path("named/config.yaml").read_text()
    assert b"/home/" not in all_bytes("named")


@pytest.mark.usefixtures("personal")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_chosen_voices_sources_are_listed(cli, layout):
    cli("export", "run", "sea", *LAYOUTS[layout], "--voice", "sea=1,court=0")
    assert "court" not in Path("sea/config.yaml").read_text()
    assert not {"court", "holmes"} & set(
        Path("sea/README.md").read_text().replace(".", " ").split()
    )
    cli("export", "run", "court", *LAYOUTS[layout], "--voice", "court")
    assert "- holmes: Conan Doyle's text" in Path("court/README.md").read_text()


def test_a_native_export_has_only_the_weights_of_the_chosen_voice(cli):
    unpack("voice", ".", saved_format=2)
    assert "It holds the voices sea, court." in cli("export", "run", "both", "--native").stdout
    assert "voices" not in cli("export", "run", "court", "--native", "--voice", "court").stdout
    both, court = (load_file(f"{folder}/model.safetensors") for folder in ("both", "court"))
    for name, tensor in court.items():
        assert both[name].size == tensor.size * (2 if "experts" in name or "changes" in name else 1)
    opened, expected = stylejax.load("court"), json.loads(Path("expected.json").read_text())
    assert opened.voices == ["court"]
    (result,) = (result for result in expected["results"] if result["voice"] == "court")
    found = opened.log_likelihood(expected["contexts"], expected["responses"], 1)
    assert found == pytest.approx(result["log_likelihoods"], abs=1e-3)


@pytest.mark.parametrize(
    ("options", "count"), [([], 2), (["--strength", "0.5"], 1), (["--native", "--strength", 0], 2)]
)
def test_export_shows_exactly_the_lines_that_a_prompt_quotes(cli, options, count):
    unpack("prompted", ".", saved_format=2)
    shown = cli("export", "run", "out", "--voice", "court", *options).stdout
    content = all_bytes("out").decode(errors="ignore")
    court, sea = (Path(f"{voice}.txt").read_text().splitlines() for voice in ("court", "sea"))
    held = {line for line in court + sea if line in content}
    assert held == {line.strip() for line in shown.splitlines()[2:]}
    assert len(held) == count
    assert held <= set(court)


def start_from(earlier, out, *overrides):
    """Writes a run as training does, but with the earlier run's checkpoint in place of steps."""
    given = [f"train.init_from={earlier}", *overrides]
    training = Training("run/config.yaml", given, out)
    training.method.trains = False
    list(training.steps())
    shutil.copytree("run/checkpoints", Path(out, "checkpoints"))


def test_a_card_lists_what_a_chain_of_runs_and_exports_brought_along(cli):
    unpack("mpdl-lora", ".", saved_format=2)
    shutil.copytree("run", "first")
    edit_config("first", {"data": {"dialogue": "dailydialog", "style": "/home/secret-diary.txt"}})
    start_from("first", "second", "data.style=sample", "data.transfer=sample")
    shutil.rmtree("first")
    cli("export", "second", "shared", "--native")
    start_from("shared", "third", "data.style=court.txt")
    cli("export", "third", "out")
    card = Path("out/README.md").read_text()
    assert "`train.init_from` | (not named), sample, dailydialog |" in card
    assert "- dailydialog: CC BY-NC-SA 4.0" in card
    assert "- sample: MIT" in card
    assert b"secret-" not in all_bytes("out") + all_bytes("shared")


def test_a_card_says_so_where_an_earlier_runs_sources_were_not_recorded(cli):
    unpack("mpdl-lora", ".", saved_format=2)
    edit_config("run", {"train": {"init_from": "gone"}})
    cli("export", "run", "out")
    assert "- (not recorded): not known to stylejax" in Path("out/README.md").read_text()
