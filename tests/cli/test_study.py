"""`stylejax reproduce`, for a user's study and for ours."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import stylejax
import toy
from outcomes import rows
from stylejax.methods import METHODS
from stylejax.workflows.dry_run import Estimate
from stylejax.workflows.prepare import load_config
from stylejax.workflows.reproduce import Reproduction
from stylejax.workflows.study import list_jobs, read_study

ROOT = Path(__file__).parents[2]
OWN = """
def pull(fwd, key, towards):
    return ((fwd.points - towards) ** 2).sum(-1)

def value(contexts, responses, references):
    return [float(reply) if reply[-1].isdigit() else 0 for reply in responses]
"""
STUDY = """
config: toy.yaml
set: {train.steps: 2, data.style: sample}
seeds: [0, 1]
metrics: [own:value]
columns: [value]
runs:
  base: {name: Base, strengths: [0.5]}
  pull:
    name: Pull
    set: {loss.pull.fn: own:pull}
    grid: {loss.pull.args.towards: [-9, 9]}
    strengths: [0.5]
"""


@pytest.fixture
def study(cli, monkeypatch):
    """Writes a study of the toy method, with any changes, and runs it."""
    toy.write_files(Path())
    monkeypatch.setitem(METHODS, "toy", toy.Toy)
    monkeypatch.setattr(toy.Toy, "streams", ("dialogue", "style"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    # Plots take most of a report's time.
    monkeypatch.setattr("stylejax.evaluation.report.figures._png", lambda *_: b"")
    Path("own.py").write_text(OWN)

    def run(*arguments, changes=None):
        text = STUDY
        for old, new in (changes or {}).items():
            assert old in text
            text = text.replace(old, new)
        Path("study.yaml").write_text(text)
        monkeypatch.delitem(sys.modules, "own", raising=False)
        return cli("reproduce", "study.yaml", "--out", "out", *arguments)

    return run


@pytest.mark.slow
def test_a_term_of_ones_own_at_two_values_and_two_seeds_gets_a_table_that_outlives_the_runs(study):
    assert len(STUDY.splitlines()) < 20
    assert json.loads(study("--json").stdout)["report"] == "out/report/index.html"
    table = [row for row in rows("out/report/paper.csv") if not row["section"]]
    assert [row["System"] for row in table] == ["Base", "Pull (towards=-9)", "Pull (towards=9)"]
    for row, name in zip(table, ["base", "pull-towards=-9", "pull-towards=9"], strict=True):
        runs = [stylejax.load(f"out/runs/{name}/seed-{seed}") for seed in (0, 1)]
        values = [float(run.respond(["Hi."])[0]) for run in runs]
        shown = float(row["Value ↑"]), float(row["Value ↑ sd"])
        assert shown == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    assert len({row["Value ↑"] for row in table}) == 3

    before = {path: path.read_bytes() for path in Path("out/report").iterdir()}
    for folder in ("runs", "scores", "report"):
        shutil.rmtree(f"out/{folder}")
    assert "6 of 6 runs are trained" in study().stderr
    assert {path: path.read_bytes() for path in Path("out/report").iterdir()} == before
    assert not Path("out/runs").exists()

    assert "contexts was" in study("data.test=sample").stderr
    Path("own.py").write_text(OWN.replace("** 2", "** 4"))
    assert "other settings (code.pull was" in study().stderr
    Path("out/replies/base/seed-0/responses-0.5.txt").write_text("1\n" * 99)
    assert "lacks a line for each context" in study("--only", "base").stderr


@pytest.fixture
def begun(study):
    """The study has one trained run, of the user's term."""

    def run(*arguments, changes=None):
        return study("--seeds", "0", *arguments, changes={"-9, 9": "9"} | (changes or {}))

    Path("toy.yaml").write_text(toy.CONFIG.replace("toy", "toy\ndecode: {min_length: 2}"))
    assert run("--only", "pull").exit_code == 0
    return run


