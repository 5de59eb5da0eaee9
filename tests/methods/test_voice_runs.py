"""`voice-tiny` from end to end: writing its examples, stopping, resuming and chatting."""

import contextlib
import itertools
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import stylejax
from conftest import TINY_VOICE
from outcomes import assert_identical, checkpoints, lines
from stylejax.data.cache import cache_folder
from stylejax.methods.responder import Responder
from stylejax.methods.transformer.voice.batch import STAGES, VoiceLoader
from stylejax.methods.transformer.voice.writing import Written
from stylejax.training.task import MODEL
from stylejax.workflows.train import Training
from writers import record_writing, stand_in

THINGS = "tea", "rum", "ship", "map", "gold", "rope", "oar", "hat"
TWO_THINGS = list(itertools.permutations(THINGS, 2))


@pytest.fixture
def voice(run_of):
    return run_of("voice")


def examples_of(training, stage):
    """Returns what a stage would learn from, and the reasons for dropping the rest."""
    method = training.method
    params = jax.tree.map(lambda it: np.zeros(it.shape, it.dtype), training.trainer.shapes.params)
    write = method.example_writer(stage, params)
    return [each for chunk in training.chunks[stage] for each in write(chunk)]


def test_it_resumes_exactly_in_each_stage_and_between_two_chunks_of_writing(tmp_path, monkeypatch):
    """Each start has an empty cache, so all that it knows is in the run's folder."""
    for name in "_SENTENCES", "_PROMPTS":
        monkeypatch.setattr(f"stylejax.methods.transformer.voice.examples.{name}", 8)
    keys = [*TINY_VOICE, "model.stages=[2, 2]"]
    list((whole := Training("voice-tiny", keys, tmp_path / "whole")).steps())
    # The same programs serve every start.
    monkeypatch.setattr("stylejax.workflows.train.Trainer", lambda *_: whole.trainer)

    def start(step=None, chunk=None):
        for path in cache_folder().glob("data/text-*"):
            path.unlink()
        begun = Training("voice-tiny", keys, tmp_path / "run")
        steps = itertools.count(begun.done + 1)
        told = contextlib.nullcontext(lambda: next(steps) == step)
        monkeypatch.setattr("stylejax.training.loop.deferred_signals", lambda: told)
        with contextlib.closing(begun.steps()) as reports:
            any(begun.written == chunk for _ in reports)
        return begun.folder.checkpoints.latest(), len(list(begun.folder.path.glob("examples-*")))

    assert start(chunk=1) == (None, 0)
    assert start(step=1) == (1, 1)
    assert start(chunk=1) == (2, 1)
    assert start(step=3) == (3, 2)
    assert start() == (4, 2)
    assert_identical(tmp_path / "run", tmp_path / "whole")
    for path in map(whole.examples_file, STAGES):
        assert lines(path) == lines(tmp_path / "run" / path.name) != []

    # With its later checkpoints damaged, a run goes back to a stage that it had finished.
    shutil.rmtree(tmp_path / "run")
    start(step=1)
    shutil.copytree(tmp_path / "whole/checkpoints/4", damaged := tmp_path / "run/checkpoints/4")
    shutil.rmtree(damaged / "params")
    start()
    assert_identical(tmp_path / "run", tmp_path / "whole")


def test_each_stage_has_varied_examples_and_a_gradient(voice):
    for stage in STAGES:
        assert len({row["text"] for row in lines(voice.path / f"examples-{stage}.jsonl")}) > 8
    assert all(row["gradient_norm"] > 0 for row in lines(voice.path / "metrics.jsonl"))


def test_a_finished_run_writes_nothing_again(voice, cli, monkeypatch):
    record_writing(monkeypatch, most=0)
    result = cli("train", "voice-tiny", *TINY_VOICE, "--out", shutil.copytree(voice.path, "run"))
    assert (result.exit_code, result.stdout) == (0, "run is trained to step 3.\n")


