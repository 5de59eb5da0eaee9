"""The results page's `relevance`, from the studies' replies in this repository's history.

Usage, from a clone: python docs/results/relevance.py JUDGE [FILE ...]
Each FILE is further replies to dailydialog-multiref, a line each.
"""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from matplotlib.figure import Figure
from tabulate import tabulate

from stylejax.config.schema import DataConfig
from stylejax.data.loader import load_corpora, load_test_set
from stylejax.data.overlap import unseen
from stylejax.evaluation.judges import load_judges
from stylejax.evaluation.metrics.bootstrap import paired_p_value
from stylejax.evaluation.metrics.scorer import Scored, Scorer
from stylejax.evaluation.model_free import model_free_replies

# Each study's last commit that has the replies, its test set, its style, and which contexts count.
STUDIES = {
    "latent": ("e9c7c6c^", "dailydialog-multiref", "holmes", slice(None, None, 4)),
    "mpdl": ("10a12be^", "sdgc", "shakespeare", slice(None)),
}
# Paired tests are against these.
FIRSTS = {
    "latent": [*(f"disentangled-latent/{it}" for it in (0, 0.25, 0.5, 0.75)), "full-model/0.5"],
    "mpdl": ["mpdl/1", "mpdl/0"],
}
NOT_SHOWN = re.compile(r"latent ((full|no)-.*/0|stylefusion/0\.[27]5)|mpdl srjt-weight.*")
CURVES = {
    "disentangled-latent": "Latent",
    "s2s": "S2S",
    "s2s-lm": "S2S+LM",
    "stylefusion": "StyleFusion",
}


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], encoding="utf-8")


def score(study: str, judge: str, files: Sequence[str]) -> dict[str, Scored]:
    commit, test, style, kept = STUDIES[study]
    cases = load_test_set(test, "utf-8")[kept]
    systems = {}
    for path in git("ls-tree", "-r", "--name-only", commit, f"docs/results/{study}/").split():
        if (file := Path(path)).suffix == ".txt":
            name = f"{file.parent.name}/{file.stem.removeprefix('responses-')}"
            systems[name] = git("show", f"{commit}:{path}").split("\n")[:-1][kept]
    systems = {
        name: it for name, it in systems.items() if not NOT_SHOWN.fullmatch(f"{study} {name}")
    }
    systems |= {file: Path(file).read_text("utf-8").split("\n")[:-1][kept] for file in files}
    data = DataConfig("dailydialog", style, keep_overlap=True, lowercase=style == "holmes")
    corpora = load_corpora(data, ["dialogue", "style"])
    systems |= model_free_replies(cases, corpora)
    systems["human, plain"] = [case.references[0] for case in cases]
    if cases[0].styled_references:
        systems["human, styled"] = [case.styled_references[0] for case in cases]
    fresh = [at for at, it in enumerate(unseen(cases, corpora["dialogue"]["train"])) if it]
    scorer = Scorer(cases, study, 1, load_judges([judge]), corpora.stylistic("train"), {}, fresh)
    click.echo(f"\nn:{len(cases)}|unseen:{len(fresh)}|{scorer.signature}")
    return {name: scorer(replies) for name, replies in systems.items()}


def show(scored: dict[str, Scored], firsts: list[str]) -> None:
    rows = []
    for name, (scores, resampled) in scored.items():
        own, (low, high) = resampled["relevance"], scores["intervals"]["relevance"]
        others = [resampled["relevance_shuffled"]]
        others += [scored[first].resampled["relevance"] for first in firsts]
        figures = [scores["relevance"], (high - low) / 2, scores["relevance_shuffled"]]
        figures.append(scores["unseen"]["relevance"])
        tests = [paired_p_value(own, other) for other in others]
        rows.append([name, *figures, scores["stray_name_rate"], *tests])
    tested = [f"p, {name}" for name in ("shuffled", *firsts)]
    headers = ["", "relevance", "±", "shuffled", "unseen", "names", *tested]
    click.echo(tabulate(rows, headers, floatfmt=["", *[".1f"] * 4, *[".3f"] * (len(tested) + 1)]))


def plot(scored: dict[str, Scored]) -> None:
    """Style is as it was saved with the replies: by an SVM, on all the contexts."""
    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axes = figure.subplots()
    for (system, label), marker in zip(CURVES.items(), "osD^", strict=True):
        saved = git("show", f"{STUDIES['latent'][0]}:docs/results/latent/{system}/scores.json")
        rows = json.loads(saved)["scores"]["1"]
        rows = [row for row in rows if f"{system}/{row['strength']:g}" in scored]
        fits = [scored[f"{system}/{row['strength']:g}"].scores["relevance"] for row in rows]
        axes.plot([row["style_intensity"] for row in rows], fits, marker=marker, label=label)
    human = scored["human, plain"].scores
    axes.axhline(human["relevance"], c="grey", ls="--", label="Human replies")
    axes.axhline(human["relevance_shuffled"], c="grey", ls=":", label="Human replies, shuffled")
    axes.set(xlabel="style intensity (SVM)", ylabel="relevance", xlim=(0, 100), ylim=(0, 100))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(Path(__file__).with_name("latent-trade-off.png"), dpi=130)


def main(judge: str, *files: str) -> None:
    for study in STUDIES:
        show(scored := score(study, judge, files if study == "latent" else ()), FIRSTS[study])
        if study == "latent":
            plot(scored)


if __name__ == "__main__":
    main(*sys.argv[1:])
