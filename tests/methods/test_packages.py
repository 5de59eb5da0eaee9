"""Methods that other packages offer through the entry-point group."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stylejax
from outcomes import lines
from stylejax.methods import find_method

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "package"

BYTES = """
from typing import NamedTuple
import jax.numpy as jnp
import stylejax
from stylejax.models import pad

class Forward(NamedTuple):
    error: jnp.ndarray

def length(fwd, key):
    return fwd.error**2

class Hum(stylejax.Method):
    streams, built_in = ("dialogue",), (length,)

    def tokenise(self, corpora, split):
        replies = [list(text.encode()[:9]) for text in corpora.responses(split)]
        return {"dialogue": {"reply": pad(replies, 9)}}

    def init(self, key):
        return {"model": {"length": jnp.zeros(())}}

    def forward(self, params, batch, key, reads, training):
        return Forward(batch.rows.reply.lengths - params["model"]["length"])

    def respond(self, snapshot, contexts, strength, seed):
        return ["m" * round(float(snapshot.params["model"]["length"])) for _ in contexts]

class Ungrouped(Hum):
    def init(self, key):
        return {"params": jnp.zeros(())}

class Averaged(Hum):
    def forward(self, *given):
        return Forward(super().forward(*given).error.mean())

class Unfinished(stylejax.Method):
    pass
"""


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Write what installing a package with these methods would."""
    (site := tmp_path / "site").mkdir()
    (site / "hums.py").write_text(BYTES)
    monkeypatch.syspath_prepend(site)

    def write(package, **methods):
        (info := site / f"{package}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
        named = "".join(f"{name} = {value}\n" for name, value in methods.items())
        (info / "entry_points.txt").write_text(f"[stylejax.methods]\n{named}")

    yield write
    sys.modules.pop("hums", None)


@pytest.mark.slow
def test_the_example_installs_trains_replies_evaluates_and_exports(tiny, cli, monkeypatch):
    assert len((EXAMPLE / "mean_word.py").read_text().splitlines()) < 100
    source, site = shutil.copytree(EXAMPLE, "source"), Path("site").resolve()
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    pip = sys.executable, "-m", "pip", "install", "--quiet", *offline
    subprocess.run([*pip, "--target", site, f"./{source}"], check=True)
    Path("test.tsv").write_text("How are you?\tFine.\nTea?\tYes, please.\n")
    with monkeypatch.context() as installed:
        installed.syspath_prepend(site)
        settings = "method=mean-word", "train.steps=40", "train.checkpoint_every=20"
        assert cli("train", tiny, *settings, "data.test=test.tsv", "--out", "run").exit_code == 0
        log = lines("run/metrics.jsonl")
        assert all(log[-1][key] < log[0][key] - 1 for key in ("loss/dialogue", "loss/style"))
        assert json.loads(Path("run/run.json").read_text())["versions"]["mean-word"] == "0.1"
        said = cli("generate", "run", "How are you?", "Tea?").stdout.splitlines()
        assert [bool(reply) for reply in said] == [True, True]
        scores = json.loads(cli("eval", "run", "--strength", "1", "--json").stdout)
        assert 0 <= scores[0]["style_intensity"] <= 100
        assert cli("export", "run", "exported").exit_code == 0
        assert cli("generate", "exported", "How are you?", "Tea?").stdout.splitlines() == said
    assert "If it is another package's, install that" in cli("generate", "exported", "Hi").stderr


def test_a_method_needs_only_its_text_its_parameters_a_term_and_its_replies(tiny, offer, cli):
    offer("hums", hum="hums:Hum")
    settings = "method=hum", "train.steps=60", "train.checkpoint_every=60", "train.learning_rate=1"
    run = stylejax.train(tiny, settings, out="run")
    assert run.respond(["Hello."]) == ["m" * 9]
    assert cli("data", tiny, "method=hum").exit_code == 0
    with pytest.raises(stylejax.UserError, match="the hum method cannot score replies"):
        run.log_likelihood(["Hello."], ["Hi."])
    with pytest.raises(stylejax.UserError, match="the hum method has no vectors"):
        run.encode(["Hello."])
    assert run.candidates("Hello.") == [stylejax.Candidate("m" * 9)]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("absent:Hum", "from absent:Hum, cannot be imported .ModuleNotFoundError"),
        ("hums:length", "is not a subclass of stylejax.Method"),
        ("hums:Unfinished", "lacks forward, init, respond, built_in"),
        ("hums:Ungrouped", 'Ungrouped.init must return {"model": parameters}'),
        ("hums:Averaged", "Averaged.forward must return .* a row per example"),
    ],
)
def test_a_faulty_method_is_named_before_a_run_is_made(tiny, offer, tmp_path, value, message):
    offer("hums", hum=value)
    with pytest.raises(stylejax.UserError, match=message):
        stylejax.train(tiny, ["method=hum"], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_name_means_one_method(offer):
    built_in = find_method("latent")
    offer("first", hum="hums:Hum", latent="hums:Hum")
    offer("second", hum="hums:Averaged")
    assert find_method("latent") is built_in
    with pytest.raises(stylejax.UserError, match="first and second each have a method hum"):
        find_method("hum")
    with pytest.raises(stylejax.UserError, match="Did you mean hum"):
        find_method("humm")


def test_opening_a_run_imports_no_module_that_its_config_names(run, offer):
    offer("hums", hum="hums:Hum")
    stylejax.load(run)
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("method: latent", "method: hums:Hum"))
    with pytest.raises(stylejax.UserError, match="unknown method hums:Hum"):
        stylejax.load(run)
    assert "hums" not in sys.modules
