import jax
import numpy as np
import pytest

import cases
import reference
from stylejax.data.batching.batches import pad
from stylejax.data.text.normalise import normalise
from stylejax.data.tokenisers.words import END, START, TURN, UNKNOWN
from stylejax.methods.recurrent.latent.responder import Reranker
from stylejax.workflows.prepare import load_corpora

CONTEXTS = ["how are you today?", "the dog wants a walk.", "zzz"]


def sharpened(trained, *overrides):
    run = cases.sharpened(trained, *overrides, spread=0.3)
    return run, run._snapshot.params["model"], run._method.assets.words


def context_latent(params, words, context):
    return reference.encode(params, "context_encoder", [*words.encode(context), END])


def test_the_stored_style_mean_is_taken_over_the_whole_style_corpus(trained):
    params, words = jax.device_get(trained._snapshot.params["model"]), trained._method.assets.words
    rows = words.encode_sentences(load_corpora(trained.config).stylistic("train"), 22).unpadded()
    latents = [reference.encode(params, "sentence_encoder", row) for row in rows]
    stored = trained._snapshot.statistics["style_mean"]
    np.testing.assert_allclose(stored, np.mean(latents, 0)[-4:], atol=1e-5)


def test_one_candidate_at_radius_zero_is_numpys_greedy_reply_from_eq_11(trained):
    overrides = "decode.candidates=1", "decode.radius=0", "decode.dial=sum"
    run, params, words = sharpened(trained, *overrides)
    for context, reply in zip(CONTEXTS, run.respond(CONTEXTS, 7), strict=True):
        latent, tokens = context_latent(params, words, context), []
        latent[-4:] += 7 * np.array(run._snapshot.statistics["style_mean"])
        while len(tokens) < 22 and END not in tokens:
            scores = reference.log_probabilities(params, latent, tokens)[-1]
            scores[[START, UNKNOWN, TURN, *([] if tokens else [END])]] = -np.inf
            tokens.append(scores.argmax())
        assert reply == words.decode(tokens)


@pytest.mark.parametrize("strength", [0, 1])
def test_candidates_are_scored_by_eq_12_and_13_but_by_relevance_alone_at_zero(trained, strength):
    weights = "decode.relevance_weight=0.75", "decode.neural_weight=0.25"
    run, params, words = sharpened(trained, *weights)
    texts = ["pray sit down, my dear watson.", "okay.", "yeah, that's great."]
    rows, latent = [[*words.encode(t), END] for t in texts], context_latent(params, words, "hello")
    expected = np.exp([reference.log_likelihood(params, latent, row) for row in rows])
    parts = {"relevance": expected}
    if strength:
        net, ngrams = run._snapshot.params["classifier"], run._method.ngrams
        head, table = net["Dense_0"], net["Embed_0"]["embedding"]
        states = [reference.stack(net["Stack_0"], table[row], np.zeros(8))[-1] for row in rows]
        neural = reference.sigmoid(states @ head["kernel"] + head["bias"])[:, 0]
        parts["style"] = 0.25 * neural + 0.75 * ngrams.probability(texts)
        expected = 0.75 * expected + 0.25 * parts["style"]
    latents = np.tile(latent, (3, 1)).astype("f")
    scores = run._method.responder(run._snapshot, strength)._score(latents, pad(rows, 23))
    wanted = parts | {"total": expected}
    assert scores == {name: pytest.approx(it, rel=1e-4) for name, it in wanted.items()}


def test_the_reply_is_the_best_scoring_candidate(trained, monkeypatch):
    run, _, words = sharpened(trained, "decode.radius=3", "decode.candidates=8")
    seen = []

    def alphabetical(responder, latents, candidates):
        seen.extend(words.decode(row) for row in candidates.unpadded())
        return {"total": np.argsort(np.argsort(seen)).astype(float)}

    monkeypatch.setattr(Reranker, "_score", alphabetical)
    assert run.respond(["hello"]) == [max(seen)]
    assert len(set(seen)) == len(seen) > 1


def test_a_reply_depends_on_its_seed_but_not_on_the_other_contexts(trained):
    run = sharpened(trained, "decode.radius=3")[0]
    replies = run.respond(CONTEXTS)
    assert run.respond([*["filler"] * 50, *CONTEXTS[::-1]])[:49:-1] == replies
    assert run.respond(CONTEXTS, seed=1) != replies
    assert len(set(replies)) == 3


def test_replies_are_ordinary_text_even_to_odd_contexts(trained):
    replies = trained.respond(["", "日本語", "word " * 5000, ["a turn"] * 200, "<end>"])
    assert all(reply and "<" not in reply and normalise(reply) == reply for reply in replies)
