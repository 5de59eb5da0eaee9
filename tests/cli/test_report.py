import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import stylejax
from outcomes import rows
from stylejax.evaluation.report.tables import spreadsheet
from stylejax.workflows.evaluate import Options
from stylejax.workflows.prepare import load_config
from stylejax.workflows.report import Entry, report
from stylejax.workflows.reproduce import Reproduction


@pytest.fixture
def copy(run_of, cli):
    return lambda *methods: [shutil.copytree(run_of(name).path, name) for name in methods]


@pytest.mark.slow
def test_a_report_averages_seeds_and_agrees_with_score(copy, tiny, cli):
    stylejax.train(tiny, ["method=s2s", "seed=1"], out="again")
    Path("test.tsv").write_text("<b>Hi & bye\t. , i you\n=Tea?\t. the . , it is\n")
    options = "--set", "data.test=test.tsv", "--strength", "0", "--protocol", "sacrebleu"
    arguments = "report", *copy("latent", "s2s"), "again", *options, "--out", "report", "--json"
    files = json.loads(cli(*arguments).stdout)["files"]
    assert {*files, "report.json"} == {path.name for path in Path("report").iterdir()}
    assert {"probes.tex", "significance.md", "cost.csv", "mds.png", "training.png"} < set(files)

    table = {row["system"]: row for row in rows("report/results-styled.csv")}
    assert list(table)[:3] == ["Disentangled latent, 0", "Disentangled latent, 1", "S2S"]
    assert [row["section"] for row in table.values()].count("No model") == 3
    replies = [stylejax.load(run).respond(["<b>Hi & bye", "=Tea?"]) for run in ("s2s", "again")]
    scores = [stylejax.score(some, "test.tsv", judges=["latent/judge"]) for some in replies]
    style = [each["style_intensity"] for each in scores]
    shown = [float(table["S2S"][f"style_intensity (svm){part}"]) for part in ("", " sd")]
    assert shown == pytest.approx([np.mean(style), np.std(style, ddof=1)])

    page = Path("report/index.html").read_text("utf-8")
    assert "&lt;b&gt;Hi &amp; bye" in page
    assert set(re.findall(r'(?:src|href)="(#|[^:"]*)', page)) == {"#", "data"}
    assert "Replying" not in cli(*arguments).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "s2s", "absent"], "absent is not a run"),
        (["report", "s2s", "--set", "decode.radius=1"], "in s2s: unknown key decode.radius"),
        (["report", "s2s", "--out", "s2s"], "s2s is not an empty folder"),
        (["survey", "export", "s2s", "./s2s", "--design", "pairwise"], "two different runs"),
        (["reproduce", "latent", "--only", "s2z"], "Did you mean s2s?"),
        (["reproduce", "latent", "model.width=9"], "only data.* and train.* keys"),
        (["reproduce", "latent", "data.style=absent.txt"], "no file or folder absent.txt"),
    ],
)
def test_a_mistake_exits_2_before_anything_is_written(copy, cli, arguments, message):
    copy("s2s")
    result = cli(*arguments, *["--out", "out"] * ("--out" not in arguments))
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert message in result.stderr


def test_a_surveys_sheets_name_no_system_and_its_key_names_each_reply(copy, cli):
    options = "--design", "pairwise", "--contexts", "4", "--raters", "2", "--out", "survey"
    cli("survey", "export", *copy("latent", "s2s"), *options)
    sheets = sorted(Path("survey/sheets").iterdir())
    assert [path.name for path in sheets] == ["instructions.txt", "rater-1.csv", "rater-2.csv"]
    assert not any(re.search("latent|s2s", path.read_text("utf-8")) for path in sheets)
    items = json.loads(Path("survey/key.json").read_text())["items"]
    run, sheet = stylejax.load("s2s"), rows(sheets[1])
    sides = ["AB"[items[row["item"]][2].index("s2s")] for row in sheet]
    shown = [row[side].lstrip("'") for row, side in zip(sheet, sides, strict=True)]
    assert shown == run.respond([row["context"] for row in sheet])

    answers = [
        row | {"relevance": side, "style": "tie"} for row, side in zip(sheet, sides, strict=True)
    ]
    filled = spreadsheet([list(sheet[0]), *(list(row.values()) for row in answers)])
    sheets[1].write_bytes(filled.encode())
    result = cli("survey", "summarise", "survey", "--json")
    assert [(row["lose"], row["tie"]) for row in json.loads(result.stdout)] == [(100, 0), (0, 100)]
    assert "8 answers are missing" in result.stderr


