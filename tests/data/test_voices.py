import json
from pathlib import Path

import pytest

from stylejax import UserError, storage
from stylejax.config.check import to_settings
from stylejax.config.files import override, write_settings
from stylejax.data import loader
from stylejax.data.lengths import fit_corpora
from stylejax.methods import METHODS, configure
from stylejax.methods.protocols import HasVoices
from stylejax.runs.folder import RunFolder
from stylejax.workflows.prepare import load_config, load_corpora

TWO = "data.voices.zoe=zoe.txt", "data.voices.al-2.source=al.txt"
ENCODED = "data.encoding.voices.al-2=cp1252"


@pytest.fixture(autouse=True)
def books(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zoe.txt").write_text("\n".join(f"Boat {at} is in; it is late." for at in range(40)))
    Path("al.txt").write_text("\n".join(f"Café {at} is shut." for at in range(30)), "cp1252")


@pytest.fixture
def many(monkeypatch):
    monkeypatch.setitem(METHODS, "latent", type("Many", (METHODS["latent"], HasVoices), {}))


def test_each_voice_is_read_as_it_would_be_alone(many):
    config = load_config("quickstart", [*TWO, ENCODED])
    corpora = load_corpora(config)
    assert list(corpora.voices) == ["zoe", "al-2"]
    assert list(corpora.checksums()) == ["dialogue", "voices.zoe", "voices.al-2"]
    assert config.data.sources["voices.al-2"] == str(Path("al.txt").resolve())
    alone = load_config("quickstart", ["data.style=al.txt", "data.encoding.style=cp1252"])
    assert config.data.of_voice("al-2") == alone.data
    assert load_corpora(alone).voices == {"style": corpora.voices["al-2"]}
    assert load_corpora(alone).checksums()["style"] == corpora.checksums()["voices.al-2"]
    assert [len(some) for some in corpora.voices["zoe"].values()] == [37, 2, 1]
    fitted = fit_corpora(corpora, "train", lambda texts: [len(it.split()) for it in texts], 5)
    assert len(fitted.voices["zoe"]["train"]) == 74


def test_the_overview_shows_each_voice(many, cli):
    Path("al.txt").write_text("Aye.\nNay.\nHo.")
    books = [f"data.voices.{name}={Path(name).resolve()}.txt" for name in ("zoe", "al")]
    assert json.loads(cli("data", "quickstart", *books, "--json").stdout)["voices.al"]["train"] == 1
    assert "voices.zoe text" in cli("data", "quickstart", *books).stdout


def test_a_voice_may_be_one_speaker_of_a_script(many):
    Path("play.txt").write_text("\n".join(f"Al: Boat {at}?\nBo: Gone {at}." for at in range(9)))
    keys = "data.voices.al={source: play.txt, speaker: AL}", "data.voices.all=play.txt"
    voices = load_corpora(load_config("quickstart", keys)).voices
    found = [sorted(it.text for some in voices[name].values() for it in some) for name in voices]
    assert found[0] == [f"boat {at}?" for at in range(9)]
    assert len(found[1]) == 18


def test_a_run_keeps_its_voices_in_their_order(many):
    def config(*keys):
        return load_config("quickstart", keys)

    folder = RunFolder(Path("run"))
    folder.path.mkdir()
    storage.write_json(folder.path / "run.json", {"format": storage.FORMAT})
    write_settings(to_settings(config(*TWO)), folder.path / "config.yaml")
    Path("zoe.txt").rename("moved.txt")
    moved = "data.voices.zoe=moved.txt", TWO[1]
    folder.check_usable(config(*moved))
    with pytest.raises(UserError, match="the voices were zoe, al-2, in that order"):
        folder.check_usable(config(*moved[::-1]))


def test_a_method_with_one_voice_takes_one_as_its_style():
    given = load_config("quickstart", ["data.voices.zoe=zoe.txt"])
    assert given == load_config("quickstart", ["data.style=zoe.txt"])
    with pytest.raises(UserError, match=r"learns one voice, and data.voices has 2 \(zoe, al-2\)"):
        load_config("quickstart", TWO)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([], r"needs data.style or data.voices.NAME"),
        (["data.style=zoe.txt", *TWO], "not both"),
        (["data.voices.a,b=zoe.txt"], "'a,b' must be letters"),
        (["data.voices.a.speaker=Zoe"], r"data.voices.a.source is missing"),
        (["data.voices.a={source: zoe.txt, speakr: Zoe}"], "Did you mean speaker"),
        ([*TWO, "data.speaker.style=Zoe"], r"data.voices.NAME.speaker"),
        (["data.voices.a=lost.txt"], "data.voices.a: there is no file"),
        ([*TWO, "data.encoding.voices.al=cp1252"], "Did you mean voices.al-2"),
    ],
)
def test_a_mistake_in_the_voices_is_named(many, keys, message):
    settings = override({"method": "latent", "data": {"dialogue": "sample"}}, keys)
    with pytest.raises(UserError, match=message):
        loader.resolve(configure(settings).data)
