"""A run's prompts and its export's, against transformers' `apply_chat_template` on the backbone."""

import dataclasses
import datetime
import functools
import hashlib
import json
import random
import re
from pathlib import Path

import pytest

import stylejax
from backbones import read_model, transformers
from chat_models import KINDS, write_chat_model
from stylejax.data.loader import Corpora
from stylejax.methods.transformer.assets import TransformerAssets, fit_prompt
from stylejax.methods.transformer.chat import Chat
from stylejax.methods.transformer.config import Seq2SeqConfig, Seq2SeqModelConfig
from stylejax.methods.transformer.export.templates import jinja_template, markup_of
from stylejax.methods.transformer.prompts import template_format
from stylejax.workflows.prepare import load_config

TURNS = ["Hello there", "I was born in 1887", "Café 😂 or tea", "No", "Is it Ann"]
CONVERSATIONS = [TURNS[-count:] for count in (1, 3, 5)]
WITHOUT_SYSTEM_ROLE = "inst", "no-system"


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """Returns a function from a kind to its folder and its tokeniser."""

    @functools.cache
    def write(kind):
        folder = tmp_path_factory.mktemp(kind)
        return folder, write_chat_model(folder, kind)

    return write


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def messages(turns, system=None):
    roles = (["assistant", "user"] * len(turns))[-len(turns) :]
    said = [("system", system)] * (system is not None) + list(zip(roles, turns, strict=True))
    return [{"role": role, "content": text} for role, text in said]


def exported_ids(tokeniser, turns, system=None):
    return tokeniser.apply_chat_template(
        messages(turns, system), add_generation_prompt=True
    ).input_ids


def true_ids(kind, tokeniser, turns, system=None):
    """With thinking off, and any system's text in the first turn if it has no place of its own."""
    if system and kind in WITHOUT_SYSTEM_ROLE:
        turns, system = [f"{system}\n\n{turns[0]}", *turns[1:]], None
    text = tokeniser.apply_chat_template(
        messages(turns, system), add_generation_prompt=True, tokenize=False, enable_thinking=False
    )
    return tokeniser.encode(text + "\n</think>\n\n" * (kind == "thinks"), add_special_tokens=False)


def our_ids(prompt, turns):
    (context,) = prompt.context_ids([tuple(turns)])
    return [*prompt.format.opening, *context, *prompt.format.closing]


def fit_voice(folder):
    given = f"model.pretrained={folder}", "model.context_length=256"
    return TransformerAssets.fit(load_config("voice-tiny", given), Corpora({}))


def train_prompted(folder, *overrides):
    given = "data={dialogue: sample, style: sample}", "model.examples=2", "decode.max_length=8"
    given += ("model.context_length=256",)
    return stylejax.train("prompted", [*given, f"model.pretrained={folder}", *overrides], out="run")


def prompt_of(run):
    return run._method.responder(run._snapshot, 1).assets.prompt


@pytest.mark.parametrize("kind", KINDS)
def test_a_voice_and_its_exported_template_give_the_backbones_own_tokens(backbone, kind):
    folder, tokeniser = backbone(kind)
    assets, served = fit_voice(folder), transformers.AutoTokenizer.from_pretrained(folder)
    served.chat_template = jinja_template(assets.prompt)
    for turns in CONVERSATIONS:
        expected = true_ids(kind, tokeniser, turns)
        assert our_ids(assets.prompt, turns) == expected == exported_ids(served, turns)
        assert exported_ids(served, turns, "Be Ann") == true_ids(kind, tokeniser, turns, "Be Ann")
    assert our_ids(assets.prompt, TURNS[1:]) == exported_ids(served, TURNS[1:])
    for finished in messages(TURNS), messages(TURNS)[:2]:
        shown = tokeniser.apply_chat_template(finished, tokenize=False, enable_thinking=False)
        assert served.apply_chat_template(finished, tokenize=False) == shown
    # Ollama would take a template that has this word in place of the Modelfile's.
    assert "tools" not in served.chat_template


@pytest.mark.parametrize("kind", KINDS)
def test_a_reply_is_trained_as_the_template_shows_it_and_may_be_written(backbone, kind):
    folder, tokeniser = backbone(kind)
    assets, reply = fit_voice(folder), "I was born in 1887"
    (target,) = assets.prompt.sentences([reply]).unpadded()
    *words, end = target
    history = true_ids(kind, tokeniser, ["Hello", reply, "No"])
    assert any(history[at : at + len(words)] == words for at in range(len(history)))
    assert tokeniser.decode(end) == KINDS[kind][2]
    assert assets.prompt.words.decode(target) == reply
    assert not set(target) & set(assets.rules.banned)
    assert tokeniser.bos_token_id in assets.rules.banned


@pytest.mark.parametrize("kind", KINDS)
def test_the_domains_stand_where_a_system_message_would(backbone, kind):
    folder, tokeniser = backbone(kind)
    model = Seq2SeqModelConfig(pretrained=str(folder), length=400)
    prompt = fit_prompt(Seq2SeqConfig("mpdl", model=model), Corpora({}))
    for turns in CONVERSATIONS:
        system = None if kind in WITHOUT_SYSTEM_ROLE else "~"
        tilde = prompt.words.encode([system or ""])[0]
        ours = [token for token in our_ids(prompt, turns) if token >= 0]
        expected = true_ids(kind, tokeniser, turns, system)
        assert ours == [token for token in expected if token not in tilde]


