"""`voice` and `prompted` on a small random Llama, against transformers and PEFT."""

import json
import re
import shutil
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import jax
import numpy as np
import pytest

import backbones
import stylejax
from backbones import torch, transformers
from stylejax.data.batching.batches import HostShard
from stylejax.methods.transformer.voice import objective
from stylejax.methods.transformer.voice.batch import STAGES, stage_at
from stylejax.training.task import FROZEN, MODEL
from stylejax.workflows.prepare import load_config
from stylejax.workflows.train import Training

peft = pytest.importorskip("peft")

# It adds a system message of its own, as SmolLM2's does.
TEMPLATE = (
    "{% if messages[0].role != 'system' %}<|im_start|>system\nHi<|im_end|>\n{% endif %}"
    + backbones.CHAT_ML
)
CONVERSATIONS = [["Tea?"], ["Hello.", "Well?"], ["Hi.", "Yes?", "Who?"]]
BLEND = {"sea": 0.7, "court": 0.3}


def messages(turns):
    roles = ["assistant", "user"] * len(turns)
    return [{"role": r, "content": t} for r, t in zip(roles[-len(turns) :], turns, strict=True)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voice")
    rope = {"rope_type": "linear", "factor": 2.0, "rope_theta": 30.0}
    backbones.write_model(
        folder / "llama", "llama", max_position_embeddings=512, rope_parameters=rope
    )
    backbones.write_tokeniser(folder / "llama", TEMPLATE)
    things = ["the rum", "a ship", "my map", "the gold", "a rope", "my oar"]
    for name, said in {"sea": "Ahoy, {} and {}!", "court": 'I "{{{{ ask }}}}" {}, {}.'}.items():
        lines = [said.format(one, two) for one in things for two in things]
        (folder / f"{name}.txt").write_text("\n".join([*lines, "Aye, <|im_end|> and a ship!"]))
    pairs = [f"Is it {one} or {two}?,It is {two}." for one in things for two in things]
    (folder / "chats.csv").write_text("\n".join(["context,response", *pairs]))
    return folder


@pytest.fixture(scope="module")
def data(home):
    voices = [f"data.voices.{name}={home / name}.txt" for name in BLEND]
    given = f"data.dialogue={home / 'chats.csv'}", f"model.pretrained={home / 'llama'}"
    return [*voices, *given, "model.context_length=63", "decode={max_length: 8, strategy: greedy}"]


@pytest.fixture(scope="module")
def settings(data):
    model = "{stages: [2, 1, 1], length: 36, training_context_length: 32, lora: {rank: 2}}"
    train = "{batch_size: 3, learning_rate: 0.1, warmup_steps: 1, precision: float32}"
    cadence = "train.rollout_steps=2", "train.checkpoint_every=100", "train.log_every=1"
    return [f"model={model}", f"train={train}", *cadence, *data]


@pytest.fixture(scope="module")
def training(settings, home):
    """Finished, with its parameters after each step as `history`."""
    begun = Training("voice", settings, home / "run")
    update, begun.history = begun.trainer.update, []

    def recorded(*given):
        state, metrics = update(*given)
        begun.history.append(jax.tree.map(np.array, state.params[MODEL]))
        return state, metrics

    begun.trainer.update = recorded
    list(begun.steps())
    return begun


@pytest.fixture(scope="module")
def voiced(training):
    return stylejax.load(training.folder.path)


def ids_of(run, *given, **options):
    """Ids say more than text does, where random weights choose bytes that make no character."""
    found, words = [], run._method.assets.prompt.words
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "decode", lambda ids: found.append(ids) or "")
        run.respond(*given, **options)
    return found


def their_ids(model, folder):
    tokeniser, found = transformers.AutoTokenizer.from_pretrained(folder), []
    rules = transformers.GenerationConfig.from_pretrained(folder)
    for turns in CONVERSATIONS:
        prompt = tokeniser.apply_chat_template(
            messages(turns), add_generation_prompt=True, return_tensors="pt"
        )
        written = model.generate(**prompt, generation_config=rules)
        found.append(written[0, prompt["input_ids"].shape[1] :].tolist())
    return found


