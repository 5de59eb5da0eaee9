"""Reads what the peer needs out of stylejax. Only this file and ours.py import the product."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from benchmarks.exchange import Rows, Spec, Tokens
from stylejax.data.batching.batches import Sentences
from stylejax.data.tokenisers import words
from stylejax.keys import example_keys
from stylejax.methods.protocols import Export, Exports
from stylejax.methods.transformer.batch import last_hop
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, SOURCE, STYLED, TARGET
from stylejax.runs.exports import ExportFolder
from stylejax.runs.run import Run
from stylejax.training.checkpoints import Snapshot
from stylejax.training.rollouts import with_rollouts
from stylejax.training.task import Rollouts
from stylejax.workflows.prepare import load_corpora
from stylejax.workflows.train import Training


def spec_of(method: Any) -> Spec:
    spec = dataclasses.asdict(method.config)
    if method.config.method == "latent":
        rules = method.assets.rules
        extra = {"start": words.START, "words": method.assets.words.words}
        spec["ngrams"] = dataclasses.asdict(method.ngrams)
    else:
        rules, extra = method.assets.rules, {}
        family, sizes = method.assets.backbone.family, method.assets.backbone.architecture
        spec["architecture"] = dataclasses.asdict(sizes)
        spec["modules"] = {name: family.prefix + family.names[name] for name in sizes.matrices()}
    return spec | {"tokens": {"end": rules.end, "banned": list(rules.banned), **extra}}


def fresh_weights(training: Training) -> Any:
    return jax.tree.map(np.array, jax.jit(training.method.init)(jax.random.key(0)))


def write_weights(params: Any, path: Path) -> None:
    np.savez(path, **flatten_dict(jax.device_get(params), sep="/"))


def start_from(training: Training, read: Callable[[], Any]) -> None:
    """Have the product's loop start from the parameters that `read()` gives."""
    method: Any = training.method
    method.pretrained, method.warm_start = lambda place: read(), lambda fresh, given: given


def untrained_run(training: Training, params: Any, statistics: dict[str, list[float]]) -> Run:
    snapshot = Snapshot(jax.device_put(params), statistics)
    return Run(training.folder.path, 0, training.method, snapshot)


def step_rows(training: Training, step: int) -> Rows:
    """The text of a step, counted from 1."""
    rows = _only(training.feed(step - 1, frozenset()).rows)._asdict()
    return {name: _unpadded(field) for name, field in rows.items() if field is not None}


def held_out_pairs(run: Run) -> list[Any]:
    return load_corpora(run.config)["dialogue"]["validation"]


def context_tokens(method: Any, contexts: list[Any]) -> Tokens:
    if method.config.method == "latent":
        return method.assets.contexts(contexts).unpadded()
    return prompts(
        method, method.assets.prompt.contexts(contexts).unpadded(), method.config.decode.strength
    )


def prompts(method: Any, contexts: Tokens, strength: float) -> Tokens:
    """What a network with a prefix reads before its reply. The domains follow the vocabulary."""
    size, form = method.assets.backbone.architecture.vocabulary_size, method.assets.prompt.format
    ids = {SOURCE: size + CONTEXT, TARGET: size + {0: PLAIN, 1: STYLED}[strength]}  # type: ignore[index]
    return [
        [ids.get(it, it) for it in (*form.opening, *row[:-1], *form.closing)] for row in contexts
    ]


def exported(run: Run) -> Export | None:
    return run._method.export(run._snapshot) if isinstance(run._method, Exports) else None


def export(run: Run, folder: Path) -> None:
    """For transformers, with the weights as they are in memory."""
    folder.mkdir()
    ExportFolder(folder).write(run, run.config, exported(run), [])


def words_of(method: Any) -> Any:
    return method.assets.words if method.config.method == "latent" else method.assets.prompt.words


def reply_lengths(method: Any, texts: list[str]) -> list[int]:
    """In tokens, without the end token, and no more than a reply may have."""
    latent, sizes = method.config.method == "latent", method.config.model
    texts = [text.lower() for text in texts] if method.config.data.lowercase else texts
    rows = (method.assets.words if latent else method.assets.prompt).sentence_ids(texts)
    return [min(len(row), sizes.response_length if latent else sizes.length) for row in rows]


def rollouts(training: Training, params: Any, steps: list[int]) -> list[Rows]:
    """What MPDL samples from the text of some steps."""
    return [_last_hops(_sample(training, params, step)) for step in steps]


def losses(training: Training, params: Any, step: int) -> tuple[dict[str, float], Any]:
    """Each term and side task without dropout, and what was drawn at random for them.

    That is the mix and the standard normal noise of the latent method, or MPDL's rollouts.
    """
    method: Any = training.method
    key, latent = jax.random.key(0), training.config.method == "latent"

    @jax.jit
    def measure(params: Any, parts: Any) -> Any:
        trainer = training.trainer
        metrics, forward = trainer.objective(params, parts, trainer.weights(1), key, False)[1]
        values = {name: metrics[f"loss/{name}"] for name in trainer.terms}
        values |= {group: metrics[f"{group}/loss"] for group in trainer.side_tasks}
        if not latent:
            return values, None
        keys = example_keys(key, ["noise"], _only(parts).example_index)["noise"]
        shape = 2, method.config.model.content_size
        return values, (forward.mix, jax.vmap(lambda k: jax.random.normal(k, shape), 0, 1)(keys))

    sampled = _sample(training, params, step)
    parts = training.feed(step - 1, training.trainer.reads(training.trainer.terms))
    parts = with_rollouts(parts, sampled)
    values, drawn = jax.device_get(measure(params | training.trainer.frozen, parts))
    return {name: float(it) for name, it in values.items()}, drawn or _last_hops(sampled)


def _only(parts: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[0], parts)


def _sample(training: Training, params: Any, step: int) -> Rollouts:
    names = training.method.rolled_out
    return training.trainer.sampler(names, params, training.feed, [step - 1], "train")[0]


def _last_hops(sampled: Rollouts) -> Rows:
    return {name: _unpadded(last_hop(hops)) for name, hops in sampled.items()}


def _unpadded(sentences: Sentences) -> Tokens:
    tokens, lengths = jax.device_get(sentences)
    return Sentences(tokens.reshape(-1, tokens.shape[-1]), lengths.ravel()).unpadded()