@pytest.mark.slow
def test_a_run_is_never_reused_for_other_settings_code_or_text(begun):
    for changes, message in [
        ({"train.steps: 2": "train.steps: 4"}, "train.steps was 2, now 4"),
        ({"own:pull}": "own:pull, loss.pull.weight: 2}"}, "loss.pull.weight was 1.0, now 2.0"),
        ({"columns": "judges: {svm: {judge.kind: svm, seed: 1}}\ncolumns"}, "this judge was"),
    ]:
        result = begun(changes=changes)
        assert (result.exit_code, message in result.stderr) == (2, True)
    Path("own.py").write_text(OWN.replace("** 2", "** 4"))
    assert "loss.pull computes something else" in begun().stderr
    Path("chat.tsv").write_text(Path("chat.tsv").read_text().replace("Answer", "Reply"))
    assert "other settings (data.dialogue was" in begun().stderr
    assert not Path("out/runs/base").exists()


@pytest.mark.slow
def test_other_decoding_gets_new_replies_from_the_same_run_under_any_name(begun, monkeypatch):
    def respond(self, snapshot, contexts, strength, seed):
        return [str(self.config.decode.min_length)] * len(contexts)

    def values(changes):
        result = begun("--only", "pull", "--only", "main", changes=changes | alone)
        assert "1 of 1 runs are trained" in result.stderr
        return [row["Value ↑"] for row in rows("out/report/paper.csv") if not row["section"]]

    alone = {"  base: {name: Base, strengths: [0.5]}\n": ""}
    monkeypatch.setattr(toy.Toy, "respond", respond)
    assert values({"[9]": "[9], decode.min_length: [3, 4]"}) == ["3.0", "4.0"]
    assert values({"own:pull}": "own:pull, decode.min_length: 5}"}) == ["5.0"]
    # The run saved a length of 2, which no longer holds.
    Path("toy.yaml").write_text(toy.CONFIG)
    assert values({}) == ["1.0"]
    assert [path.name for path in Path("out/runs").iterdir()] == ["pull-towards=9"]


@pytest.mark.slow
def test_a_dry_run_times_one_seed_of_each_run_that_is_left_and_writes_nothing(begun, monkeypatch):
    timed, before = [], sorted(Path("out").rglob("*"))

    def dry_run(preset, overrides, out):
        timed.append(out.parent.name)
        return Estimate(1, 100 * len(timed), 5 - len(timed), 1)

    monkeypatch.setattr("stylejax.workflows.reproduce.dry_run", dry_run)
    estimate = Reproduction("study.yaml", out=Path("out")).estimate()
    assert estimate == {"runs": 3, "estimated_seconds": 2 * 100 + 200, "memory_bytes": 4}
    assert timed == ["base", "pull-towards=9"]
    assert "the 1 runs that are left would take about 0:05:00" in begun("--dry-run").stdout
    assert sorted(Path("out").rglob("*")) == before