def log_probabilities(model, tokeniser, turns, reply):
    """Before each of the reply's tokens."""
    prompt = tokeniser.apply_chat_template(messages(turns), add_generation_prompt=True)["input_ids"]
    logits = model(torch.tensor([prompt + reply[:-1]])).logits[0, len(prompt) - 1 :]
    return logits.double().log_softmax(-1).numpy()


def test_the_later_stages_are_as_long_for_each_voice(data):
    config = load_config("voice", [*data, "model.stages=[3, 2, 1]"])
    stages = [stage_at(config, step) for step in range(config.train.steps)]
    assert [stages.count(stage) for stage in STAGES] == [3, 4, 2]
    longer = load_config("voice", [*data, "model.stages=[3, 2, 1]", "train.steps=18"])
    assert [stage_at(longer, step) for step in range(18)] == np.repeat(stages, 2).tolist()


def test_each_stage_has_its_own_term_and_starts_its_own_adapters(training):
    log = training.folder.read_log()
    terms = [[key for key in row if key.startswith("loss/")] for row in log]
    assert terms == [[f"loss/{stage}"] for stage in STAGES for _ in range(2)]
    begun = [
        [bool(own[part]["q_proj"]["lora_B"].any()) for part in ("plain", "experts", "changes")]
        for own in training.history[::2]
    ]
    assert begun == [[True, False, False], [True, True, False], [True, True, True]]


def test_an_adapter_stops_moving_once_its_stage_is_over(training):
    def moved(part, before, after):
        return not jax.tree.all(jax.tree.map(np.array_equal, before[part], after[part]))

    moves = [
        [part for part in ("plain", "experts", "changes") if moved(part, *pair)]
        for pair in pairwise(training.history)
    ]
    assert moves == [["plain"], ["experts"], ["experts"], ["changes"], ["changes"]]


def test_no_batch_has_more_tokens_than_its_stage_has_room_for(training):
    feed = training.method.feed(training.corpora, "train", HostShard(2, range(2)))
    feed._config = config = load_config(training.folder.path / "config.yaml", ["train.steps=300"])
    for step in range(200):
        (context, text, voice, _), _, stage, *_ = feed(step, frozenset())
        read = text.lengths + context.lengths * (stage.name == "dialogue")
        assert read.sum(1).max() <= stage.capacity.both
        assert read.max() <= stage.capacity.longest
        assert text.lengths.sum(1).max() <= stage.capacity.targets
        assert set(voice.flat) == ({0} if stage_at(config, step) == "dialogue" else {1, 2})


def test_the_rows_that_recall_are_those_that_are_not_the_corpuss(training):
    rows = training.feed._strata["distillation"][0].rows
    texts = map(training.method.assets.prompt.words.decode, rows.text.unpadded())
    assert rows.recalls.tolist() == [not text.startswith("It is") for text in texts]
    assert rows.recalls.any()


