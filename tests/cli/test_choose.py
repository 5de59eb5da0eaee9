import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import ParameterGrid

from outcomes import rows
from stylejax.evaluation.report.systems import Setting
from stylejax.workflows.choose import mark_best
from stylejax.workflows.prepare import load_config
from stylejax.workflows.reproduce import Reproduction


@pytest.mark.parametrize(
    ("floors", "chosen"), [({}, "dull"), ({"distinct": 30}, "fair"), ({"distinct": 60}, "wild")]
)
def test_the_best_setting_reaches_the_floor_or_comes_nearest(floors, chosen):
    figures = {"wild": (50, 1), "dull": (20, 3), "fair": (30, 2)}
    tried = [
        Setting([name], {"distinct": it}, criterion) for name, (it, criterion) in figures.items()
    ]
    assert [each.overrides for each in mark_best(tried, floors) if each.chosen] == [[chosen]]


@pytest.mark.slow
def test_a_study_chooses_on_validation_and_tests_only_what_it_chose(cli):
    cli("judge", "quickstart", "judge.kind=svm", "--out", "study/judges/bert")
    short = ["train.steps=30", "train.validation_batches=1"]
    study = Reproduction(
        "latent", "tiny", [0], ["s2s-lm"], short, Path("study"), "sacrebleu", limit=5
    )
    study.study["sizes"]["tiny"]["choice"] = {"protocol": "sacrebleu", "contexts": 40}
    study.study["systems"]["S2S+LM"]["choose"] = [{"min_length": [9, 2], "strength": [0, 0.6]}]
    study.run(lambda training: list(training.steps()))

    tried = rows("study/report-sacrebleu/choices.csv")
    assert [row["decode"] for row in tried] == [
        f"min_length={length} strength={strength}" for length in (9, 2) for strength in (0, 0.6)
    ]
    bleu, style = ([float(row[key]) for row in tried] for key in ("bleu", "style_intensity"))
    criteria = [bleu[0], bleu[1] * style[1] / 100, bleu[2], bleu[3] * style[3] / 100]
    assert [float(row["criterion"]) for row in tried] == pytest.approx(criteria)
    (chosen,) = [row for row in tried if row["chosen"]]
    assert chosen is tried[np.argmax(criteria)]

    saved = Path("study/runs/s2s-lm/seed-0/eval").glob("*/scores.json")
    settings = [json.loads(path.read_bytes())["settings"] for path in saved]
    assert {(it["test"], it["n"]) for it in settings} == {("sample", 5), ("sample[validation]", 40)}
    for each in settings:
        assert list(each["judges"]) == ["svm" if each["test"] == "sample" else "selector"]
    tested = [it["decode"] for it in settings if it["test"] == "sample"]
    names = {f"min_length={it['min_length']} strength={it['strength']:g}" for it in tested}
    assert names == {chosen["decode"]}


@pytest.mark.parametrize("paper", ["latent", "mpdl"])
def test_every_setting_that_a_study_tries_is_valid(tmp_path, paper):
    study = Reproduction(paper, "small", [0], [], [], tmp_path)
    jobs = {job.name: job for job in study.jobs}
    for system in study.study["systems"].values():
        assert "choose" in system or system["tables"] == ["ablation"]
        job = jobs[system["run"]]
        for point in ParameterGrid(system.get("choose", [])):
            keys = [f"decode.{key}={value}" for key, value in point.items()]
            config = load_config(job.preset, [*job.overrides, *keys])
            assert {key: getattr(config.decode, key) for key in point} == point
