"""One update: the weighted sum of a task's terms, its gradient, and each group's optimiser."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jax
import optax
from jaxtyping import PRNGKeyArray, Scalar, ScalarLike

from stylejax.keys import named_key
from stylejax.training import schedules
from stylejax.training.task import MODEL, Feed, Metrics, Params, Reads, Task
from stylejax.training.terms import inspect_term, resolve_terms

Weights = Mapping[str, ScalarLike]


class TrainState(NamedTuple):
    params: Params
    optimiser: dict[str, optax.OptState]


class Stepper:
    """A task's jitted steps. Making one checks every term, before anything is compiled.

    `weights` holds just the terms in force. Their names are static and their values traced, so a
    ramp costs one more compilation, when its term first appears.
    """

    def __init__(self, task: Task, feed: Feed) -> None:
        self.task, self.config = task, task.config
        self.terms = resolve_terms(task.terms(self.config), self.config.loss)
        self.side_tasks = task.side_tasks()
        rates = {group: side.learning_rate for group, side in self.side_tasks.items()}
        rates[MODEL] = self.config.train.learning_rate
        self.optimisers = {group: self._optimiser(rate) for group, rate in rates.items()}

        self.update = jax.jit(self._update, donate_argnames="state")
        self.validate = jax.jit(self._validate)

        self.shapes = jax.eval_shape(lambda: self._fresh(task.init(self._key("init"))))
        forward = jax.eval_shape(
            lambda params, batch: task.forward(params, batch, self._key(""), task.optional, True),
            self.shapes.params,
            feed(0, task.optional),
        )
        self._reads = {
            name: inspect_term(name, term.fn, forward, self.config.train.batch_size) & task.optional
            for name, term in self.terms.items()
        }

    def init(self) -> TrainState:
        params = self.task.warm_start(jax.jit(self.task.init)(self._key("init")))
        return jax.jit(self._fresh, donate_argnames="params")(params)

    def weights(self, step: int) -> dict[str, float]:
        progress = step / self.config.train.steps
        all_terms = {
            name: schedules.weight_at(t.weight, progress) for name, t in self.terms.items()
        }
        return {name: weight for name, weight in all_terms.items() if weight}

    def reads(self, names: Iterable[str]) -> Reads:
        return frozenset().union(*(self._reads[name] for name in names))

    def objective(
        self, params: Params, batch: Any, weights: Weights, key: PRNGKeyArray, training: bool
    ) -> tuple[Scalar, Metrics]:
        """All groups' losses in one sum, in which each group can move only its own."""
        detached = jax.lax.stop_gradient(params) | {MODEL: params[MODEL]}
        forward = self.task.forward(detached, batch, key, self.reads(weights), training)
        values = {
            name: self.terms[name].fn(forward, named_key(key, f"loss/{name}")).mean()
            for name in weights
        }
        total: Any = sum(
            (weights[name] * value for name, value in values.items()), jax.numpy.zeros(())
        )
        metrics = {"loss": total} | {f"loss/{name}": value for name, value in values.items()}
        for group, side in self.side_tasks.items():
            measured = side.objective(params[group], jax.lax.stop_gradient(forward))
            metrics |= {f"{group}/{name}": value for name, value in measured.items()}
            total += measured.get("loss", 0)
        return total, metrics | self.task.measure(forward)

    def _fresh(self, params: Params) -> TrainState:
        states = {group: self.optimisers[group].init(params[group]) for group in params}
        return TrainState(params, states)

    def _update(
        self, state: TrainState, batch: Any, weights: Weights, step: int
    ) -> tuple[TrainState, Metrics]:
        key = jax.random.fold_in(self._key("train"), step)
        gradient = jax.grad(self.objective, has_aux=True)
        grads, metrics = gradient(state.params, batch, weights, key, True)
        updated = TrainState({}, {})
        for group, params in state.params.items():
            changes, updated.optimiser[group] = self.optimisers[group].update(
                grads[group], state.optimiser[group], params
            )
            updated.params[group] = optax.apply_updates(params, changes)
        return updated, metrics | {"gradient_norm": optax.tree.norm(grads[MODEL])}

    def _validate(self, params: Params, batch: Any, weights: Weights, index: int) -> Metrics:
        key = jax.random.fold_in(self._key("validation"), index)
        return self.objective(params, batch, weights, key, False)[1]

    def _key(self, name: str) -> PRNGKeyArray:
        return named_key(jax.random.key(self.config.seed), name)

    def _optimiser(self, peak: float) -> optax.GradientTransformation:
        train = self.config.train
        return optax.chain(
            optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity(),
            optax.adamw(
                schedules.learning_rate(peak, train),
                weight_decay=train.weight_decay,
                mask=lambda params: jax.tree.map(lambda leaf: leaf.ndim > 1, params),
            ),
        )