@pytest.mark.slow
def test_main_rows_come_first_and_an_interrupted_study_goes_on(study):
    changes = {
        "name: Base,": "name: Base, fractions: {dialogue: [0.5]},",
        "runs:": "runs:\n  less: {tables: [ablation], seeds: [0], set: {loss.echo.weight: 0}}",
        "set: {train.steps: 2": "only: [less, base, curves]\nset: {train.steps: 4",
    }
    assert study("--only", "none", changes=changes).exit_code == 2

    def interrupted(training):
        for report in training.steps():
            if (training.config.seed, report.step) == (1, 3):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Reproduction("study.yaml", out=Path("out")).run(interrupted)
    assert [path.name for path in Path("out/replies").glob("*/*")] == ["seed-0"]
    said = study(changes=changes).stderr
    assert "1 of 4 runs are trained" in said
    assert "Resuming from step 2 of 4" in said
    assert [line.split()[1] for line in said.splitlines() if line.startswith("Training out")] == [
        "out/runs/base/seed-1.",
        "out/runs/less/seed-0.",
        "out/runs/base-dialogue_fraction=0.5/seed-0.",
    ]
    half, whole = (int(row["dialogue pairs"]) for row in rows("out/report/data-size.csv"))
    assert half == -(-whole // 2)
    (cost,) = rows("out/report/cost.csv")
    assert (cost["system"], cost["seeds"], cost["steps"]) == ("Base", "2", "4")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds:", "seed:", "study.yaml: unknown key seed. Did you mean seeds?"),
        ("seeds: [0, 1]", "seeds: 2", "seeds should be a list"),
        ("grid:", "gird:", "unknown key runs.pull.gird. Did you mean grid?"),
        ("[-9, 9]", "9", "runs.pull.grid.loss.pull.args.towards should be a list"),
        ("[-9, 9]", "[9, 9]", "has Pull (towards=9) twice"),
        ("name: Base", "name: Pull (towards=9)", "has Pull (towards=9) twice"),
        ("args.towards", "args.toward", "Pull (toward=-9): loss.pull.args.toward: the term has no"),
        ("loss.pull.args.towards", "seed", "runs.pull: give `seeds: [0, 1]`"),
        ("own:pull", "own:push", "cannot import own:push"),
        ("train.steps", "train.stepz", "unknown key train.stepz"),
        ("config: toy.yaml", "", "runs.base: it needs a `config`"),
        ("config: toy.yaml", "extends: quickstart", "extends should be 'latent' or 'mpdl'"),
        ("Base, strengths: [0.5]", "Base, strengths: [-1]", "strength must be from 0"),
        ("name: Base", "choose: [{train.steps: [1]}]", "`choose` takes decode.* keys alone"),
        ("name: Base", "choose: [{decode.radius: [1]}]", "unknown key decode.radius"),
        ("name: Base", "fractions: {dialogue: [50]}", "data.dialogue_fraction should be less"),
        ("name: Base", "set: {data.test: sample}", "these runs are tested differently"),
        ("[own:value]", "[own:pull]", "the metric pull failed"),
        ("columns: [value]", "columns: [relevance]", "these runs get no score relevance"),
        ("columns: [value]", "only: [bass]", "Did you mean base?"),
        ("columns: [value]", "choice: {floors: {dist2: 1}}", "Did you mean dist_2?"),
        ("columns: [value]", "judges: {a: {judge.knd: svm}}", "a: unknown key judge.knd"),
    ],
)
def test_a_mistake_in_a_study_exits_2_before_anything_is_written(study, old, new, message):
    result = study("--seeds", "0", changes={old: new})
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["latnet"], "Did you mean latent?"),
        (["latent", "--only", "s2z"], "Did you mean s2s?"),
        (["latent", "model.width=9"], "only data.* and train.* keys"),
        (["latent", "data.style=absent.txt"], "no file or folder absent.txt"),
        ([ROOT / "docs/examples/study.yaml", "--size", "small"], "its `sizes` have no small"),
    ],
)
def test_a_mistake_in_the_arguments_exits_2_before_anything_is_written(cli, arguments, message):
    result = cli("reproduce", *arguments)
    assert (result.exit_code, Path("runs").exists()) == (2, False)
    assert message in result.stderr


