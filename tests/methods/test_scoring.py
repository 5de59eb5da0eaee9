"""`Run.log_likelihood`, `Run.encode`, and the hidden states that a transformer's terms read."""

import jax
import numpy as np
import pytest

import stylejax
from cases import only_part, sharpened
from stylejax import UserError
from stylejax.data.batching.batches import HostShard
from stylejax.data.records import Dialogue
from stylejax.workflows.prepare import load_corpora


def first_batch(run, pairs, fields):
    """The trainer's own forward pass with the run's weights, over a batch drawn from `pairs`."""
    method = run._method
    corpora = load_corpora(run.config)
    records = [Dialogue((one,), other) for one, other in pairs]
    corpora.streams["dialogue"] = {"train": records}
    batch = only_part(method.feed(corpora, "train", HostShard())(0, frozenset(fields)))

    @jax.jit
    def forward(params):
        key = jax.random.key(0)
        coupled = method.couple(params, batch, key, False)
        whole = batch if coupled is None else batch._replace(coupled=coupled)
        return method.forward(params, whole, key, frozenset(fields), False)

    return jax.device_get(forward(run._snapshot.params))


@pytest.mark.parametrize("method", ["latent", "s2s-lm", "gpt2-s2s"])
def test_it_is_the_likelihood_that_training_reads(run_of, method):
    """With one context, the latent method's batch-mean style is that context's own."""
    run, replies = sharpened(run_of(method), spread=0.3), ["no.", "yes, if you like."]
    fwd = first_batch(run, [("how are you?", it) for it in replies], ["response_from_context"])
    lengths = fwd.rows.response.lengths
    given = ["how are you?"] * len(lengths), [replies[int(it > min(lengths))] for it in lengths]
    assert len(set(lengths)) == 2
    assert run.log_likelihood(*given) == pytest.approx(fwd.response_from_context, rel=1e-4)
    wanted = fwd.response_from_context * lengths
    assert run.log_likelihood(*given, total=True) == pytest.approx(wanted, rel=1e-4)
    if method == "latent":
        found = run.encode(given[1])
        assert found.content == pytest.approx(fwd.response.content, abs=1e-5)
        assert found.style == pytest.approx(fwd.response.style, abs=1e-5)


def test_it_is_transformers_likelihood_in_either_voice_a_blend_and_past_the_trained_length(
    run_of, tmp_path, monkeypatch
):
    from backbones import read_model, torch, transformers

    run = sharpened(run_of("mpdl"), spread=0.3)
    monkeypatch.setattr("stylejax.workflows.export.open_run", lambda *_, **__: run)
    stylejax.export(run.path, tmp_path)
    model, tokeniser = read_model(tmp_path), transformers.AutoTokenizer.from_pretrained(tmp_path)
    replies = ["Fine.", "Yes, " * 4 + "yes."]
    assert len(tokeniser.encode(replies[1])) > run.config.model.length

    def theirs(reply, strength):
        wanted = [*tokeniser.encode(f" {reply}"), tokeniser.eos_token_id]
        plain, styled = (
            model(torch.tensor([tokeniser.encode(f"<|context|> Tea?{voice} {reply}")])).logits[0]
            for voice in ("<|plain|>", "<|styled|>")
        )
        # The last three rows are the added tokens, which no reply may hold.
        logits = torch.lerp(plain, styled, strength)[-len(wanted) :, :-3]
        return -torch.nn.functional.cross_entropy(logits, torch.tensor(wanted)).item()

    for strength in (0, 1, 0.4):
        wanted = [theirs(reply, strength) for reply in replies]
        assert run.log_likelihood(["Tea?"] * 2, replies, strength) == pytest.approx(
            wanted, rel=1e-4
        )
    with pytest.raises(UserError, match="too long for this model's positions"):
        run.log_likelihood(["Tea?"], ["Yes, " * 20])