def test_case_does_not_tell_a_runs_replies_from_the_test_sets(copy, cli, monkeypatch):
    monkeypatch.setattr("stylejax.Run.respond", lambda self, some, *_: ["so i AM ."] * len(some))
    cli("survey", "export", *copy("s2s"), "--design", "ratings", "--contexts", "2", "--out", "s")
    replies = [row["reply"] for row in rows("s/sheets/rater-1.csv")]
    assert (len(replies), replies.count("So I am.")) == (4, 2)


@pytest.mark.slow
def test_an_interrupted_reproduction_continues_where_it_stopped(cli):
    cli("judge", "quickstart", "judge.kind=svm", "--out", "study/judges/bert")
    short = ["train.steps=2", "train.checkpoint_every=1", "train.validation_batches=1"]

    def interrupted(training):
        for _ in training.steps():
            if training.config.seed == 1:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Reproduction("latent", "tiny", [0, 1], ["s2s"], short, Path("study"), limit=5).run(
            interrupted
        )
    options = "--seeds", "0,1", "--only", "s2s", "--limit", "5", "--out", "study"
    result = cli("reproduce", "latent", *short, *options)
    assert "1 of 2 runs are trained" in result.stderr
    assert "Resuming from step 1 of 2" in result.stderr
    assert result.stderr.count("Replying") == 1
    measured, *others = rows("study/report/cost.csv")
    assert (measured["system"], measured["seeds"], measured["steps"]) == ("S2S", "2", "2")
    assert [row["section"][:23] for row in others] == ["Published, not measured"] * 3
    assert "| StyleFusion |  |  | 75 | 4.60 |  |" in Path("study/report/cost.md").read_text("utf-8")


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
def test_a_study_at_paper_size_trains_the_presets(tmp_path, paper, data, presets):
    jobs = Reproduction(paper, "paper", [0], presets.split(), [], tmp_path).jobs
    for name in presets.split():
        job = next(job for job in jobs if job.name == name)
        # A study takes its ablations' one sample when it evaluates them.
        one = ["decode.candidates=1"] * name.startswith("latent-no")
        assert load_config(job.preset, [*job.overrides, *one]) == load_config(name, data)


@pytest.mark.parametrize("size", ["tiny", "small", "paper"])
@pytest.mark.parametrize(("paper", "main"), [("latent", 4), ("mpdl", 7)])
def test_every_study_has_valid_configs_for_all_of_its_papers_methods(tmp_path, paper, main, size):
    jobs = Reproduction(paper, size, [0], [], [], tmp_path).jobs
    assert len({load_config(job.preset, job.overrides).method for job in jobs}) == main


@pytest.mark.slow
def test_ablations_average_the_two_voices_and_less_data_makes_a_curve(copy, tiny_gpt2):
    stylejax.train(tiny_gpt2, ["method=gpt2-s2s", "data.dialogue_fraction=0.5"], out="less")
    mpdl, s2s = map(Path, copy("mpdl", "gpt2-s2s"))
    entries = [
        Entry("MPDL", [mpdl], [0], tables=["main", "ablation"]),
        Entry("S2S", [s2s, Path("less")]),
    ]
    files = report("Title", entries, Options("mpdl", limit=20), Path("report"))
    assert {"data-size.png", "t-sne.png"} < set(files)
    assert [row["dialogue pairs"] for row in rows("report/data-size.csv")] == ["2016", "4032"]
    tables = [rows(f"report/{it}.csv") for it in ("ablations", "results-plain", "results-styled")]
    for system, metric in (("MPDL", "distinct"), ("echo the context", "bleu_1")):
        ablation, plain, styled = (
            next(float(row[metric]) for row in table if row["system"].startswith(system))
            for table in tables
        )
        assert plain != ablation == pytest.approx((plain + styled) / 2)
    (analysis,) = mpdl.glob("eval/analysis-*.json")
    sizes = {name: len(it) for name, it in json.loads(analysis.read_text())["tsne"].items()}
    assert (list(sizes), sizes["context"], sizes["styled"]) == (
        ["context", "plain", "styled"],
        112,
        51,
    )


def test_a_study_in_another_style_keeps_nothing_of_its_own_styles(tmp_path):
    (tmp_path / "book.txt").write_text("Arr, me hearties!\n")
    style = [f"data.style={tmp_path}/book.txt"]
    jobs = Reproduction("mpdl", "small", [0], ["mpdl", "mtask"], style, tmp_path).jobs
    configs = [load_config(job.preset, job.overrides) for job in jobs]
    assert {(it.data.transfer, it.data.test) for it in configs} == {(None, None)}
