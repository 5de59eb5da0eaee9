"""The latent model in plain NumPy, a sentence and a token at a time, sharing no code with it."""

import math

import numpy as np

START = 0


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cell(layer, x, hidden, memory):
    """One step of an LSTM or a GRU, told apart by the number of gates."""
    count = layer["recurrent"].shape[1] // len(hidden)
    new = np.split(x @ layer["input"]["kernel"] + layer["input"]["bias"], count)
    old = np.split(hidden @ layer["recurrent"], count)
    if count == 3:
        reset, keep = sigmoid(new[0] + old[0]), sigmoid(new[1] + old[1])
        return keep * hidden + (1 - keep) * np.tanh(new[2] + reset * old[2]), memory
    enter, forget, candidate, output = (a + b for a, b in zip(new, old, strict=True))
    memory = sigmoid(forget + 1) * memory + sigmoid(enter) * np.tanh(candidate)
    return sigmoid(output) * np.tanh(memory), memory


def stack(layers, inputs, initial):
    for name in sorted(layers):
        hidden, memory, outputs = initial, initial, []
        for x in inputs:
            hidden, memory = cell(layers[name], x, hidden, memory)
            outputs.append(hidden)
        inputs = outputs
    return inputs


def embed(params, tokens):
    return params["embedding"][tokens] * math.sqrt(params["embedding"].shape[1])


def encode(params, encoder, tokens):
    width = len(params[encoder]["layers_0"]["recurrent"])
    return stack(params[encoder], embed(params, tokens), np.zeros(width))[-1]


def log_probabilities(params, latent, prefix):
    """Of every word, before each token of `prefix` and after its last."""
    inputs, skip = embed(params, [START, *prefix]), 0
    if "reminder" in params:
        reminder = latent @ params["reminder"]["kernel"]
        inputs, skip = inputs + reminder[: inputs.shape[1]], reminder[inputs.shape[1] :]
    states = np.array(stack(params["decoder"], inputs, latent)) + skip
    if "output" in params:
        logits = states @ params["output"].T
    else:
        logits = states @ params["to_embedding"]["kernel"] @ params["embedding"].T
    logits = logits + params["output_bias"]
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def log_likelihood(params, latent, tokens):
    table = log_probabilities(params, latent, tokens[:-1])
    return np.mean([row[token] for row, token in zip(table, tokens, strict=True)])


def fusion(contexts, responses, stylistic):
    """Eq. 1-4 of Zhu et al. 2021, every distance over the root of the latent's size."""

    def distance(a, b):
        return math.dist(a, b) / math.sqrt(len(a))

    def cross(some, others):
        return np.mean([min(distance(a, b) for b in others) for a in some])

    def inner(cloud):
        return np.mean([cross([a], np.delete(cloud, at, 0)) for at, a in enumerate(cloud)])

    conv = np.mean([distance(x, y) for x, y in zip(contexts, responses, strict=True)])
    style = cross(contexts, stylistic) / 2 + cross(stylistic, contexts) / 2
    return conv + style - min(inner(contexts), inner(responses), inner(stylistic))
