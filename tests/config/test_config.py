import dataclasses
import re
from pathlib import Path

import pytest

from stylejax import UserError
from stylejax.config.check import to_settings
from stylejax.config.files import PRESETS, flatten
from stylejax.config.schema import Ramp
from stylejax.workflows.prepare import load_config


def test_overrides_go_over_a_file_which_goes_over_what_it_extends(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: latent-paper\ntrain: {steps: 5}\nseed: 3")
    (tmp_path / "top.yaml").write_text("extends: base.yaml\ntrain: {learning_rate: 1e-5}\nseed: 4")
    config = load_config(tmp_path / "top.yaml", ["seed=7", "loss.fuse.weight={end: 2}"])
    assert (config.seed, config.train.steps, config.train.learning_rate) == (7, 5, 1e-5)
    assert (config.train.batch_size, config.loss["fuse"].weight) == (128, Ramp(0, 2, (0, 1)))


def test_another_method_takes_over_only_the_keys_that_it_has():
    own = "loss.mine.fn=math:sin"
    s2s, slm = load_config("latent-small", ["method=s2s", own]), load_config("slm")
    assert (s2s.model.width, s2s.decode.min_length, s2s.decode.strength) == (256, 6, 0)
    assert (list(s2s.loss), slm.loss, slm.decode.strength) == (["mine"], {}, 0.5)
    with pytest.raises(UserError, match=r"unknown key model\.noise"):
        load_config("latent-small", ["method=s2s", "model.noise=0"])


def test_the_paper_preset_uses_nothing_beyond_the_paper():
    config = load_config("latent-paper")
    assert config.model == type(config.model)()
    assert dataclasses.replace(config.decode, radius=None) == type(config.decode)()
    assert not config.loss


def test_the_mpdl_paper_presets_have_the_papers_numbers():
    config = load_config("mpdl-paper-sdgc")
    train, model = config.train, config.model
    assert (train.batch_size, train.learning_rate, train.warmup_steps) == (10, 2.25e-4, 1000)
    assert (model.length, model.discriminator_learning_rate, model.wiring) == (45, 3e-4, "cross")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.step=5", "unknown key train.step. Did you mean steps?"),
        ("loss.fuse.weight={begin: 1}", "unknown key loss.fuse.weight.begin."),
        ("train.steps=many", 'train.steps should be a valid integer, but it is "many".'),
        ("train.steps=true", "train.steps should be a valid integer"),
        ("train.steps=0", "train.steps should be greater than or equal to 1"),
        ("train.learning_rate=.nan", "train.learning_rate should be"),
        ("train=3", "train should be a section"),
        ("model.cell=rnn", "model.cell should be 'lstm' or 'gru'"),
        ("model.style_size=128", "model.style_size (128) must be less than model.width (128)"),
        ("train.batch_size=1", "train.batch_size must be 2 or more"),
        ("data.transfer=sample", "the latent method does not use data.transfer"),
        ("data.style=null", "the latent method needs data.style"),
        ("data.style=homes", "Did you mean holmes?"),
        ("method=latnet", "Did you mean latent?"),
        ("steps", "Write it as key=value"),
    ],
)
def test_a_mistake_is_named(override, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load_config("quickstart", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: a.yaml", "extends itself"),
        ("seed: 1\nseed: 2", "line 2 is not valid YAML"),
        ("", "must hold `key: value` lines"),
        ("seed: 1", "has no `method`"),
        ("train: {steps: 1}\ntrain.steps: 2", "sets train.steps twice"),
        ("train:\n\tsteps: 1", "line 2 .* has a tab"),
        ("seed:\xa01\nmethod: latent", "has no-break spaces"),
        ("seed: 2024-13-45", "is not valid YAML"),
        ("extends: quickstart\n? [a, b]\n: 1", "unknown key"),
        ("#" * 70_000, "limit of 64 KiB"),
        ("a: " + "[" * 60_000, "limit of 16 levels"),
        ("a: &a [*a]", "limit of 16 levels"),
        ("a" + ".a" * 400 + ": 1", "limit of 16 levels"),
        ("0: &0 x\n" + "".join(f"{n + 1}: &{n + 1} [*{n}]\n" for n in range(20)), "16 levels"),
        (
            "0: &0 x\n" + "".join(f"{n + 1}: &{n + 1} [{f'*{n}, ' * 9}]\n" for n in range(12)),
            "with its aliases written out",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text, "utf-8")
    with pytest.raises(UserError, match=message):
        load_config(tmp_path / "a.yaml")


def test_a_file_may_have_dotted_keys_empty_sections_and_aliases(tmp_path):
    text = "extends: quickstart\nmodel:\nseed: &n 7\ntrain.steps: *n\ntrain: {log_every: 2}"
    (tmp_path / "a.yaml").write_text(text)
    config = load_config(tmp_path / "a.yaml")
    assert (config.train.steps, config.train.log_every, config.model.cell) == (7, 2, "gru")


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_every_key_of_every_preset_is_documented(preset):
    page = (Path(__file__).parents[2] / "docs/config.md").read_text("utf-8")
    keys = [key for key in flatten(to_settings(load_config(preset))) if not key.startswith("loss")]
    assert [key for key in keys if f"`{key}`" not in page] == []