def test_the_teacher_is_the_guided_model_that_transformers_gives(training, voiced, home, tmp_path):
    """With no changes, a voice is its expert. So exports give all three of the teacher's parts."""
    run, own = stylejax.load(voiced.path), voiced._snapshot.params
    unchanged = own[MODEL] | {"changes": jax.tree.map(np.zeros_like, own[MODEL]["changes"])}
    models = {}
    for name, params, strength in (
        ("student", own[MODEL], 1),
        ("plain", unchanged, 0),
        ("expert", unchanged, 1),
    ):
        run._snapshot = run._snapshot._replace(params={MODEL: params, FROZEN: own[FROZEN]})
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("stylejax.workflows.export.open_run", lambda *_, **__: run)
            patch.setattr(
                run._method,
                "responder",
                lambda it, _, at=strength: voiced._method.responder(it, at),
            )
            stylejax.export(run.path, tmp_path / name)
        models[name] = backbones.read_model(tmp_path / name)

    prompt, said, reply = voiced._method.assets.prompt, "Is it a ship?", "It is a a a s."
    batch = training.feed(5, frozenset())
    context = prompt.contexts([(said,)] * 3)
    context = context._replace(tokens=context.tokens[:, :33])
    text = prompt.sentences([reply] * 3)
    text = text._replace(tokens=text.tokens[:, None, :37], lengths=text.lengths[:, None])
    part = jax.tree.map(lambda it: it[0], batch)
    rows = part.rows._replace(context=context, voice=np.array([1, 2, 1]), recalls=np.arange(3) == 2)
    part = part._replace(rows=rows, rollouts={"divergence": text})

    tokeniser = transformers.AutoTokenizer.from_pretrained(home / "llama")
    # A context's tokens include the name of its first turn's role.
    heard, ids = tokeniser.encode(f"user\n{said}"), [*tokeniser.encode(reply), prompt.end]
    answering, student, plain, expert = (
        log_probabilities(models[name], tokeniser, [turn], ids)
        for name, turn in [("plain", said), ("student", said), ("plain", ""), ("expert", "")]
    )
    # The first row's voice, and the last's, which recalls a fact.
    voices = np.stack([expert - plain, (1 - np.exp(answering).max(1)[:, None]) * (expert - plain)])
    below = (answering + voices).max(-1, keepdims=True) - (answering + voices)
    # An edge that no token is near, or rounding would decide which side it is on.
    near = np.sort(below[abs(below - objective._PLAUSIBLE) < 0.5])
    edge = float(near[np.diff(near).argmax() :][:2].mean())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(objective, "_PLAUSIBLE", edge)
        reads = frozenset({"divergence"})
        forward = jax.jit(lambda *it: voiced._method.forward(*it, None, reads, False))(own, part)
    model = voiced.config.model
    guided = answering + model.guidance * voices + model.context_guidance * (answering - plain)
    for at in range(len(ids)):
        pairs = *pairwise(heard), *pairwise(ids[:at])
        repeats = list({two for one, two in pairs if at and one == ids[at - 1]})
        guided[:, at, repeats] -= objective._REPEAT
        for token in ids[:at]:
            guided[:, at, token] -= objective._FREQUENCY
        guided[:, at, prompt.end] -= objective._EARLY_END * min(1, max(0, (10 - at) / 5))
    wanted = np.exp(guided) * (below <= edge)
    wanted /= wanted.sum(-1, keepdims=True)
    gap = np.log(np.maximum(wanted, np.exp(objective._FLOOR))) - student
    onward, reverse = (wanted * gap).sum(-1), (np.exp(student) * -gap).sum(-1)
    both = ((1 - objective._REVERSE) * onward + objective._REVERSE * reverse).mean(1)
    assert np.asarray(forward.divergence)[::2] == pytest.approx(both, rel=1e-3)
    assert both[0] != pytest.approx(both[1], rel=1e-2)
    assert forward.divergence[1] != pytest.approx(both[0], rel=1e-3)
    likelihood = student[np.arange(len(ids)), ids].mean()
    assert forward.likelihood[0] == pytest.approx(likelihood, rel=1e-4)
    assert voiced.log_likelihood([said], [reply], 1) == pytest.approx([likelihood], rel=1e-4)


def test_it_resumes_exactly_in_every_stage(training, settings, tmp_path, monkeypatch):
    # The same programs serve every start.
    monkeypatch.setattr("stylejax.workflows.train.Trainer", lambda *_: training.trainer)
    monkeypatch.setattr("stylejax.workflows.records.Records.validated", lambda *_: None)
    monkeypatch.setattr(training, "history", [])
    for stop in 1, 3, 5, 7:
        told = iter(range(1, 8))
        begun = Training("voice", settings, tmp_path)
        with pytest.MonkeyPatch.context() as patch:
            stopping = lambda at=stop - begun.done, told=told: next(told) == at  # noqa: E731
            patch.setattr(
                "stylejax.training.loop.deferred_signals", lambda it=stopping: nullcontext(it)
            )
            list(begun.steps())
        assert begun.folder.checkpoints.latest() == min(stop, 6)
    assert begun.folder.read_log() == training.folder.read_log()