def test_a_run_with_only_its_rewriter_chats_in_two_passes(voice, cli, monkeypatch):
    shutil.rmtree(shutil.copytree(voice.path, Path("run")) / "checkpoints/3")
    assert checkpoints("run") == ["1"]

    def answer(responder, contexts, seed):
        assert not responder.params.gates.any()
        return ["Try these:\n\n- It is late."] * len(contexts)

    monkeypatch.setattr(Responder, "respond", answer)
    stand_in(monkeypatch, rewrite=lambda text: text.replace("It is late", "The hour grows old"))
    said = cli("chat", "run", stdin="Tea?\n/strength 0\nTea?\n").stdout
    assert said == "Try these:\n\n- The hour grows old.\nTry these:\n\n- It is late.\n"
    assert cli("generate", "run", "Tea?").stdout == "Try these: - The hour grows old.\n"
    assert "only its rewriter so far" in cli("export", "run", "out").stderr


@pytest.mark.parametrize("strength", [0, 1])
def test_a_streamed_reply_is_the_one_that_respond_gives(voice, strength):
    shown, context = [], ["Hello.", "Yes?", "Where is the dog?"]
    ((reply, *_),) = voice._stream(context, strength, 3, None, shown.append)
    assert [reply] == voice.respond([context], strength, 3) != voice.respond([context], strength, 4)
    assert len(set(shown)) > 5
    assert all(later.startswith(text) for text, later in itertools.pairwise(shown))
    assert reply[:3] == shown[-1][:3]


@pytest.mark.parametrize(
    ("key", "aside"),
    [("strength=1", "mate"), ("strength=0", "sir"), ("strategy=greedy", "sir")],
)
def test_only_a_voice_that_samples_varies_its_asides(voice, monkeypatch, key, aside):
    run, shown = stylejax.load(voice.path, overrides=[f"decode.{key}"]), []
    run._method.asides = {"style": {"sir": 9, "mate": 3}}
    tokens = run._method.assets.prompt.sentences(["So, sir. Go."])

    def write(responder, sources, seed):
        if responder.watch:
            responder.watch(tokens)
        return tokens

    monkeypatch.setattr(Responder, "write", write)
    context = ["Tea?", "Yes, sir.", "Rum?"]
    ((reply, *_),) = run._stream(context, run.config.decode.strength, 0, None, shown.append)
    assert [reply] == run.respond([context]) == [f"So, {aside}. Go."]
    assert shown[0].startswith(f"So, {aside}.")


def test_a_pipe_gets_no_line_that_the_reply_then_loses(voice, cli, monkeypatch):
    def stream(snapshot, context, strength, seed, show):
        heard.append(context)
        for end in range(len(text := "Try:\n\n1. Tea.\n2. The rum of")):
            show(text[: end + 1].strip())
        return "Try:\n\n1. Tea."

    heard = []
    monkeypatch.setattr("stylejax.runs.run.load_to_reply", lambda *_, **__: voice)
    monkeypatch.setattr(voice._method, "stream", stream)
    assert cli("chat", "run", stdin="A?\nB?\n").stdout == "Try:\n\n1. Tea.\n" * 2
    assert heard == [("A?",), ("A?", "Try:\n\n1. Tea.", "B?")]


def test_chat_says_when_it_compiles_and_only_then(voice, cli):
    # No other test decodes so, or its programs would serve.
    result = cli("chat", voice.path, "--set", "decode.no_repeat_ngram=9", stdin="A\n/reset\nB\n")
    assert ["Compiling" in line for line in result.stderr.splitlines()] == [True, False]


def test_a_speakers_own_replies_are_learnt_beside_the_rewritten_answers(cli, monkeypatch):
    said = {
        f"Is it the {one} or the {two}?": f"Nay, the {two} ere the {one}."
        for one, two in TWO_THINGS
    }
    Path("play.txt").write_text("".join(f"ANN: {one}\nBOB: {two}\n" for one, two in said.items()))
    stand_in(monkeypatch, answer=lambda turn: "It is so.", rewrite=lambda text: "Even thus.")
    keys = "data.style=play.txt", "data.speaker.style=Bob", "model.exchanges=0.5"
    found = examples_of(Training("voice-tiny", [*TINY_VOICE, *keys], "run"), "distillation")
    real = [example for example in found if example.text != "Even thus."]
    assert (len(found), len(real)) == (32 + 16, 16)
    assert all(said[example.context[-1]] == example.text for example in real)


