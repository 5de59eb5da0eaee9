"""Checks of a trained `voice` run: `python docs/results/voices.py CHECK RUN [ARGUMENT ...]`.

Replies are in bfloat16, but for `export`, which compares float32 ones token by token.
"""

import itertools
import json
import subprocess
import tempfile
import urllib.request
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import click
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

import stylejax
from stylejax.data.text.clauses import sentences
from stylejax.memory import keep_freed_memory
from stylejax.methods.transformer.voice.asides import key_words
from stylejax.methods.transformer.voice.examples import real_exchanges
from stylejax.workflows.evaluate import training_corpora

TEXTS = Path(__file__).parent / "texts"
PROMPTS = [json.loads(line) for line in (TEXTS / "prompts.jsonl").read_text("utf-8").splitlines()]
CONTEXTS = [prompt["context"] for prompt in PROMPTS]
SCRIPTS = [part.splitlines() for part in (TEXTS / "talks.txt").read_text("utf-8").split("\n\n")]
QUICK = "decode.precision=bfloat16", "decode.max_length=112"


@click.group(help=__doc__)
def main() -> None:
    keep_freed_memory()


@main.command()
@click.argument("folder")
@click.option("--count", default=8, help="How many of the prompts are answered.")
def replies(folder: str, count: int) -> None:
    """Print each voice's replies to the first prompts."""
    run = stylejax.load(folder, overrides=QUICK)
    names = run.config.data.voice_names
    voices = {name: run.respond(CONTEXTS[:count], voice=name) for name in names}
    for at, context in enumerate(CONTEXTS[:count]):
        click.echo(f"> {context}")
        for name, own in voices.items():
            click.echo(f"  {name}: {own[at]}")


@main.command()
@click.argument("folder")
@click.argument("blends", nargs=-1)
def blends(folder: str, blends: Sequence[str]) -> None:
    """Print the mean probability of each voice, by a classifier of their own sentences."""
    run = stylejax.load(folder, overrides=QUICK)
    voices = training_corpora(run.config, run.path).voices
    texts = [[record.text for record in splits["train"]] for splits in voices.values()]
    words = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"[\w']+|[^\w\s]")
    classifier = make_pipeline(words, LogisticRegression(class_weight="balanced", max_iter=1000))
    classifier.fit(np.concatenate(texts), np.repeat(list(voices), list(map(len, texts))))
    rows = [
        [blend, *100 * classifier.predict_proba(run.respond(CONTEXTS, voice=blend)).mean(0)]
        for blend in blends
    ]
    click.echo(tabulate(rows, ["Blend", *classifier.classes_], floatfmt=".0f"))


@main.command()
@click.argument("folder")
@click.argument("voice")
def exchanges(folder: str, voice: str) -> None:
    """Compare a voice with its speaker's own replies, in exchanges that it did not learn."""
    run = stylejax.load(folder, overrides=QUICK)
    data = run.config.data.of_voice(voice)
    held_out = [pair for split in ("validation", "test") for pair in real_exchanges(data, split)]
    contexts, real = zip(*held_out, strict=True)
    rows = [["The speaker", median_words(real), None]]
    for strength in 0, 1:
        replies = run.respond(contexts, strength, voice=voice)
        likelihood = run.log_likelihood(contexts, real, strength, voice=voice).mean()
        rows.append([f"Strength {strength}", median_words(replies), np.exp(-likelihood)])
    names = f"{len(real)} exchanges", "Median words", "Perplexity of the real replies"
    click.echo(tabulate(rows, names, floatfmt=".1f"))


@main.command()
@click.argument("folder")
def conversations(folder: str) -> None:
    """Print five conversations, in which the user's ten turns are fixed and model-written."""
    converse(SCRIPTS, stylejax.load(folder, overrides=QUICK).respond)


@main.command()
@click.argument("folder")
def long(folder: str) -> None:
    """Print the replies to two requests for much text, which may have 256 tokens."""
    requests = [
        "Give me a numbered list of eight tips for a first camping trip, and explain each one.",
        "Explain in full how to bake a loaf of bread, step by step.",
    ]
    run = stylejax.load(folder, overrides=["decode.precision=bfloat16"])
    for request, reply in zip(requests, run.respond(requests), strict=True):
        click.echo(f"> {request}\n{reply}\n({len(reply.split())} words)\n")