def test_the_latent_methods_strength_moves_the_style_part_as_replying_does(trained):
    run, replies = sharpened(trained, spread=0.3), ["fine, thanks.", "yes, please.", ""]
    method, contexts = run._method, [("how are you?",), ("tea?",), ("where is it?",)]
    sources, targets = method.assets.contexts(contexts), method.assets.whole(replies)

    @jax.jit
    def teacher_forced(params, mean):
        model = method.model.bind({"params": params})
        latents = model.encode_context(sources)
        moved = latents.at[:, -4:].add(0.25 * (mean - latents[:, -4:]))
        return model.log_likelihood(moved, targets)

    mean = np.array(run._snapshot.statistics["style_mean"], "f")
    wanted = np.asarray(teacher_forced(run._snapshot.params["model"], mean))
    assert run.log_likelihood(contexts, replies, 0.25) == pytest.approx(wanted, rel=1e-5)
    assert run.log_likelihood(contexts, replies) != pytest.approx(wanted, rel=1e-4)


def test_a_text_longer_than_training_took_is_read_to_its_end(trained):
    run, start = sharpened(trained, spread=0.3), "the dog wants a walk, " * 6
    texts = [f"{start}please.", f"{start}now."]
    assert np.ptp(run.log_likelihood(["Hi"] * 2, texts)) > 1e-3
    assert np.ptp(run.encode(texts).whole, axis=0).max() > 1e-3


def test_terms_read_the_states_that_transformers_computes_and_each_rows_voice(
    run_of, tmp_path, monkeypatch
):
    from backbones import read_model, torch, transformers

    run = sharpened(run_of("gpt2-s2s"), spread=0.3)
    monkeypatch.setattr("stylejax.workflows.export.open_run", lambda *_, **__: run)
    stylejax.export(run.path, tmp_path)
    model, tokeniser = read_model(tmp_path), transformers.AutoTokenizer.from_pretrained(tmp_path)

    def theirs(prompt, text):
        ids = torch.tensor([tokeniser.encode(prompt) + text])
        return model.base_model(ids).last_hidden_state[0, -len(text) - 1 :].numpy()

    fwd = first_batch(run, [("Tea?", "Yes, please.")], ["response_states", "stylistic_states"])
    for states, rows, prompt, voice in [
        (fwd.response_states, fwd.rows.response, "<|context|> Tea?<|plain|>", 0),
        (fwd.stylistic_states, fwd.rows.stylistic, "<|context|><|styled|>", 1),
    ]:
        wanted = theirs(prompt, rows.unpadded()[0][:-1])
        assert states.hidden[0][states.real[0]] == pytest.approx(wanted, abs=1e-4)
        assert states.pooled[0] == pytest.approx(wanted.mean(0), abs=1e-4)
        assert set(states.voice) == {voice}
    found = run.encode(["No."])
    wanted = theirs("<|context|><|plain|>", tokeniser.encode(" No.")).mean(0)
    assert found.whole[0] == pytest.approx(wanted, abs=1e-4)
    assert found.style.shape == (1, 0)


def test_no_texts_give_no_rows(trained):
    assert trained.encode([]).whole.shape == (0, 24)
    assert trained.log_likelihood([], []).shape == (0,)


@pytest.mark.parametrize(
    ("method", "call", "message"),
    [
        ("latent", lambda run: run.encode("Hi"), r"pass \[text\]"),
        ("latent", lambda run: run.encode([["Hi"]]), "a list of strings"),
        ("latent", lambda run: run.log_likelihood("Hi", ["a", "b"]), r"pass \[context\]"),
        ("latent", lambda run: run.log_likelihood(["Hi"], "a"), r"pass \[response\]"),
        ("latent", lambda run: run.log_likelihood(["Hi"], ["a", "b"]), "not 2 for 1"),
        ("s2s", lambda run: run.log_likelihood(["Hi"], ["a"], 1), "strength must be 0"),
        ("stylefusion", lambda run: run.log_likelihood(["Hi"], ["a"], 1), "only at strength 0"),
        ("s2s-bt", lambda run: run.log_likelihood(["Hi"], ["a"], 1), "only at strength 0"),
    ],
)
def test_a_call_that_has_no_meaning_is_refused(run_of, method, call, message):
    with pytest.raises(UserError, match=message):
        call(run_of(method))
