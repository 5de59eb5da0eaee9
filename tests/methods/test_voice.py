"""`voice` and `prompted` on a small random Llama, against transformers and PEFT."""

import json
import re
import shutil
from itertools import pairwise
from pathlib import Path

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file

import backbones
import stylejax
from backbones import torch, transformers
from cases import only_part
from outcomes import edit_config, lines
from stylejax.data.batching.batches import HostShard
from stylejax.methods.protocols import Example
from stylejax.methods.transformer.responder import Decoder
from stylejax.methods.transformer.voice.batch import STAGES, stage_steps
from stylejax.methods.transformer.voice.rewriter import INSTRUCTION, RewritingDecoder
from stylejax.methods.transformer.voice.writing import Writer, Written
from stylejax.training.task import MODEL
from stylejax.workflows.prepare import load_config
from stylejax.workflows.train import Training
from writers import backwards, stand_in

peft = pytest.importorskip("peft")

# It adds a system message of its own, as SmolLM2's does.
TEMPLATE = (
    "{% if messages[0].role != 'system' %}<|im_start|>system\nHi<|im_end|>\n{% endif %}"
    + backbones.CHAT_ML
)
CONVERSATIONS = [["Tea?"], ["Hello.", "Well?"], ["Hi.", "Yes?", "Who?"]]
BLEND = {"sea": 0.7, "court": 0.3}


def messages(turns, system=None):
    roles = (["assistant", "user"] * len(turns))[-len(turns) :]
    said = [("system", system)] * bool(system) + list(zip(roles, turns, strict=True))
    return [{"role": role, "content": text} for role, text in said]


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
        text = [said.format(one, two) for one in things for two in things]
        text += [f"I gave {thing} to Mr. Flint." for thing in things if name == "sea"]
        (folder / f"{name}.txt").write_text("\n".join([*text, "Aye, <|im_end|> and a ship!"]))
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
    model = "{stages: [1, 1], length: 40, prompts: 12, meaning: {least: 0}, lora: {rank: 2}}"
    train = "{batch_size: 3, learning_rate: 0.1, warmup_steps: 1, precision: float32}"
    return [f"model={model}", f"train={train}", "train.log_every=1", *data]


@pytest.fixture(scope="module")
def training(settings, home):
    """Finished, on a stand-in's examples, with its parameters after each step as `history`."""
    begun = Training("voice", settings, home / "run")
    update, begun.history = begun.trainer.update, []

    def recorded(*given):
        state, metrics = update(*given)
        begun.history.append(jax.tree.map(np.array, state.params[MODEL]))
        return state, metrics

    begun.trainer.update, begun.method.asides = recorded, {}
    with pytest.MonkeyPatch.context() as patch:
        stand_in(patch)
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


def their_likelihood(weights, home, said, reply):
    """The mean log-probability of the reply's tokens, under the backbone's own chat template."""
    tokeniser = transformers.AutoTokenizer.from_pretrained(home / "llama")
    prompt = tokeniser.apply_chat_template(said, add_generation_prompt=True)["input_ids"]
    wanted = tokeniser.encode(reply)
    logits = backbones.read_model(weights)(torch.tensor([prompt + wanted[:-1]])).logits[0]
    return -torch.nn.functional.cross_entropy(logits[-len(wanted) :], torch.tensor(wanted)).item()


@pytest.mark.parametrize(
    ("keys", "wanted"), [([], [6, 4]), (["train.steps=20"], [12, 8]), (["train.steps=2"], [1, 1])]
)
def test_the_stages_are_as_long_for_each_voice_and_stretch_with_the_steps(data, keys, wanted):
    first, second = stage_steps(
        load_config("voice", [*data, "model.stages=[3, 2]", *keys])
    ).values()
    assert [len(first), len(second)] == wanted
    assert [*first, *second] == list(range(1, sum(wanted) + 1))


def test_each_stage_has_its_own_term_and_moves_only_its_own_adapters(training):
    log = training.folder.read_log()
    terms = [[key for key in row if key.startswith("loss/")] for row in log]
    assert terms == [[f"loss/{stage}"] for stage in STAGES for _ in range(2)]

    def moved(part, before, after):
        return not jax.tree.all(jax.tree.map(np.array_equal, before[part], after[part]))

    moves = [
        [part for part in one if moved(part, one, two)] for one, two in pairwise(training.history)
    ]
    assert moves == [["rewriters"], ["changes"], ["changes"]]
    first = training.history[0]
    assert first["rewriters"]["q_proj"]["lora_B"].any()
    assert not any(map(np.any, jax.tree.leaves(first["changes"])))


def test_the_run_opens_with_the_trainers_last_weights(training, voiced):
    jax.tree.map(
        np.testing.assert_array_equal, voiced._snapshot.params[MODEL], training.history[-1]
    )