@pytest.mark.slow
def test_the_documented_study_gives_the_documented_names(cli, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    short = "train.steps=2", "train.validation_batches=1", "--limit", "5"
    cli("reproduce", ROOT / "docs/examples/study.yaml", *short)
    table = [row for row in rows("runs/study-study/report/paper.csv") if not row["section"]]
    names = ["Latent", *(f"Latent + contrast (temperature={it})" for it in (0.1, 0.5))]
    assert [row["System"] for row in table] == names
    assert all(row["Style intensity ↑ sd"] for row in table)
    assert all(f"`{name}`" in (ROOT / "docs/studies.md").read_text() for name in names)


@pytest.mark.slow
def test_a_study_that_extends_ours_finds_its_runs_and_stands_above_the_published(cli):
    cli("judge", "quickstart", "judge.kind=svm", "--out", "runs/latent-study-tiny/judges/bert")
    short = ["train.steps=1", "train.validation_batches=1"]
    stylejax.train("quickstart", ["method=s2s", *short], out="runs/latent-study-tiny/runs/any/name")
    Path("mine.yaml").write_text(
        "extends: latent\nonly: [s2s, long]\n"
        "runs: {long: {set: {method: s2s, decode: {min_length: 9}}}}"
    )
    assert "1 of 1 runs are trained" in cli("reproduce", "mine.yaml", *short, "--limit", "5").stderr
    cost = Path("runs/latent-study-tiny/report-mine/cost.md")
    assert [(row["section"][:9], row["system"]) for row in rows(cost.with_suffix(".csv"))[:3]] == [
        ("Measured", "S2S"),
        ("Measured", "long"),
        ("Published", "S2S"),
    ]
    assert "| StyleFusion |  |  | 75 | 4.60 |  |" in cost.read_text("utf-8")


def jobs_of(paper, size, *overrides):
    return list_jobs(read_study(paper, size, overrides), (), overrides)


@pytest.mark.parametrize(
    ("paper", "data", "presets"),
    [
        ("latent", [], "s2s s2s-lm stylefusion latent-no-fusion latent-no-smoothness"),
        (
            "mpdl",
            ["data.style=shakespeare", "data.transfer=shakespeare", "data.test=sdgc"],
            "gpt2-s2s slm s2s-bt srjt "
            "mpdl-no-discriminators mpdl-no-multi-pass mpdl-no-pretraining",
        ),
    ],
)
def test_a_study_at_paper_size_trains_the_presets(paper, data, presets, monkeypatch):
    monkeypatch.setattr("stylejax.data.corpora.licensed.has_dialogues", lambda: True)
    jobs = {job.place.parent.name: job for job in jobs_of(paper, "paper")}
    for name in presets.split():
        assert jobs[name].config() == load_config(name, data)


@pytest.mark.parametrize("size", ["tiny", "small", "paper"])
@pytest.mark.parametrize(("paper", "main"), [("latent", 4), ("mpdl", 7)])
def test_every_study_has_valid_configs_for_all_of_its_papers_methods(paper, main, size):
    jobs = jobs_of(paper, size)
    assert len({job.config().method for job in jobs}) == main
    for job in {job.label: job for job in jobs}.values():
        assert job.decodings or size != "small" or job.entry.tables == ("ablation",)
        assert all(job.config(overrides) for overrides in job.decodings)
    headline = {"latent": {"Disentangled latent", "StyleFusion"}, "mpdl": {"MPDL", "SRJT"}}[paper]
    reseeded = {job.label for job in jobs if job.place.name != "seed-0"}
    assert reseeded == (headline if size == "small" else set())


def test_the_second_paper_has_a_labelled_substitute_until_its_dialogues_are_there(cli, monkeypatch):
    def found(*overrides):
        dialogues = {job.config().data.dialogue for job in jobs_of("mpdl", "paper", *overrides)}
        return *dialogues, "substitute" in read_study("mpdl", "paper", overrides).note

    monkeypatch.setenv("STYLEJAX_DATA", str(Path.cwd()))
    Path("tcfc").mkdir()
    assert found() == ("dailydialog", True)
    assert found("data.dialogue=sample") == ("sample", False)
    Path("tcfc/tcfc_informal_dialogue_300k_url_filtered.txt").touch()
    assert found() == ("tcfc", False)


def test_a_study_in_another_style_keeps_nothing_of_its_own_styles(tmp_path):
    (tmp_path / "book.txt").write_text("Arr, me hearties!\n")
    jobs = jobs_of("mpdl", "small", f"data.style={tmp_path}/book.txt")
    configs = [job.config() for job in jobs if job.label in ("MPDL", "MTask")]
    assert {(it.data.transfer, it.data.test) for it in configs} == {(None, None)}
    formal = jobs_of("mpdl", "small", "data.style=tcfc", "data.transfer=gyafc", "data.test=tcfc")
    pairs = {job.label: job.config().data.transfer for job in formal}
    assert (pairs["MPDL"], pairs["MTask"]) == ("gyafc", None)
