"""One update: the weighted sum of a task's terms, its gradient, and each group's optimiser.

A run has one compiled update. The seed, the step and the terms' weights are its arguments.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray, Scalar, ScalarLike

from stylejax.keys import named_key
from stylejax.precision import precision
from stylejax.training import schedules
from stylejax.training.devices import Devices
from stylejax.training.rollouts import RolloutSampler
from stylejax.training.task import FROZEN, MODEL, Feed, Metrics, Params, Reads, Task
from stylejax.training.terms import Term, digest_term, inspect_term
from stylejax.trees import Tree

# A term of weight 0 is idle.
Weights = Mapping[str, ScalarLike]


class TrainState(NamedTuple):
    params: Params
    optimiser: dict[str, optax.OptState]


class _Inputs(NamedTuple):
    frozen: Params
    seed: ScalarLike
    step: ScalarLike
    weights: Weights


class Trainer:
    """A task's compiled steps. Making one checks every term, before anything is compiled."""

    def __init__(self, task: Task, terms: Mapping[str, Term], feed: Feed) -> None:
        self.task, self.config, self.terms = task, task.config, terms
        self.devices, self.side_tasks = Devices(self.config.train), task.side_tasks()
        self.frozen: Params = {FROZEN: self._pretrained()} if task.freezes else {}

        shapes = jax.eval_shape(self._init, 0, None)
        self._shardings = self.devices.shardings(shapes)
        self.shapes = jax.tree.map(
            lambda leaf, where: leaf.update(sharding=where), shapes, self._shardings
        )
        self.sampler = RolloutSampler(task, self.devices, self.frozen, shapes.params, feed)
        self._compiled_update = self.devices.compile(self._update, self._shardings)
        self._compiled_validate = self.devices.compile(self.devices.on_each(self._validate))

        forward, size = self._forward_shapes(shapes.params, feed), self.config.train.batch_size
        self._reads = {name: inspect_term(name, it.fn, forward, size) for name, it in terms.items()}
        # Of users' terms, so that resuming can tell whether they still compute the same.
        self.digests = {
            name: digest_term(name, terms[name].fn, forward, self._reads[name])
            for name, term in self.config.loss.items()
            if term.fn and name in terms
        }

    def init(self) -> TrainState:
        pretrained = self.frozen.get(FROZEN) or self._pretrained()
        return jax.jit(self._init, out_shardings=self._shardings)(self.config.seed, pretrained)

    def weights(self, step: int) -> dict[str, float]:
        progress = step / self.config.train.steps
        return {
            name: float(schedules.weight_at(it.weight, progress)) for name, it in self.terms.items()
        }

    def reads(self, names: Iterable[str]) -> Reads:
        """The optional fields that those terms read."""
        return frozenset().union(*(self._reads[name] for name in names)) & self.task.optional

    def update(
        self, state: TrainState, parts: Any, step: int, weights: Mapping[str, float]
    ) -> tuple[TrainState, Metrics]:
        """The new state is in the old one's memory."""
        inputs = _Inputs(self.frozen, self.config.seed, step, weights)
        state, metrics = self._compiled_update(state, parts, inputs)
        return state, self._in_force(metrics, weights)

    def validate(
        self, params: Params, parts: Any, index: int, weights: Mapping[str, float]
    ) -> tuple[Metrics, Any]:
        """The metrics, and the forward pass."""
        inputs = _Inputs(self.frozen, self.config.seed, index, weights)
        metrics, forward = self._compiled_validate(params, parts, inputs)
        return self._in_force(metrics, weights), forward

    def objective(
        self, params: Params, parts: Any, weights: Weights, key: PRNGKeyArray, training: bool
    ) -> tuple[Scalar, tuple[Metrics, Any]]:
        """All groups' losses in one sum, in which each group can move only its own. With it come
        the metrics and the whole batch's forward pass."""
        task, gather, reads = self.task, self._gather, self.reads(weights)
        detached = jax.lax.stop_gradient(params) | {MODEL: params[MODEL]}
        with precision(self.config.train.precision):
            coupled = gather(lambda part: task.couple(detached, part, key, training), parts)
            forward = gather(
                lambda part: task.forward(detached, _with(part, coupled), key, reads, training),
                parts,
            )
        values = {name: self._term(name, weight, forward, key) for name, weight in weights.items()}
        total: Any = sum(weights[name] * value for name, value in values.items())
        metrics = {"loss": total} | {f"loss/{name}": value for name, value in values.items()}
        for group, side in self.side_tasks.items():
            if side.needs in (None, *reads):
                measured = side.objective(params[group], jax.lax.stop_gradient(forward))
                metrics |= {f"{group}/{name}": value for name, value in measured.items()}
                total += measured["loss"]
        return total, (metrics | task.measure(forward), forward)

    def _gather(self, compute: Callable[[Any], Any], parts: Any) -> Any:
        """Without the examples that only fill the last parts."""
        size = self.config.train.batch_size
        return jax.tree.map(lambda leaf: leaf[:size], self.devices.gather(compute, parts))

    def _term(self, name: str, weight: ScalarLike, forward: Any, key: PRNGKeyArray) -> Scalar:
        def value() -> Scalar:
            with jax.default_matmul_precision("highest"):
                found = self.terms[name].fn(forward, named_key(key, f"loss/{name}"))
            return jnp.mean(found, dtype=jnp.float32)

        # An idle term may be reading blanks, and 0 times its NaN would still be NaN.
        return jax.lax.cond(weight != 0, value, lambda: jnp.zeros(()))

    def _gradients(self, params: Params, parts: Any, given: _Inputs) -> tuple[Params, Metrics]:
        key = jax.random.fold_in(named_key(jax.random.key(given.seed), "train"), given.step)
        grads, (metrics, _) = jax.grad(
            lambda own: self.objective(own | given.frozen, parts, given.weights, key, True),
            has_aux=True,
        )(params)
        return self.devices.mean(grads), metrics

    def _update(self, state: TrainState, parts: Any, given: _Inputs) -> tuple[TrainState, Metrics]:
        grads, metrics = self.devices.on_each(self._gradients)(state.params, parts, given)
        updated = TrainState({}, {})
        for group, params in state.params.items():
            before = params, state.optimiser[group]
            optimiser = self._optimiser(group, given.step)
            changes, moments = optimiser.update(grads[group], before[1], params)
            after = optax.apply_updates(params, changes), moments
            if group != MODEL and (field := self.side_tasks[group].needs):
                # An idle step must not count, or Adam's bias correction would be used up.
                readers = [it != 0 for at, it in given.weights.items() if field in self._reads[at]]
                after = optax.tree.where(jnp.array(readers).any(), after, before)
            updated.params[group], updated.optimiser[group] = after
        return updated, metrics | {"gradient_norm": optax.tree.norm(grads[MODEL])}

    def _validate(self, params: Params, parts: Any, given: _Inputs) -> tuple[Metrics, Any]:
        key = jax.random.fold_in(named_key(jax.random.key(given.seed), "validation"), given.step)
        return self.objective(params | given.frozen, parts, given.weights, key, False)[1]

    def _in_force(self, metrics: Metrics, weights: Mapping[str, float]) -> Metrics:
        """Less those of idle terms, and of the rollouts and side tasks that wait for them."""
        active = {name for name, weight in weights.items() if weight}
        idle = self.task.optional - self.reads(active)
        idle |= {group for group, side in self.side_tasks.items() if side.needs in idle}

        def shown(kind: str, _: str, name: str) -> bool:
            return name in active if kind == "loss" and name else idle.isdisjoint((kind, name))

        return {key: value for key, value in metrics.items() if shown(*key.partition("/"))}

    def _forward_shapes(self, params: Params, feed: Feed) -> Any:
        """Of the whole batch, with every optional field."""
        task, size = self.task, self.config.train.batch_size

        def forward(params: Params, parts: Any) -> Any:
            def whole(own: Any) -> Any:
                return jax.tree.map(lambda leaf: leaf[:1].repeat(size, axis=0), own)

            part, key = jax.tree.map(lambda leaf: leaf[0], parts), jax.random.key(0)
            part = _with(part, whole(task.couple(params, part, key, True)))
            return whole(task.forward(params, part, key, task.optional, True))

        parts = feed(0, task.optional, self.sampler.blanks)
        return jax.eval_shape(forward, params | self.frozen, parts)

    def _pretrained(self) -> Any:
        return jax.device_put(self.task.pretrained(), self.devices.whole)

    def _init(self, seed: Array, pretrained: Tree | None) -> TrainState:
        params = self.task.init(named_key(jax.random.key(seed), "init"))
        params = params if pretrained is None else self.task.warm_start(params, pretrained)
        return TrainState(
            params, {at: self._optimiser(at, 1).init(it) for at, it in params.items()}
        )

    def _optimiser(self, group: str, step: ScalarLike) -> optax.GradientTransformation:
        """Its rate follows the run's steps, and not its own, of which a side task takes fewer."""
        train = self.config.train
        peak = train.learning_rate if group == MODEL else self.side_tasks[group].learning_rate
        return optax.chain(
            optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity(),
            optax.adamw(
                lambda _: schedules.learning_rate(peak, train)(step - 1),
                weight_decay=train.weight_decay,
                mask=functools.partial(jax.tree.map_with_path, _is_matrix),
            ),
        )


def _is_matrix(path: jax.tree_util.KeyPath, leaf: Array) -> bool:
    """Stacked by layer, a bias or a norm's scale has two axes as well."""
    return leaf.ndim > 1 and not jax.tree_util.keystr(path[-1:], simple=True).endswith(
        ("bias", "scale")
    )


def _with(part: Any, coupled: Any) -> Any:
    return part if coupled is None else part._replace(coupled=coupled)
