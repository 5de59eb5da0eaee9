"""Our side: the product's own training loop and `respond`, with a clock around them."""

import atexit
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

import stylejax
from benchmarks import internals
from benchmarks.exchange import Recipe, Rows, Spec, Timed, Tokens, read_weights
from benchmarks.sizes import SORTED_STEPS
from stylejax.memory import keep_freed_memory
from stylejax.workflows.train import Training

# No benchmark reaches this step, so none meets a validation or a checkpoint.
_NEVER = 10**6


def timed(work: Callable[[], Any]) -> Timed:
    events: list[str] = []

    def listen(event: str, duration_secs: float, **details: Any) -> None:
        events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    began = time.perf_counter()
    result = work()
    # Work that was only dispatched would otherwise run in the peer's time.
    jax.block_until_ready(jax.live_arrays())
    seconds = time.perf_counter() - began
    jax.monitoring.unregister_event_duration_listener(listen)
    return Timed(seconds, result, "/jax/core/compile/backend_compile_duration" in events)


class Side:
    def __init__(self) -> None:
        """As every command does."""
        keep_freed_memory()

    def platform(self) -> tuple[str, str]:
        return jax.default_backend(), jax.devices()[0].device_kind

    def matmul_seconds(self, size: int) -> float:
        square = jax.numpy.ones((size, size))
        return min(timed(lambda: square @ square).seconds for _ in range(4))

    def pretrain(self, recipe: Recipe, folder: Path, weights: Path, export: Path) -> None:
        """A run that has already finished is only read."""
        stylejax.train(*recipe, out=folder)
        self.hand_over(folder, weights, export)

    def hand_over(self, folder: Path, weights: Path, export: Path) -> None:
        """Writes a run's export for the peer or, if it can have none, its weights."""
        run = stylejax.load(folder)
        if internals.exported(run):
            internals.export(run, export)
        else:
            internals.write_weights(run._snapshot.params, weights)


class Trainer(Side):
    def open(self, recipe: Recipe, folder: Path, weights: Path) -> Spec:
        """Start from `weights`, having put random ones there if there are none."""
        endless = recipe.plus(f"train.steps={_NEVER}", f"train.checkpoint_every={_NEVER}")
        self.training, self.weights = Training(*endless, folder), weights
        if not weights.exists():
            internals.write_weights(internals.fresh_weights(self.training), weights)
        if not self.training.method.freezes:
            internals.start_from(self.training, lambda: read_weights(weights))
        self.steps = self.training.steps()
        atexit.register(self.steps.close)
        return internals.spec_of(self.training.method)

    def run(self, step: int) -> Timed:
        taken = timed(lambda: next(self.steps).step)
        if taken.result != step:
            raise RuntimeError(f"step {step} was to be timed, and the loop took {taken.result}.")
        return taken

    def inputs(self, step: int) -> Rows:
        return internals.step_rows(self.training, step)

    def rollouts(self, steps: list[int]) -> list[Rows]:
        """The loop does not show its own, so these are drawn again from the first weights."""
        return internals.rollouts(self.training, jax.device_put(read_weights(self.weights)), steps)


class SortingTrainer(Trainer):
    """Hands the peer the examples of `SORTED_STEPS` steps, in batches of like lengths."""

    def inputs(self, step: int) -> Rows:
        at = (step - 1) % SORTED_STEPS
        examples: list[tuple[list[int], list[int]]] = []
        for each in range(step - at, step - at + SORTED_STEPS):
            rows = internals.step_rows(self.training, each)
            prompts = internals.prompts(self.training.method, rows["context"], 0)
            examples += zip(prompts, rows["response"], strict=True)
        examples.sort(key=lambda pair: sum(map(len, pair)))
        size = len(examples) // SORTED_STEPS
        prompt, response = map(list, zip(*examples[at * size : (at + 1) * size], strict=True))
        return {"prompt": prompt, "response": response}


class Generator(Side):
    def open_trained(self, folder: Path, overrides: list[str]) -> Spec:
        return self.adopt(stylejax.load(folder, overrides=overrides))

    def open_random(self, recipe: Recipe, folder: Path, weights: Path) -> Spec:
        """A latent model. With its Zipf output bias, it would only repeat the commonest word."""
        training = Training(*recipe, folder)
        params = internals.fresh_weights(training)
        params["model"]["output_bias"][:] = 0
        internals.write_weights(params, weights)
        config: Any = training.config
        mean = np.random.default_rng(0).normal(0, 0.1, config.model.style_size)
        listed = {"style_mean": mean.tolist()}
        run = internals.untrained_run(training, params, listed)
        return self.adopt(run, training.corpora["dialogue"]["validation"]) | listed

    def export(self, folder: Path) -> None:
        internals.export(self.loaded, folder)

    def set_end_bias(self, end: int, bias: float) -> None:
        model = self.loaded._snapshot.params["model"]
        model["output_bias"] = model["output_bias"].at[end].set(bias)

    def run(self, job: tuple[int, int]) -> Timed:
        """A job is a batch's number and size."""
        contexts = self._contexts(*job)
        return timed(lambda: self.loaded.respond(contexts, seed=job[0]))

    def inputs(self, job: tuple[int, int]) -> Tokens:
        return internals.context_tokens(self.method, self._contexts(*job))

    def texts(self, replies: Tokens) -> list[str]:
        return [internals.words_of(self.method).decode(row) for row in replies]

    def mean_length(self, texts: list[str] | None = None) -> float:
        """In tokens. The default texts are the corpus's own replies."""
        texts = texts or [pair.response for pair in self.pairs]
        return statistics.fmean(internals.reply_lengths(self.method, texts))

    def adopt(self, run: stylejax.Run, pairs: list[Any] | None = None) -> Spec:
        self.loaded, self.pairs = run, pairs or internals.held_out_pairs(run)
        self.method: Any = run._method
        return self.spec()

    def spec(self) -> Spec:
        return internals.spec_of(self.method)

    def _contexts(self, batch: int, size: int) -> list[Any]:
        drawn = np.random.default_rng([batch, size]).choice(len(self.pairs), size, replace=False)
        return [self.pairs[at].context for at in drawn]


class LongGenerator(Generator):
    """Replies with an untrained adapter, to contexts that fill `model.length` tokens."""

    def open_untrained(self, recipe: Recipe, folder: Path) -> Spec:
        training = Training(*recipe, folder)
        params = internals.fresh_weights(training) | training.trainer.frozen
        run = internals.untrained_run(training, params, {})
        return self.adopt(run, training.corpora["dialogue"]["validation"])

    def _contexts(self, batch: int, size: int) -> list[Any]:
        shape = size, self.method.config.model.length
        drawn = np.random.default_rng([batch, size]).choice(len(self.pairs), shape)
        return [(" ".join(self.pairs[at].response for at in row),) for row in drawn]
