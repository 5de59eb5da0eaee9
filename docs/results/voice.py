"""The results page's tables of voices. Replies are kept in each run, and are made only once.

python docs/results/voice.py TABLE,... RELEVANCE_JUDGE RUN [RUN ...] [--set decode.KEY=VALUE]
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import stylejax
from stylejax.config.judge import JudgeConfig
from stylejax.data import loader
from stylejax.data.records import Case
from stylejax.evaluation.judges import load_judge
from stylejax.evaluation.judges.base import label
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.metrics.scorer import Scorer
from stylejax.methods.transformer.voice.config import ChatModelConfig
from stylejax.workflows.evaluate import digest, training_corpora

COLUMNS = {
    "sacrebleu": "style_accuracy relevance relevance_shuffled dist_2 echo_rate stray_name_rate "
    "copy_rate length",
    "mpdl": "relevance relevance_shuffled bleu_1 bleu_2 bleu_shuffled distinct style_accuracy "
    "echo_rate",
}
NOVELS = "hound", "island", "alice"

# None of these names, nor these ways to tell one or to ask for it, is in the training's templates.
NAMES = "Tom", "Priya", "Marcus", "Nora", "Kenji", "Lucy", "Omar", "Ingrid"
TOLD = "Good evening. My name is {}.", "Hello there! I'm {}, by the way."
BETWEEN = "I have been out walking all day in the rain.", "Do you like music?"
ASKED = "Now, what is my name?", "Do you remember what I am called?"


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.relevance = options, load_judge(options.judge)
        self.runs = [stylejax.load(it, overrides=options.set) for it in options.runs]
        self.run = self.runs[0]
        self.corpora = training_corpora(self.run.config, self.run.path)
        self.voices = options.voice or self.run.voices
        cases = loader.load_cases(self.run.config.data, self.corpora, options.split)[1]
        # The test set's first 500, or as many from all over the validation split.
        self.cases = cases[:500] if options.split == "test" else cases[:: len(cases) // 500][:500]
        self.fewer = self.cases[::4]

    def targets(self) -> None:
        for voice in self.voices:
            self.row(
                f"Human, as {voice}", voice, self.cases, [it.references[0] for it in self.cases]
            )
            self.row(voice, voice, self.cases, self.replies(self.run, self.cases, 1, voice))

    def curves(self) -> None:
        for voice in self.voices:
            for run in self.runs:
                for strength in self.options.strength or [1]:
                    replies = self.replies(run, self.fewer, strength, voice)
                    self.row(f"{run.path.name}, {voice}, {strength:g}", voice, self.fewer, replies)

    def blends(self) -> None:
        """A classifier of the three novels' own sentences names each reply's voice."""
        texts = [[it.text for it in self.corpora.voices[voice]["train"]] for voice in NOVELS]
        words = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"[\w']+|[^\w\s]")
        classifier = make_pipeline(words, LogisticRegression(class_weight="balanced"))
        classifier.fit(np.concatenate(texts), np.repeat(NOVELS, list(map(len, texts))))

        def show(name: str, said: Sequence[str]) -> None:
            verdicts = classifier.predict(said)
            write(name, *(f"{100 * np.mean(verdicts == it):.0f}" for it in NOVELS))

        write("", *NOVELS)
        for voice in NOVELS:
            show(f"{voice}'s own", [it.text for it in self.corpora.voices[voice]["test"]])
            show(voice, self.replies(self.run, self.fewer, 1, voice))
        for share in 0.25, 0.5, 0.75:
            blend = f"hound={1 - share},alice={share}"
            show(blend, self.replies(self.run, self.fewer, 1, blend))

    def recall(self) -> None:
        """Conversations in which the model's turns are its own."""
        asks = [(name, at % 2, at // 2) for name in NAMES for at in range(4)]
        for run in self.runs:
            for voice in self.voices:
                talks: list[list[str]] = [[] for _ in asks]
                for turn in range(3):
                    for talk, (name, one, two) in zip(talks, asks, strict=True):
                        talk.append((TOLD[one].format(name), BETWEEN[one], ASKED[two])[turn])
                    for talk, reply in zip(talks, run.respond(talks, 1, voice=voice), strict=True):
                        talk.append(reply)
                right = sum(ask[0] in talk[-1] for ask, talk in zip(asks, talks, strict=True))
                write(f"{run.path.name}, {voice}", f"{right} of {len(asks)}", *talks[::13][0])

    def sdgc(self) -> None:
        """Style is by the SVM that tells Shakespeare from his modern version."""
        config = JudgeConfig(data=loader.DataConfig(transfer="shakespeare"))
        judge = SvmJudge.fit(config, label(loader.load_corpora(config.data, ["transfer"])))
        cases = loader.load_test_set("sdgc", "utf-8")
        scorer = Scorer(cases, "mpdl", 1, [judge, self.relevance])
        for run in self.runs:
            show_scores(run.path.name, scorer, self.replies(run, cases, 1, "shakespeare"))

    def ollama(self) -> None:
        """It needs `ollama serve` to be running, at `$OLLAMA_HOST`."""
        address = f"http://{os.environ['OLLAMA_HOST']}/api/chat"

        def ask(turns: Sequence[str], seed: int) -> str:
            roles = (["assistant", "user"] * len(turns))[-len(turns) :]
            messages = [
                {"role": it, "content": turn} for it, turn in zip(roles, turns, strict=True)
            ]
            body = {
                "model": "voice",
                "messages": messages,
                "stream": False,
                "options": {"seed": seed, "num_thread": 1},
            }
            with urllib.request.urlopen(address, json.dumps(body).encode()) as answer:
                return json.load(answer)["message"]["content"]

        for voice in self.voices:
            with tempfile.TemporaryDirectory() as folder:
                stylejax.export(self.run.path, folder, voice=voice)
                subprocess.run(
                    ["ollama", "create", "voice"], cwd=folder, check=True, capture_output=True
                )
            turns = ChatModelConfig.context_turns
            replies = [ask(case.context[-turns:], at) for at, case in enumerate(self.fewer)]
            self.row(f"Ollama, {voice}", voice, self.fewer, replies)

    def row(self, name: str, voice: str, cases: list[Case], replies: Sequence[str]) -> None:
        text = self.corpora.only([voice]).stylistic("train")
        judges = [self.style_judge(voice), self.relevance]
        show_scores(name, Scorer(cases, "sacrebleu", 1, judges, text), replies)

    @functools.cache  # noqa: B019
    def style_judge(self, voice: str) -> SvmJudge:
        """The one that `stylejax eval` fits."""
        return SvmJudge.fit(JudgeConfig(), label(self.corpora.only([voice])))

    def replies(
        self, run: stylejax.Run, cases: list[Case], strength: float, voice: str
    ) -> list[str]:
        path = run.path / f"replies-{digest([repr(run.config.decode), strength, voice])}.json"
        known = json.loads(path.read_text()) if path.exists() else {}
        if new := [it.context for it in cases if repr(it.context) not in known]:
            known.update(zip(map(repr, new), run.respond(new, strength, voice=voice), strict=True))
            path.write_text(json.dumps(known, indent=0))
        return [known[repr(it.context)] for it in cases]


def show_scores(name: str, scorer: Scorer, replies: Sequence[str]) -> None:
    scores, cells = scorer(replies).scores, []
    for key in COLUMNS[scorer.protocol].split():
        low, high = scores["intervals"][key]
        cells.append(f"{key} {scores[key]:.3g} ±{(high - low) / 2:.2g}")
    write(name, *cells)


def write(*cells: str) -> None:
    sys.stdout.write(f"| {' | '.join(cells)} |\n")
    sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", help="Of targets, curves, blends, recall, sdgc and ollama, with commas."
    )
    parser.add_argument("judge")
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--voice", action="append")
    parser.add_argument("--strength", action="append", type=float)
    parser.add_argument("--split", default="test")
    parser.add_argument("--set", action="append", default=[])
    study = Study(given := parser.parse_args())
    for table in given.tables.split(","):
        getattr(study, table)()