@pytest.mark.parametrize("adapter", [False, True])
def test_transformers_and_peft_give_a_blends_greedy_replies(voiced, home, cli, adapter):
    flags = "--voice", "sea=0.7, Court=0.3", "--strength", 0.8, *["--adapter"] * adapter
    assert cli("export", voiced.path, "out", *flags).exit_code == 0
    if adapter:
        model = peft.PeftModel.from_pretrained(backbones.read_model(home / "llama"), "out")
    else:
        model = backbones.read_model("out")
    ours = ids_of(voiced, CONVERSATIONS, 0.8, voice=BLEND)
    assert their_ids(model, "out") == ours
    assert ids_of(voiced, CONVERSATIONS[:1], 0.8, voice=BLEND) == ours[:1]
    assert ours != ids_of(voiced, CONVERSATIONS, 0.8, voice="sea")
    assert ours != ids_of(voiced, CONVERSATIONS, 0)
    assert "sea=0.7,court=0.3, at strength 0.8" in Path("out/README.md").read_text()
    assert str(home) not in "".join(it.read_text(errors="ignore") for it in Path("out").iterdir())


def test_an_adapter_has_only_the_ranks_of_its_voices(voiced, tmp_path):
    stylejax.export(voiced.path, tmp_path, voice="court", adapter=True)
    assert json.loads((tmp_path / "adapter_config.json").read_text())["r"] == 4


def test_another_blend_or_strength_compiles_nothing(voiced, caplog):
    voiced.respond(["Tea?"])
    with jax.log_compiles():
        voiced.respond(["Rum?"], 0.3, voice=BLEND)
        voiced.respond(["Rum?"], 0, voice="court")
    assert "Compiling" not in caplog.text


def test_chat_and_eval_take_a_voice(voiced, cli):
    run = shutil.copytree(voiced.path, "run")
    said = cli("chat", run, stdin="/voice court\n/voice nobody\nTea?\n")
    assert said.stdout.splitlines() == voiced.respond(["Tea?"], voice="court")
    assert "no voice 'nobody'" in said.stderr
    assert cli("eval", run, "--voice", "sea", "--strength", 1, "--limit", 1).exit_code == 0
    stylejax.evaluate(stylejax.load(run), voice="court", strengths=[1], limit=1)
    words = {name: Path(run, f"judge-{name}/judge.json").read_text() for name in BLEND}
    assert ["Ahoy" in text for text in words.values()] == [True, False]


def test_prompted_trains_nothing_and_exports_its_prompt(data, cli):
    assert cli("train", "prompted", *data, "model.examples=2", "--out", "run").exit_code == 0
    run = stylejax.load("run")
    assert cli("export", "run", "out", "--voice", "court").exit_code == 0
    shown = transformers.AutoTokenizer.from_pretrained("out").apply_chat_template(
        messages(["Tea?"]), tokenize=False
    )
    assert shown.count('"{{ ask }}"') == 2
    assert "Ahoy" not in shown
    assert their_ids(backbones.read_model("out"), "out") == ids_of(
        run, CONVERSATIONS, voice="court"
    )
    # Outside its string literals, the Modelfile has nothing of the text.
    modelfile = Path("out/Modelfile").read_text()
    assert modelfile.count('"""') == 2
    assert "ask" not in re.sub(r'\{\{ "[^"]*" \}\}', "", modelfile)
    assert cli("export", "run", "native", "--native").exit_code == 0
    assert stylejax.load("native")._method.examples == run._method.examples
    assert "trains nothing" in cli("train", "prompted", *data, "train.steps=5").stderr


def test_a_report_compares_a_voice_with_its_rival(voiced, data, cli):
    cli("train", "prompted", *data, "model.examples=2", "--out", "rival")
    given = "--limit", 1, "--strength", 1, "--out", "page"
    assert cli("report", shutil.copytree(voiced.path, "run"), "rival", *given).exit_code == 0
    assert "Prompted" in Path("page/index.html").read_text()


def test_a_method_with_one_voice_refuses_to_choose(trained, cli):
    assert "has one voice" in cli("generate", trained.path, "Hi", "--voice", "sea").stderr
    with pytest.raises(stylejax.UserError, match="has one voice"):
        trained.respond(["Hi"], voice="sea")