def test_a_users_pairs_are_learnt_as_they_are_and_a_plain_answer_is_not(cli, monkeypatch):
    answers = itertools.cycle(["Yes. Go.", "Go. Sit. Yes.", Written("Yes. Yes.", False), "Go."])
    stand_in(monkeypatch, None, lambda turn: next(answers), lambda text: text.replace("Yes", "Aye"))
    given = {(f"Get the {one}.", f"Fetch the {one} ere the {two}.") for one, two in TWO_THINGS}
    Path("pairs.tsv").write_text("".join(f"{one}\t{two}\n" for one, two in sorted(given)))
    keys = "data.transfer=pairs.tsv", "model.least_rewritten=0.5"
    training = Training("voice-tiny", [*TINY_VOICE, *keys], "run")
    training.method.asides = {}
    pairs = {(*example.context, example.text) for example in examples_of(training, "rewriting")}
    assert given > pairs == set(training.corpora["transfer"]["train"])
    found = [it if isinstance(it, str) else it[2:] for it in examples_of(training, "distillation")]
    assert found == [("Aye. Go.", True), ("Aye. Aye.", False)] * 8 + ["stayed plain"] * 16


def test_a_dry_run_times_each_stage_on_its_own_examples_and_writes_no_run(voice, cli, monkeypatch):
    seen, load = set(), VoiceLoader.__call__

    def recorded(loader, step, reads):
        batch = load(loader, step, reads)
        seen.add((batch.layout.name, bool(batch.rows.text.lengths.max() > 1)))
        return batch

    monkeypatch.setattr(VoiceLoader, "__call__", recorded)
    monkeypatch.setattr("stylejax.workflows.dry_run._STEPS", 2)
    result = cli("train", "voice-tiny", *TINY_VOICE, "--dry-run", "--json")
    assert json.loads(result.stdout)["estimated_seconds"] > 0
    assert all(f"Writing the examples for {stage}:" in result.stderr for stage in STAGES)
    assert seen >= {(stage, True) for stage in STAGES}
    assert not any(Path().iterdir())


def test_a_run_starts_from_anothers_weights_and_shuns_the_names_of_both(voice, cli, monkeypatch):
    def start(earlier, name):
        book = [f"I gave the {one} and the {two} to Mr. {name}." for one, two in TWO_THINGS[:9]]
        book += [f"Fetch me the {one} ere the {two}." for one, two in TWO_THINGS]
        Path(f"{name}.txt").write_text("\n".join(book))
        keys = f"train.init_from={earlier}", f"data.style={name}.txt"
        return Training("voice-tiny", [*TINY_VOICE, *keys], name)

    # Only the run's folder is wanted, so the earlier checkpoints stand in for its steps.
    with contextlib.closing(start(voice.path, "Flint").steps()) as reports:
        next(reports)
    shutil.copytree(voice.path / "checkpoints", "Flint/checkpoints", dirs_exist_ok=True)
    training = start("Flint", "Watson")
    first = training.params(training.loop(training.folder))[MODEL]
    jax.tree.map(np.testing.assert_array_equal, first, voice._snapshot.params[MODEL])
    assert training.method.names.strays("Ask Flint, Watson or Ann.", []) == {"flint", "watson"}


@pytest.mark.slow
def test_the_preset_learns_to_rewrite_and_to_reply_in_the_samples_words(cli):
    result = cli("train", "voice-tiny")
    assert result.exit_code == 0
    assert "distillation: 100%" in result.stderr
    losses = [row["loss"] for row in lines("runs/voice-tiny/metrics.jsonl")]
    assert losses[4] < losses[0]
    document = "# Tea\n\n- It is late. We should go home now.\n- Where is the dog?\n"
    rewritten = cli("rewrite", "runs/voice-tiny", stdin=document).stdout
    assert rewritten != document
    assert [line[:2] for line in rewritten.splitlines()] == ["# ", "", "- ", "- "]
    run = stylejax.load("runs/voice-tiny")
    assert run.transfer([document]) == [rewritten]
    assert run.respond(["Tea?"], 0) != run.respond(["Tea?"], 1)
