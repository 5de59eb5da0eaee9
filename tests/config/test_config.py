import contextlib
import dataclasses
import re
import typing
from pathlib import Path

import pytest

from stylejax import UserError
from stylejax.config.check import to_settings
from stylejax.config.files import PRESETS, TEXT_KEYS, flatten, override
from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import Ramp, Source, TermConfig
from stylejax.data.loader import load_cases
from stylejax.methods import METHODS, configure
from stylejax.workflows.prepare import load_config


def test_overrides_go_over_a_file_which_goes_over_what_it_extends(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: latent-paper\ntrain: {steps: 5}\nseed: 3")
    (tmp_path / "top.yaml").write_text("extends: base.yaml\ntrain: {learning_rate: 1e-5}\nseed: 4")
    config = load_config(tmp_path / "top.yaml", ["seed=7", "loss.fuse.weight={end: 2}"])
    assert (config.seed, config.train.steps, config.train.learning_rate) == (7, 5, 1e-5)
    assert (config.train.batch_size, config.loss["fuse"].weight) == (128, Ramp(0, 2, (0.3, 0.6)))


def test_another_method_takes_over_only_the_keys_that_it_has():
    own = "loss.mine.fn=math:sin"
    s2s, slm = load_config("latent-small", ["method=s2s", own]), load_config("slm")
    assert (s2s.model.width, s2s.decode.min_length, s2s.decode.strength) == (256, 6, 0)
    assert (list(s2s.loss), slm.loss, slm.decode.strength) == (["mine"], {}, 0.5)
    with pytest.raises(UserError, match=r"unknown key model\.noise"):
        load_config("latent-small", ["method=s2s", "model.noise=0"])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("book.txt", "mine.tsv"):
        Path(name).write_text("a\tb")
    Path("book.yaml").write_text("extends: mpdl-small\ndata.style: book.txt")
    Path("tested.yaml").write_text("extends: mpdl-small\ndata: {test: mine.tsv}")


@pytest.mark.parametrize(
    ("arguments", "kept", "said"),
    [
        (["mpdl-small", "data.style=book.txt"], [], "transfer=shakespeare and data.test=sdgc are"),
        (["book.yaml"], [], "data.transfer=shakespeare and data.test=sdgc are left out"),
        (["mpdl-small", "data.test=sdgc", "data.style=book.txt"], ["sdgc"], "shakespeare is left"),
        (["book.yaml", "data.transfer=mine.tsv"], ["mine.tsv"], "data.test=sdgc"),
        (["tested.yaml", "data.style=book.txt"], ["mine.tsv"], "transfer=shakespeare is left out"),
        (["mpdl-small", "data.style=shakespeare"], ["shakespeare", "sdgc"], None),
        (["mpdl-paper-sdgc"], ["shakespeare", "sdgc"], None),
    ],
)
def test_another_style_drops_the_presets_pairs_and_test_set(folder, caplog, arguments, kept, said):
    data = load_config(arguments[0], arguments[1:]).data
    assert [Path(source).name for source in (data.transfer, data.test) if source] == kept
    assert said in caplog.text if said else not caplog.text


def test_another_style_is_not_scored_against_the_samples_styled_references(folder):
    own, other = (load_config("quickstart", keys).data for keys in ([], ["data.style=book.txt"]))
    assert len(load_cases(own, None, "test")[1][0].styled_references) == 9
    assert not any(case.styled_references for case in load_cases(other, None, "test")[1])


@pytest.mark.parametrize(
    "name",
    [
        *("Book #2.txt", "Holmes: A Study.txt", "1984", "2024-01-05", "true", "1e3", "- a"),
        *("[draft] a.txt", "{a} b.txt", "*a", "&a b", "!a", "%a", "@a", "'Tis.txt", "a=b", "> a"),
    ],
)
def test_a_name_is_taken_as_typed(folder, name):
    Path(name).write_text("a")
    assert load_config("quickstart", [f"data.style={name}"]).data.style == str(Path(name).resolve())


def test_every_name_may_also_be_quoted_or_null():
    def text_keys(kind, prefix=""):
        for name, hint in typing.get_type_hints(kind, include_extras=True).items():
            if dataclasses.is_dataclass(hint):
                yield from text_keys(hint, f"{prefix}{name}.")
            elif Source in (hint, *typing.get_args(hint)):
                yield prefix + name

    kinds = [JudgeConfig, *(method.config_type for method in METHODS.values())]
    keys = {key for kind in kinds for key in text_keys(kind)}
    assert "model.pretrained" in keys
    assert all(map(TEXT_KEYS.fullmatch, keys)), keys
    given = ["data.style='a: b'", "data.test=null", "data.encoding={style: cp1252}"]
    assert override({}, given)["data"] == {
        "style": "a: b",
        "test": None,
        "encoding": {"style": "cp1252"},
    }


def test_one_candidate_drops_the_weights_that_it_inherits(tmp_path):
    saved = to_settings(load_config("quickstart", ["decode.relevance_weight=0.9"]))
    assert configure(saved, ["decode.candidates=1"]).decode.relevance_weight == 0.5
    (tmp_path / "a.yaml").write_text("extends: quickstart\ndecode.neural_weight: 0.9")
    (tmp_path / "b.yaml").write_text("extends: a.yaml\ndecode.candidates: 1")
    assert load_config(tmp_path / "b.yaml").decode.neural_weight == 0.5


@pytest.mark.parametrize(
    ("stream", "name", "key", "heeded"),
    [
        ("style", "a.txt", "columns.text=line", False),
        ("style", "a.csv", "columns.text=line", True),
        ("style", "a.txt", "header=true", False),
        ("dialogue", "a.json", "header=true", False),
        ("dialogue", "a.jsonl", "header=false", False),
        ("dialogue", "a.txt", "header=false", True),
        ("dialogue", "marked.txt", "columns.conversation=log", False),
        ("dialogue", "a.json", "columns.conversation=log", True),
        ("dialogue", "marked.txt", "columns.response=reply", False),
        ("test", "a.csv", "columns.response=reply", True),
        ("dialogue", "a.csv", "prose=false", False),
        ("dialogue", "a.csv", "encoding.style=cp1252", False),
        ("dialogue", "sample", "encoding=cp1252", False),
    ],
)
def test_a_key_that_no_file_would_heed_is_refused(folder, stream, name, key, heeded):
    Path(name).write_text("a __eou__ b __eou__" if name == "marked.txt" else "a\tb")
    refusal = pytest.raises(UserError, match=f"data.{key.partition('=')[0]} applies only")
    with contextlib.nullcontext() if heeded else refusal:
        load_config("quickstart", [f"data.{stream}={name}", f"data.{key}"])


def test_the_paper_preset_adds_only_a_late_start_for_fusion_and_keeps_the_published_split():
    config = load_config("latent-paper")
    assert config.model == type(config.model)()
    assert dataclasses.replace(config.decode, radius=None) == type(config.decode)()
    assert config.loss == {"fuse": TermConfig(Ramp(0, 1, (0.3, 0.6)))}
    assert [load_config(name).data.keep_overlap for name in ("s2s", "latent-small")] == [
        True,
        False,
    ]


def test_the_mpdl_paper_presets_have_the_papers_numbers():
    config = load_config("mpdl-paper-sdgc")
    train, model = config.train, config.model
    assert (train.batch_size, train.learning_rate, train.warmup_steps) == (10, 2.25e-4, 1000)
    assert (model.length, model.discriminator_learning_rate) == (45, 3e-4)
    assert model.conditioning == "cross"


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
        ("decode={candidates: 1, relevance_weight: 1}", "weight does not apply with one candidate"),
        ("decode={candidates: 1, neural_weight: 0}", "weight does not apply with one candidate"),
        ("decode={relevance_weight: 1, neural_weight: 0}", "neural_weight does not apply"),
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


WITHOUT_A_STYLE = "voice", "voice-small", "prompted"


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_every_key_of_every_preset_is_documented(preset):
    page = (Path(__file__).parents[2] / "docs/config.md").read_text("utf-8")
    config = load_config(preset, ["data.style=sample"] * (preset in WITHOUT_A_STYLE))
    keys = [key for key in flatten(to_settings(config)) if not key.startswith("loss")]
    assert [key for key in keys if f"`{key}`" not in page] == []