@pytest.mark.parametrize("examples_as", ["instruction", "turns"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_prompted_run_and_its_export_give_the_backbones_own_tokens(backbone, kind, examples_as):
    folder, tokeniser = backbone(kind)
    instructions = "model.instruction=Be brief.", "model.style_instruction=As in:"
    run = train_prompted(folder, *instructions, f"model.examples_as={examples_as}")
    one, two = stylejax.export("run", "out")["quoted"]
    served, prompt = transformers.AutoTokenizer.from_pretrained("out"), prompt_of(run)
    system, before = "Be brief.", [two, one, one, two]
    if examples_as == "instruction":
        system, before = f"Be brief. As in:\n{one}\n{two}", []
    for turns in CONVERSATIONS:
        expected = true_ids(kind, tokeniser, before + turns, system)
        assert our_ids(prompt, turns) == expected == exported_ids(served, turns)
    assert our_ids(prompt, TURNS[1:]) == exported_ids(served, TURNS[1:])


def test_a_sentencepiece_export_gives_the_runs_greedy_reply_and_has_what_ollama_needs(tmp_path):
    write_chat_model(folder := tmp_path / "backbone", "lines")
    run = train_prompted(folder, "decode.strategy=greedy")
    stylejax.export("run", "without")
    assert not Path("without/Modelfile").exists()
    assert "Ollama cannot import it" in Path("without/README.md").read_text()

    (folder / "tokenizer.model").write_bytes(b"\x00vocabulary")
    stylejax.export("run", "out")
    assert Path("out/tokenizer.model").read_bytes() == b"\x00vocabulary"
    assert '{{ "</s>\\n[assistant]\\n" }}' in Path("out/Modelfile").read_text()
    served = transformers.AutoTokenizer.from_pretrained("out")
    rules = json.loads(Path("out/generation_config.json").read_text())
    assert served.convert_tokens_to_ids("▁") not in rules["suppress_tokens"]
    prompt = served.apply_chat_template(
        messages(TURNS), add_generation_prompt=True, return_tensors="pt"
    )
    theirs = read_model("out").generate(**prompt)[0, prompt.input_ids.shape[1] :].tolist()
    ours = []
    run._method.assets.prompt.words.decode = lambda ids: ours.extend(ids) or ""
    run.respond([TURNS])
    assert ours == theirs


def test_a_bytewise_export_has_the_same_tokens_and_a_pattern_that_ollama_knows(backbone):
    folder, tokeniser = backbone("dated")
    train_prompted(folder)
    stylejax.export("run", "out")
    served, draw = transformers.AutoTokenizer.from_pretrained("out"), random.Random(0)
    pieces = [*TURNS, "it's", "'M", " ", "  ", "\n", "\r\n", "\t", "(", ".", "7", "é", "\u0301"]
    texts = ["".join(draw.choices(pieces, k=8)) for _ in range(200)]
    assert served(texts).input_ids == tokeniser(texts).input_ids
    steps = json.loads(Path("out/tokenizer.json").read_bytes())["pre_tokenizer"]["pretokenizers"]
    (pattern,) = (step["pattern"]["Regex"] for step in steps if step["type"] == "Split")
    # Ollama's convert/tokenizer.go has this digest for `qwen2`.
    assert hashlib.sha256(pattern.encode()).hexdigest().startswith("1ff7f41064896984db5d1bb6ff64fa")


def test_a_run_and_its_export_keep_the_date_of_training(backbone, monkeypatch):
    class LongAgo(datetime.datetime):
        @classmethod
        def now(cls):
            return cls(1999, 3, 4)

    with monkeypatch.context() as patch:
        patch.setattr("stylejax.methods.transformer.chat.datetime", LongAgo)
        train_prompted(backbone("dated")[0])
    stylejax.export("run", "out")
    served = transformers.AutoTokenizer.from_pretrained("out")
    ours = our_ids(prompt_of(stylejax.load("run")), TURNS)
    assert ours == exported_ids(served, TURNS)
    assert "Today: 04 March 1999\n" in served.decode(ours)
    assert "Today: 04 March 1999" in Path("out/Modelfile").read_text()


def test_an_export_has_the_saved_prompt_where_the_saved_template_still_prints_today(backbone):
    assets = fit_voice(backbone("dated")[0])
    today = Chat(KINDS["dated"][0], assets.prompt.chat.tokens)
    then = Chat(today.template.replace("%d %B %Y", "04 March 1999"), today.tokens)
    form, _ = template_format(then, assets.prompt.words.tokeniser)
    prompt = dataclasses.replace(assets.prompt, format=form, chat=today)
    assert markup_of(prompt) == then.markup()._asdict() != today.markup()._asdict()


@pytest.mark.parametrize("key", ["instruction", "style_instruction"])
def test_an_instruction_that_spells_a_special_token_is_refused(backbone, key):
    with pytest.raises(stylejax.UserError, match=re.escape(f"model.{key} has <|shut|>, which")):
        train_prompted(backbone("switch")[0], f"model.{key}=Stop at <|shut|> always.")
    assert not Path("run").exists()


def test_an_instruction_that_looks_like_a_path_is_exported_whole(backbone):
    instruction = "/no_think Answer yes/no only."
    train_prompted(backbone("switch")[0], f"model.instruction={instruction}")
    stylejax.export("run", "out", native=True)
    assert stylejax.load("out").config.model.instruction == instruction
