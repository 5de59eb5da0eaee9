"""The results page's tables of voices: `python docs/results/voice.py TABLE,... RUN [RUN ...]`.

Replies are kept in each run, and are made only once. So one machine can write, and another judge.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import stylejax
from stylejax.config.judge import JudgeConfig
from stylejax.data import loader
from stylejax.data.records import Case
from stylejax.evaluation.judges import load_judges, sort_judges
from stylejax.evaluation.judges.base import label
from stylejax.evaluation.judges.svm import SvmJudge
from stylejax.evaluation.metrics.scorer import Scorer
from stylejax.methods import configure
from stylejax.methods.transformer.voice.config import ChatModelConfig
from stylejax.runs.exports import find_folder
from stylejax.workflows.evaluate import digest, training_corpora

COLUMNS = {
    "sacrebleu": "style_accuracy relevance relevance_shuffled dist_2 echo_rate stray_name_rate "
    "copy_rate length",
    "mpdl": "relevance relevance_shuffled bleu_1 bleu_2 bleu_shuffled distinct "
    "style_accuracy/bert style_accuracy/svm echo_rate length",
}
NOVELS = "hound", "island", "alice"

# None of these names, nor these ways to tell one or to ask for it, is in the training's templates.
NAMES = "Tom", "Priya", "Marcus", "Nora", "Kenji", "Lucy", "Omar", "Ingrid"
TOLD = "Good evening. My name is {}.", "Hello there! I'm {}, by the way."
BETWEEN = "I have been out walking all day in the rain.", "Do you like music?"
ASKED = "Now, what is my name?", "Do you remember what I am called?"
# A reply to the introduction that treats it as the question.
UNASKED = re.compile(rf"you(?: are|'re) (?:{'|'.join(NAMES)})|your name|told me", re.IGNORECASE)


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.runs, self.judges = options, options.runs, load_judges(options.judge)
        self.run, self.open = self.runs[0], functools.cache(stylejax.load)
        data = (config := configure(find_folder(self.run).settings(), [])).data
        self.corpora = training_corpora(config, self.run)
        self.voices = options.voice or data.voice_names
        cases = loader.load_cases(data, self.corpora, options.split)[1]
        # The test set's first 500, or as many from all over the validation split.
        cases = cases if options.split == "test" else cases[:: len(cases) // 500]
        self.cases = cases[: 500 : options.every]

    def people(self) -> None:
        for voice in self.voices:
            self.row(f"People, {voice}", voice, [it.references[0] for it in self.cases])

    def curves(self) -> None:
        for run in self.runs:
            for voice in self.voices:
                for strength in self.options.strength:
                    replies = self.replies(run, self.cases, strength, voice)
                    self.row(f"{run.name}, {voice}, {strength:g}", voice, replies)

    def samples(self) -> None:
        """Each context's last turn, and the replies to it."""
        said = [self.replies(run, self.cases, 1, it) for run in self.runs for it in self.voices]
        for case, *replies in zip(self.cases, *said, strict=True):
            write(case.context[-1], *replies)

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
            show(voice, self.replies(self.run, self.cases, 1, voice))
        for share in 0.25, 0.5, 0.75:
            blend = f"hound={1 - share},alice={share}"
            show(blend, self.replies(self.run, self.cases, 1, blend))

    def recall(self) -> None:
        """Conversations in which the model's turns are its own."""
        asks = [(name, at % 2, at // 2) for name in NAMES for at in range(4)]
        for run in self.runs:
            for voice in self.voices:
                talks: list[list[str]] = [[] for _ in asks]
                for turn in range(3):
                    for talk, (name, one, two) in zip(talks, asks, strict=True):
                        talk.append((TOLD[one].format(name), BETWEEN[one], ASKED[two])[turn])
                    cases = [Case(tuple(talk), ()) for talk in talks]
                    for talk, reply in zip(talks, self.replies(run, cases, 1, voice), strict=True):
                        talk.append(reply)
                right = sum(ask[0] in talk[-1] for ask, talk in zip(asks, talks, strict=True))
                early = sum(bool(UNASKED.search(talk[1])) for talk in talks)
                write(f"{run.name}, {voice}", f"{right} of {len(asks)}, {early} early", *talks[0])

    def sdgc(self) -> None:
        """The SVM tells Shakespeare from his modern version. On validation, it is DailyDialog."""
        config = JudgeConfig(data=loader.DataConfig(transfer="shakespeare"))
        judge = SvmJudge.fit(config, label(loader.load_corpora(config.data, ["transfer"])))
        test = self.options.split == "test"
        cases = loader.load_test_set("sdgc", "utf-8") if test else self.cases
        scorer = Scorer(cases, "mpdl", 1, [judge, *self.judges])
        for run in self.runs:
            many = "shakespeare" in find_folder(run).settings()["data"].get("voices", {})
            voice = "shakespeare" if many else None
            show_scores(run.name, scorer, self.replies(run, cases, 1, voice))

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
                stylejax.export(self.run, folder, voice=voice)
                subprocess.run(
                    ["ollama", "create", "voice"], cwd=folder, check=True, capture_output=True
                )
            turns = ChatModelConfig.context_turns
            replies = [ask(case.context[-turns:], at) for at, case in enumerate(self.cases)]
            self.row(f"Ollama, {voice}", voice, replies)

    def row(self, name: str, voice: str, replies: Sequence[str]) -> None:
        show_scores(name, self.scorer(voice), replies)

    @functools.cache  # noqa: B019
    def scorer(self, voice: str) -> Scorer:
        """With the SVM that `stylejax eval` fits."""
        own, relevance = self.corpora.only([voice]), sort_judges(self.judges)[1]
        style = SvmJudge.fit(JudgeConfig(), label(own))
        judges = [style, relevance] if relevance else [style]
        return Scorer(self.cases, "sacrebleu", 1, judges, own.stylistic("train"))

    def replies(
        self, run: Path, cases: list[Case], strength: float, voice: str | None
    ) -> list[str]:
        keys = tuple(self.options.set)
        decode = configure(find_folder(run).settings(), keys).decode
        path = run / f"replies-{digest([repr(decode), float(strength), voice])}.json"
        known = json.loads(path.read_text()) if path.exists() else {}
        if new := [it.context for it in cases if digest(it.context) not in known]:
            written = self.open(run, overrides=keys).respond(new, strength, voice=voice)
            known.update(zip(map(digest, new), written, strict=True))
            path.write_text(json.dumps(known, indent=0))
        return [known[digest(it.context)] for it in cases]


def show_scores(name: str, scorer: Scorer, replies: Sequence[str]) -> None:
    scores, cells = scorer(replies).scores, []
    for key in filter(scores.__contains__, COLUMNS[scorer.protocol].split()):
        low, high = scores["intervals"][key]
        cells.append(f"{key} {scores[key]:.3g} ±{(high - low) / 2:.2g}")
    write(name, *cells, f"repeats {100 * np.mean(list(map(repeats, replies))):.1f}")


def repeats(reply: str) -> bool:
    """Whether it has the same three words in a row twice."""
    words = re.findall(r"[\w']+", reply.lower())
    return len({tuple(words[at : at + 3]) for at in range(len(words) - 2)}) < len(words) - 2


def write(*cells: str) -> None:
    sys.stdout.write(f"| {' | '.join(cells)} |\n")
    sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", help="Of people, curves, samples, blends, recall, sdgc and ollama, with commas."
    )
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--judge", action="append", default=[], help="Of relevance, or BERT.")
    parser.add_argument("--voice", action="append")
    parser.add_argument("--strength", nargs="+", type=float, default=[1])
    parser.add_argument("--every", type=int, default=1, help="Take every Nth context.")
    parser.add_argument("--split", default="test")
    parser.add_argument("--set", action="append", default=[])
    study = Study(given := parser.parse_args())
    for table in given.tables.split(","):
        getattr(study, table)()