def test_each_voice_learns_its_own_sentences_and_then_its_rewrites_of_the_answers(training, home):
    pairs, replies = (lines(training.examples_file(stage)) for stage in STAGES)
    for voice, name in enumerate(BLEND, 1):
        own = [row for row in pairs if row["voice"] == voice]
        assert len(own) > 15
        assert {row["text"] for row in own} < set((home / f"{name}.txt").read_text().splitlines())
        assert all(row["context"] == [backwards(row["text"])] for row in own)
    assert "Flint" not in str(pairs)
    assert [row["voice"] for row in replies] == [1] * 12 + [2] * 12
    assert all(row["text"] == backwards(f"You ask: {row['context'][-1]}") for row in replies)


@pytest.mark.parametrize("stage", STAGES)
def test_no_batch_has_more_tokens_than_its_stage_has_room_for(training, stage):
    method = stylejax.load(training.folder.path)._method
    sizes = np.random.default_rng(0).integers(1, 70, (90, 2))
    examples = [Example(1 + at % 2, ("a" * one,), "b" * two) for at, (one, two) in enumerate(sizes)]
    method.stage, method.stage_examples = stage, examples
    feed = method.feed(training.corpora, "train", HostShard(2, range(2)))
    for step in range(100):
        (context, text, voice), _, layout, *_ = feed(step, frozenset())
        read = text.lengths + context.lengths
        assert read.sum(1).max() <= layout.capacity.both
        assert read.max() <= layout.capacity.longest
        assert text.lengths.sum(1).max() <= layout.capacity.targets
        assert (layout.name, set(voice.flat)) == (stage, {1, 2})


def test_every_example_is_either_trained_on_or_held_out(training):
    method, seen = stylejax.load(training.folder.path)._method, {}
    method.stage_examples = [Example(1 + at % 2, ("a",), str(at)) for at in range(80)]
    for split in "train", "validation":
        feed = method.feed(training.corpora, split, HostShard())
        rows = (only_part(feed(step, frozenset())).rows.text for step in range(40))
        seen[split] = {int(text) for each in rows for text in method.assets.prompt.texts(each)}
    assert seen["validation"]
    assert sorted([*seen["train"], *seen["validation"]]) == list(range(80))


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_learns_the_likelihood_that_transformers_gives(
    training, home, tmp_path, monkeypatch, stage
):
    """With no changes, a voice is its rewriter. A text that was cut off is not taught to end."""
    run, turns = stylejax.load(training.folder.path), CONVERSATIONS[2]
    method, params = run._method, run._snapshot.params
    method.stage = stage
    method.stage_examples = [Example(1, ("Tea?",), "Aye.\nDo."), Example(2, turns, "I am", False)]
    part = only_part(method.feed(training.corpora, "train", HostShard())(0, frozenset()))
    forward = jax.jit(lambda *given: method.forward(*given, None, frozenset(), False))(params, part)

    if system := INSTRUCTION * (stage == "rewriting"):
        unchanged = params[MODEL] | {
            "changes": jax.tree.map(np.zeros_like, params[MODEL]["changes"])
        }
        params = params | {MODEL: unchanged}
    for name in BLEND:
        one = stylejax.Run(
            run.path, 0, method.in_voice(name), run._snapshot._replace(params=params)
        )
        monkeypatch.setattr("stylejax.workflows.export.open_run", lambda *_, one=one: one)
        stylejax.export(run.path, tmp_path / name)
    wanted = {
        1: their_likelihood(
            tmp_path / "sea", home, messages(["Tea?"], system), "Aye.\nDo.<|im_end|>"
        ),
        2: their_likelihood(tmp_path / "court", home, messages(turns, system), "I am"),
    }
    assert set(part.rows.voice) == {1, 2}
    assert forward.likelihood == pytest.approx([wanted[it] for it in part.rows.voice], rel=1e-4)


def test_strength_0_is_the_untouched_model(voiced, home, cli):
    assert cli("export", voiced.path, "out", "--strength", 0).exit_code == 0
    untouched = home / "llama"
    assert ids_of(voiced, CONVERSATIONS, 0) == their_ids(backbones.read_model(untouched), "out")
    wanted = their_likelihood(untouched, home, messages(["Tea?"]), "No.\nRum.<|im_end|>")
    assert voiced.log_likelihood(["Tea?"], ["No.\nRum."], 0) == pytest.approx([wanted], rel=1e-5)
    tensors = (load_file(Path(folder, "model.safetensors")) for folder in ("out", untouched))
    jax.tree.map(np.testing.assert_array_equal, *tensors)
    assert "no adapter" in cli("export", voiced.path, "none", "--strength", 0, "--adapter").stderr


