import json
import shutil

import pytest

import stylejax
from cases import sharpened
from stylejax.methods import METHODS
from stylejax.methods.base import Method
from stylejax.methods.responder import Responder

CONTEXTS = ["How are you?", "The dog wants a walk.", "Shall we go?"]


def sharing_weights(run, params):
    run._snapshot = run._snapshot._replace(params={"model": params})
    return run


@pytest.mark.parametrize("method", [name for name, it in METHODS.items() if it.trains])
def test_it_trains_saves_loads_and_replies(run_of, cli, method):
    run = run_of(method)
    *_, last = log = list(map(json.loads, (run.path / "metrics.jsonl").read_text().splitlines()))
    assert {f"loss/{term.__name__}" for term in METHODS[method].built_in} <= set().union(*log)
    # What the trainer's own weights said, before they were saved.
    samples = map(json.loads, (run.path / "samples.jsonl").read_text().splitlines())
    wanted = last["step"], run.config.decode.strength
    said = [row for row in samples if (row["step"], row.get("strength")) == wanted]
    if method == "voice":
        # It writes no samples, so test_voice.py compares its saved weights with the trainer's.
        asked = [*CONTEXTS, "Tea?"]
        lines = [" ".join(reply.split()) for reply in run.respond(asked)]
        said = [{"context": [one], "response": two} for one, two in zip(asked, lines, strict=True)]
    shutil.copytree(run.path, "moved")
    contexts = ["\t".join(row["context"]) for row in said]
    replies = cli("generate", "moved", *contexts, "--checkpoint", "latest").stdout.splitlines()
    assert replies == [row["response"] for row in said]
    assert [bool(reply) for reply in replies] == [True] * 4


@pytest.mark.parametrize(
    ("mixed", "plain", "own"),
    [
        ("s2s-lm", "s2s", lambda params: params["dialogue"]),
        ("slm", "gpt2-s2s", lambda params: {"forward": params["forward"]}),
    ],
)
def test_a_mixture_is_s2s_at_0_and_ignores_the_context_at_1(run_of, mixed, plain, own):
    decode = "decode.strategy=greedy", "decode.no_repeat_ngram=1"
    mixture, s2s = (sharpened(run_of(name), *decode) for name in (mixed, plain))
    s2s = sharing_weights(s2s, own(mixture._snapshot.params["model"]))
    assert mixture.respond(CONTEXTS, 0) == s2s.respond(CONTEXTS)
    assert [len(set(mixture.respond(CONTEXTS, weight))) for weight in (0, 1)] == [3, 1]


def test_s2s_bt_rewrites_the_reply_of_s2s_and_sees_nothing_else(run_of, monkeypatch):
    both, s2s = (sharpened(run_of(name)) for name in ("s2s-bt", "gpt2-s2s"))
    params, write, calls = both._snapshot.params["model"], Responder.write, []
    plain = sharing_weights(s2s, {"forward": params["forward"]}).respond(CONTEXTS)
    assert both.respond(CONTEXTS, 0) == plain

    def record(responder, sources, seed):
        is_rewriter = responder.params.domains is params["rewriter"]["domains"]
        calls.append((is_rewriter, responder.assets.texts(sources)))
        return write(responder, sources, seed)

    monkeypatch.setattr(Responder, "write", record)
    assert both.respond(CONTEXTS, 1) != plain
    assert calls[-1] == (True, plain)


def test_stylefusions_strength_is_its_sampling_radius(run_of):
    near, far = (sharpened(run_of("stylefusion"), f"decode.radius={it}") for it in (1, 4))
    assert near.respond(CONTEXTS, 2) == far.respond(CONTEXTS, 0.5) != far.respond(CONTEXTS, 0)
    assert far.respond(CONTEXTS, 0, seed=1) == far.respond(CONTEXTS, 0)


@pytest.mark.parametrize(
    ("method", "strength", "allowed"),
    [("s2s", 1, "0"), ("mtask", 1, "0"), ("s2s-bt", 0.5, "0 or 1"), ("slm", 2, "from 0 to 1")],
)
def test_a_strength_that_a_method_lacks_is_refused(run_of, method, strength, allowed):
    with pytest.raises(stylejax.UserError, match=f"strength must be {allowed} for"):
        run_of(method).respond(CONTEXTS, strength)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.transfer(["Hi."]), "the s2s method cannot rewrite text"),
        (lambda run: run.transfer(["Hi."], strength=0.5), "the s2s method cannot rewrite text"),
        (lambda run: run.respond(["Hi."], voice="sea"), "the s2s method has one voice"),
        (lambda run: stylejax.export(run.path, "out", adapter=True), "this is s2s"),
    ],
)
def test_a_protocol_that_a_method_does_not_follow_is_refused(run_of, cli, call, message):
    with pytest.raises(stylejax.UserError, match=message):
        call(run_of("s2s"))


def test_a_method_that_trains_nothing_is_no_task():
    assert [name for name, kind in METHODS.items() if not issubclass(kind, Method)] == ["prompted"]
    assert not hasattr(METHODS["prompted"], "forward")