@main.command()
@click.argument("files", nargs=-1, type=click.File(encoding="utf-8"))
def asides(files: Sequence[TextIO]) -> None:
    """Print how many of each file's replies have its commonest asides, by their key words."""
    for file in files:
        click.echo(f"{file.name}: {commonest_asides(file)}")


@main.command()
@click.argument("folder")
def export(folder: str) -> None:
    """Count the greedy replies that transformers and PEFT give too. It needs PyTorch."""
    import peft
    import torch
    import transformers

    keys, contexts = ["decode.strategy=greedy", "decode.max_length=24"], CONTEXTS[:4]
    ours = stylejax.load(folder, overrides=keys).respond(contexts)
    loaders: dict[bool, Any] = {
        False: transformers.AutoModelForCausalLM,
        True: peft.AutoPeftModelForCausalLM,
    }
    for adapter, loader in loaders.items():
        with tempfile.TemporaryDirectory() as out:
            stylejax.export(folder, out, adapter=adapter, overrides=keys)
            tokeniser = transformers.AutoTokenizer.from_pretrained(out, padding_side="left")
            chats = [[{"role": "user", "content": context}] for context in contexts]
            prompts: Any = tokeniser.apply_chat_template(
                chats, add_generation_prompt=True, padding=True, return_tensors="pt"
            )
            model = loader.from_pretrained(out, dtype=torch.float32)
            written = model.generate(**prompts, do_sample=False, max_new_tokens=24)
            del model
        theirs = tokeniser.batch_decode(written[:, prompts["input_ids"].shape[1] :], True)
        # Our reply is trimmed to its last whole sentence, and theirs is not.
        same = sum(their.strip().startswith(our) for our, their in zip(ours, theirs, strict=True))
        click.echo(f"{loader.__name__}: {same} of {len(ours)} replies are the same. {theirs}")


@main.command()
@click.argument("folder")
@click.option("--port", default=11434, help="Of an `ollama serve` on this machine.")
def ollama(folder: str, port: int) -> None:
    """Print Ollama's replies to the first ten questions, and then the five conversations."""
    with tempfile.TemporaryDirectory() as out:
        stylejax.export(folder, out)
        subprocess.run(["ollama", "create", "voice"], cwd=out, check=True, capture_output=True)

    def reply_to(talk: list[str]) -> str:
        roles = itertools.cycle(["user", "assistant"])
        messages = [{"role": next(roles), "content": turn} for turn in talk]
        # With one seed, every reply would open with an equally likely or unlikely word.
        options = {"seed": zlib.crc32(talk[-1].encode()) // 2, "num_predict": 112, "num_thread": 1}
        body = {"model": "voice", "messages": messages, "stream": False, "options": options}
        address = f"http://127.0.0.1:{port}/api/chat"
        with urllib.request.urlopen(address, json.dumps(body).encode()) as answer:
            return json.load(answer)["message"]["content"]

    questions = [prompt for prompt in PROMPTS if "answers" in prompt][:10]
    replies = [reply_to([question["context"]]) for question in questions]
    for question, reply in zip(questions, replies, strict=True):
        click.echo(f"> {question['context']}\n  {reply}")
    right = stylejax.score(replies, questions)["answer_accuracy"] * len(questions) / 100
    click.echo(f"{right:.0f} of {len(questions)} hold the answer.\n")
    # Ollama keeps the KV cache of its last conversation, so they are held one at a time.
    for script in SCRIPTS:
        converse([script], lambda talks: list(map(reply_to, talks)))


def converse(scripts: list[list[str]], respond: Callable[[list[list[str]]], list[str]]) -> None:
    """Holds the conversations side by side, and prints them."""
    talks: list[list[str]] = [[] for _ in scripts]
    for said in zip(*scripts, strict=True):
        talks = [[*talk, turn] for talk, turn in zip(talks, said, strict=True)]
        talks = [[*talk, reply] for talk, reply in zip(talks, respond(talks), strict=True)]
    for talk in talks:
        click.echo("\n".join(f"{'  ' if at % 2 else '> '}{turn}" for at, turn in enumerate(talk)))
        click.echo(f"Replies with each aside: {commonest_asides(talk[1::2])}\n")


def commonest_asides(replies: Iterable[str]) -> dict[str, int]:
    found = Counter[str]()
    for reply in replies:
        found.update({word for own in sentences(reply, "en") for word in key_words(own)})
    return dict(found.most_common(8))


def median_words(texts: Sequence[str]) -> float:
    return float(np.median([len(text.split()) for text in texts]))


if __name__ == "__main__":
    main()