def test_an_instruction_is_the_system_message_of_replies_and_of_the_export(voiced, home, cli):
    edit_config(shutil.copytree(voiced.path, "run"), {"model": {"instruction": "Be brief."}})
    run = stylejax.load("run")
    assert cli("export", "run", "out").exit_code == 0
    ours = ids_of(run, CONVERSATIONS)
    assert their_ids(backbones.read_model("out"), "out") == ours != ids_of(voiced, CONVERSATIONS)
    served, original = map(transformers.AutoTokenizer.from_pretrained, ["out", home / "llama"])
    for turns in CONVERSATIONS:
        wanted = original.apply_chat_template(messages(turns, "Be brief."), tokenize=False)
        assert served.apply_chat_template(messages(turns), tokenize=False) == wanted
    assert "Be brief." in Path("out/Modelfile").read_text()


def test_a_rewrite_has_the_chosen_voices_rewriter_in_proportion_to_the_strength(
    voiced, cli, monkeypatch
):
    def gates(*options):
        found = []

        def write(writer, contexts, seed):
            found.append(writer._given.params)
            return [Written("Aye.", True)] * len(contexts)

        monkeypatch.setattr(Writer, "__call__", write)
        assert cli("rewrite", voiced.path, *options, stdin="Yes.").stdout == "Aye."
        rewriters = voiced._snapshot.params[MODEL]["rewriters"]
        jax.tree.map(np.testing.assert_array_equal, found[0].adapter, rewriters)
        return found[0].gates[0]

    scale = gates()[0]
    assert gates("--voice", "court") / scale == pytest.approx([0, 0, 1, 1])
    blended = gates("--voice", "sea=0.7,court=0.3", "--strength", 0.5)
    assert blended / scale == pytest.approx([0.35, 0.35, 0.15, 0.15])


def test_the_copy_penalty_falls_on_the_sources_next_word_and_no_question_is_added(voiced):
    assets, params = voiced._method.assets, voiced._snapshot.params
    weights = voiced._method._weights(params, "rewriting", np.ones((1, 2)))
    size, sources = assets.backbone.architecture.vocabulary_size, assets.contexts([("abac",)])
    a, b, c, mark = (assets.prompt.words.encode([letter])[0][0] for letter in "abc?")
    flags = [bytes(token in chosen for token in range(size)) for chosen in ({a, b}, {mark})]
    decoder = RewritingDecoder(assets.module(), opens_word=flags[0], asks=flags[1])

    def logits(decoder, strength):
        step, state = decoder(weights, sources, strength)
        return np.array(step(state, np.array([a]))[0][0])

    # Both b and c follow an a in the source, but only b is flagged as opening a word.
    wanted = logits(Decoder(assets.module()), 0)
    wanted[b], wanted[mark] = wanted[b] - 0.7, -np.inf
    assert c not in (a, b, mark)
    np.testing.assert_allclose(logits(decoder, 0.7), wanted, atol=1e-5)


def test_no_rewrite_brings_in_a_name_of_the_books_and_no_file_lists_one(voiced, cli, monkeypatch):
    stand_in(monkeypatch, rewrite=lambda text: "Aye, so says Flint.")
    assert cli("export", voiced.path, "out", "--native").exit_code == 0
    for run in voiced, stylejax.load("out"):
        found = run.transfer(["He agrees.", "Flint agrees."])
        assert found == ["He agrees.", "Aye, so says Flint."]
    assert not any(b"flint" in path.read_bytes().lower() for path in Path("out").iterdir())


def test_a_native_export_of_one_voice_has_that_voices_weights_alone(voiced, tmp_path):
    stylejax.export(voiced.path, tmp_path, native=True, voice="court")
    found, both = stylejax.load(tmp_path)._snapshot.params[MODEL], voiced._snapshot.params[MODEL]
    jax.tree.map(lambda one, two: np.testing.assert_array_equal(one, two[:, 2:]), found, both)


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
    assert json.loads((tmp_path / "adapter_config.json").read_text())["r"] == 2


def test_another_blend_or_strength_compiles_nothing(voiced, caplog):
    voiced.respond(["Tea?"])
    with jax.log_compiles():
        voiced.respond(["Rum?"], 0.3, voice=BLEND)
        voiced.respond(["Rum?"], 0, voice="court")
    assert "Compiling" not in caplog.text


def test_chat_and_eval_take_a_voice(voiced, cli):
    run = shutil.copytree(voiced.path, "run")
    said = cli("chat", run, stdin="/voice court\n/voice nobody\nTea?\n")
    assert said.stdout == voiced.respond(["Tea?"], voice="court")[0] + "\n"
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
    given = "--limit", 1, "--strength", 1, "--protocol", "sacrebleu", "--out", "page"
    assert cli("report", shutil.copytree(voiced.path, "run"), "rival", *given).exit_code == 0
    assert "Prompted" in Path("page/index.html").read_text()


def test_a_method_with_one_voice_refuses_to_choose(trained, cli):
    assert "has one voice" in cli("generate", trained.path, "Hi", "--voice", "sea").stderr
    with pytest.raises(stylejax.UserError, match="has one voice"):
        trained.respond(["Hi"], voice="sea")
