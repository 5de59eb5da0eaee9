"""One update: the weighted sum of a task's terms, its gradient, and each group's optimiser.

The update is compiled once for each stage. The seed, the step and the terms' weights are its
arguments, so a term that comes into force, and a group that waits for it, need no new program.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray, Scalar, ScalarLike

from stylejax.errors import UserError
from stylejax.keys import named_key
from stylejax.precision import as_frozen, precision
from stylejax.training import optimisers
from stylejax.training.devices import Devices
from stylejax.training.groups import find_groups
from stylejax.training.rollouts import RolloutSampler, with_rollouts
from stylejax.training.task import (
    FROZEN,
    MODEL,
    TERM,
    DataLoader,
    Forward,
    Metrics,
    Params,
    Parts,
    Reads,
    Rollouts,
    Task,
)
from stylejax.training.terms import Term, digest_term, flatten_parameters, inspect_term
from stylejax.trees import Tree

# Each term's weight at one step. A term of weight 0 is idle.
Weights = Mapping[str, ScalarLike]


class TrainState(NamedTuple):
    params: Params
    optimiser: dict[str, optax.OptState]


@jax.tree_util.register_static
class _ActiveGroups(frozenset[str]):
    """The names of the groups that may train at a step. JAX compiles a program for each set."""


class _Inputs(NamedTuple):
    """What a compiled step takes besides the state and the batch. None of it is donated."""

    frozen: Params
    seed: ScalarLike
    step: ScalarLike
    weights: Weights
    rollouts: Rollouts
    active: frozenset[str] = _ActiveGroups()


class Trainer:
    """A task's compiled steps. The constructor checks every term, before anything is compiled."""

    def __init__(self, task: Task, terms: Mapping[str, Term], loader: DataLoader) -> None:
        self.task, self.config, self.terms, self._loader = task, task.config, dict(terms), loader
        train = self.config.train
        self.devices, self.side_tasks = Devices(train), task.side_tasks()
        self._on_each = partial(self.devices.on_each, layers=task.layer_paths)
        self.frozen: Params = {FROZEN: self._pretrained()} if task.freezes else {}

        params = jax.eval_shape(self._fresh_params, 0, None)
        if not isinstance(params, dict) or params.keys() != {MODEL, *self.side_tasks}:
            raise UserError(
                f'{type(task).__name__}.init must return {{"{MODEL}": parameters}}, with a further '
                "key for each of its side tasks."
            )
        self.sampler = RolloutSampler(task, self.devices, self.frozen, params, loader)
        forward = self._forward_shapes(params)

        self._term_shapes: Params = {}
        self._reads: dict[str, Reads] = {}
        # Hashes of users' functions tell a resumed run whether they still compute the same.
        self.digests: dict[str, str] = {}
        for name, term in terms.items():
            if term.init:
                term, self._term_shapes[TERM + name] = flatten_parameters(name, term, forward)
                self.terms[name] = term
            extra = _term_parameters(self._term_shapes, name)
            self._reads[name] = inspect_term(name, term.fn, forward, train.batch_size, *extra)
            if name in self.config.loss and self.config.loss[name].fn:
                self.digests[name] = digest_term(name, term.fn, forward, self._reads[name], *extra)
        if train.optimiser:
            self.digests[optimisers.KEY] = optimisers.digest_optimiser(train, params[MODEL])
        self.groups = find_groups(task, terms, self._reads)

        shapes = jax.eval_shape(self._state, params)
        self._shardings = self.devices.shardings(shapes)
        self.shapes = jax.tree.map(
            lambda leaf, where: leaf.update(sharding=where), shapes, self._shardings
        )
        self.compiled = self.devices.compile(self._update, self._shardings)
        self._compiled_validate = self.devices.compile(self._on_each(self._validate))

    def init(self, start: Params | None = None) -> TrainState:
        """Returns the first state. Parameters that `start` has are taken from it."""

        def init(seed: Array, pretrained: Tree | None, start: Params) -> TrainState:
            return self._state(self._fresh_params(seed, pretrained) | start)

        start = jax.device_put(start or {}, self.devices.whole)
        pretrained = None if MODEL in start else self.frozen.get(FROZEN) or self._pretrained()
        state = jax.jit(init, out_shardings=self._shardings)(self.config.seed, pretrained, start)
        if missing := self._term_shapes.keys() - start.keys():
            parts = self.devices.place(self._loader(0, self.task.optional))
            compiled = self.devices.compile(self._on_each(self._init_terms))
            made = compiled(state.params, parts, self.inputs(0, {}, self.sampler.blanks))
            for group in sorted(missing):
                state.params[group] = jax.device_put(made[group], self._shardings.params[group])
        return state

    def weights(self, step: int) -> dict[str, float]:
        """Returns each term's weight at that step. A stage's terms are left out at other steps.

        So is a term that needs rollouts, while it is idle. Their passes then take no room.
        """
        progress, stages = step / self.config.train.steps, self.task.stages().values()
        idle = {name for stage in stages if step not in stage.steps for name in stage.terms}
        in_stage = [name for name in self.terms if name not in idle]
        weights = {name: self.terms[name].weight_at(progress) for name in in_stage}
        cheap = [name for name in weights if self._reads[name].isdisjoint(self.task.rolled_out)]
        return {name: weight for name, weight in weights.items() if weight or name in cheap}

    def active_groups(self, step: int) -> frozenset[str]:
        """Returns the names of the groups that may train at that step."""
        return _ActiveGroups(name for name, group in self.groups.items() if step in group.steps)

    def reads(self, names: Iterable[str]) -> Reads:
        """Returns the optional fields that those terms read."""
        return frozenset().union(*(self._reads[name] for name in names)) & self.task.optional

    def inputs(self, step: int, weights: Weights, rollouts: Rollouts) -> _Inputs:
        """Returns the argument that `compiled` takes after the state and the batch."""
        active = self.active_groups(step)
        return _Inputs(self.frozen, self.config.seed, step, weights, rollouts, active)

    def update(
        self, state: TrainState, parts: Parts, rollouts: Rollouts, step: int, weights: Weights
    ) -> tuple[TrainState, Metrics]:
        """Takes one step. The state is donated, so only the returned one can be used afterwards."""
        state, metrics = self.compiled(state, parts, self.inputs(step, weights, rollouts))
        return state, self._without_idle(metrics, weights)

    def validate(
        self, params: Params, parts: Parts, rollouts: Rollouts, index: int, weights: Weights
    ) -> tuple[Metrics, Forward]:
        """Returns the metrics and the forward pass of one validation batch."""
        inputs = _Inputs(self.frozen, self.config.seed, index, weights, rollouts)
        metrics, forward = self._compiled_validate(params, parts, inputs)
        return self._without_idle(metrics, weights), forward

    def objective(
        self, params: Params, parts: Parts, weights: Weights, key: PRNGKeyArray, training: bool
    ) -> tuple[Scalar, tuple[Metrics, Forward]]:
        """Returns the total loss, with the metrics and the whole batch's forward pass.

        The side tasks' losses are in the total, but their gradients reach only their own groups.
        """
        reads = self.reads(weights)
        forward = self._forward(params, parts, key, reads, training)
        values = {name: self._term(name, weights[name], params, forward, key) for name in weights}
        total: Any = sum((weights[name] * value for name, value in values.items()), 0.0)
        metrics = {"loss": total} | {f"loss/{name}": value for name, value in values.items()}
        for group, side in self.side_tasks.items():
            if side.needs in (None, *reads):
                measure = partial(side.objective, params[group], jax.lax.stop_gradient(forward))
                measured = _or_zeros(self.groups[group].is_needed(weights), measure)
                metrics |= {f"{group}/{name}": value for name, value in measured.items()}
                total += measured["loss"]
        return total, (metrics | self.task.measure(forward), forward)

    def _forward(
        self, params: Params, parts: Parts, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        """Returns the whole batch's forward pass. Only the model gets a gradient through it."""
        task, size = self.task, self.config.train.batch_size
        detached = jax.lax.stop_gradient(params) | {MODEL: params[MODEL]}

        def gather(compute: Callable[[Parts], Any]) -> Any:
            """Gathers all parts, and drops the examples that only pad the last ones."""
            return jax.tree.map(lambda leaf: leaf[:size], self.devices.gather(compute, parts))

        def forward(part: Parts) -> Forward:
            return task.forward(detached, _with_coupled(part, coupled), key, reads, training)

        with precision(self.config.train.precision):
            coupled = gather(lambda part: task.couple(detached, part, key, training))
            return gather(forward)

    def _term(
        self, name: str, weight: ScalarLike, params: Params, forward: Forward, key: PRNGKeyArray
    ) -> Scalar:
        def value() -> Scalar:
            arguments = named_key(key, f"loss/{name}"), *_term_parameters(params, name)
            with jax.default_matmul_precision("highest"):
                return jnp.mean(self.terms[name].fn(forward, *arguments), dtype=jnp.float32)

        # An idle term may be NaN, and 0 times that would still be NaN.
        return _or_zeros(weight != 0, value)

    def _select(self, names: Iterable[str], params: Params) -> Params:
        """Returns the parameters of each of those groups."""
        return {name: self.groups[name].select(params) for name in sorted(names)}

    def _replace(self, params: Params, by_group: Params) -> Params:
        """Returns all the parameters, with those of some groups replaced."""
        for name, share in by_group.items():
            params = self.groups[name].replace(params, share)
        return params

    def _gradients(self, params: Params, parts: Parts, inputs: _Inputs) -> tuple[Params, Metrics]:
        """Returns the gradient of each active group, and the metrics."""
        key = jax.random.fold_in(named_key(jax.random.key(inputs.seed), "train"), inputs.step)
        parts = with_rollouts(parts, inputs.rollouts)

        def loss(trained: Params) -> tuple[Scalar, tuple[Metrics, Forward]]:
            whole = self._replace(params, trained) | inputs.frozen
            return self.objective(whole, parts, inputs.weights, key, True)

        gradients, (metrics, _) = jax.grad(loss, has_aux=True)(self._select(inputs.active, params))
        return self.devices.mean(gradients), metrics

    def _update(
        self, state: TrainState, parts: Parts, inputs: _Inputs
    ) -> tuple[TrainState, Metrics]:
        """Returns the state after each active group's optimiser takes a step, and the metrics."""
        select = partial(self._select, inputs.active)
        differentiate = self._on_each(self._gradients, trained=select)
        gradients, metrics = differentiate(state.params, parts, inputs)

        def descend(name: str, params: Tree, moments: optax.OptState) -> tuple[Tree, Any]:
            optimiser, loss = self._optimiser(name, inputs.step), metrics["loss"]
            changes, moments = optimiser.update(gradients[name], moments, params, value=loss)
            return optax.apply_updates(params, changes), moments

        trained, moments = select(state.params), dict(state.optimiser)
        for name in trained:
            # An idle step must not count, or it would use up Adam's bias correction.
            needed = self.groups[name].is_needed(inputs.weights)
            trained[name], moments[name] = _cond(
                needed, partial(descend, name), lambda *same: same, trained[name], moments[name]
            )
        of_model = [gradients[name] for name in trained if self.groups[name].key == MODEL]
        metrics["gradient_norm"] = optax.tree.norm(of_model)
        return TrainState(self._replace(state.params, trained), moments), metrics

    def _validate(self, params: Params, parts: Parts, inputs: _Inputs) -> tuple[Metrics, Forward]:
        key = jax.random.fold_in(named_key(jax.random.key(inputs.seed), "validation"), inputs.step)
        parts = with_rollouts(parts, inputs.rollouts)
        return self.objective(params | inputs.frozen, parts, inputs.weights, key, False)[1]

    def _without_idle(self, metrics: Metrics, weights: Weights) -> Metrics:
        """Drops the metrics of idle terms, and of the rollouts and groups that wait for them."""
        active = {name for name, weight in weights.items() if weight}
        idle = self.task.optional - self.reads(active)
        idle |= {name for name, group in self.groups.items() if not group.is_needed(weights)}

        def shown(kind: str, _: str, name: str) -> bool:
            return name in active if kind == "loss" and name else idle.isdisjoint((kind, name))

        return {key: value for key, value in metrics.items() if shown(*key.partition("/"))}

    def _forward_shapes(self, params: Params) -> Forward:
        """Returns the shapes of the whole batch's forward pass, with every optional field."""
        task, size, shard = self.task, self.config.train.batch_size, self.devices.shard
        # A batch that is never cut may have arrays of fewer rows.
        rows = range(1, size + 1) if shard.parts == 1 else [shard.examples(size)]
        allowed = {(count,) for count in rows}

        def forward(params: Params, parts: Parts, rollouts: Rollouts) -> Any:
            def as_whole_batch(rows: Any) -> Any:
                return jax.tree.map(lambda leaf: leaf[:1].repeat(size, axis=0), rows)

            part = jax.tree.map(lambda leaf: leaf[0], with_rollouts(parts, rollouts))
            key = jax.random.key(0)
            part = _with_coupled(part, as_whole_batch(task.couple(params, part, key, True)))
            result = task.forward(params, part, key, task.optional, True)
            found = {jnp.shape(leaf)[:1] for leaf in jax.tree.leaves(result)}
            if not (hasattr(result, "_fields") and found <= allowed):
                raise UserError(
                    f"{type(task).__name__}.forward must return a named tuple, whose every array "
                    "has a row per example."
                )
            return as_whole_batch(result)

        batch = self._loader(0, task.optional), self.sampler.blanks
        return jax.eval_shape(forward, params | self.frozen, *batch)

    def _pretrained(self) -> Any:
        dtype = self.config.train.precision if self.task.freezes else "float32"
        return self.task.pretrained(lambda tensor: self.devices.put(as_frozen(tensor, dtype)))

    def _fresh_params(self, seed: Array, pretrained: Tree | None) -> Params:
        params = self.task.init(named_key(jax.random.key(seed), "init"))
        return params if pretrained is None else self.task.warm_start(params, pretrained)

    def _init_terms(self, params: Params, parts: Parts, inputs: _Inputs) -> Params:
        """Initialises the terms' parameters from the first batch's forward pass.

        That pass costs nothing if only its shapes are read.
        """
        key = named_key(jax.random.key(inputs.seed), "init")
        parts = with_rollouts(parts, inputs.rollouts)
        forward = self._forward(params | inputs.frozen, parts, key, self.task.optional, False)
        return {
            TERM + name: term.init(forward, named_key(key, TERM + name))
            for name, term in self.terms.items()
            if term.init
        }

    def _state(self, params: Params) -> TrainState:
        """Returns a state with fresh optimisers, and zeros for any term that `params` lacks."""
        params = jax.tree.map(jnp.zeros_like, self._term_shapes) | params
        shares = self._select(self.groups, params)
        moments = {name: self._optimiser(name, 1).init(share) for name, share in shares.items()}
        return TrainState(params, moments)

    def _optimiser(self, name: str, step: ScalarLike) -> optimisers.Optimiser:
        """Returns a group's optimiser at that step. Its `update` takes the loss as `value`."""
        train, group = self.config.train, self.groups[name]
        # A stage has the whole schedule within its own steps.
        steps = group.steps if group.parts else range(1, train.steps + 1)
        schedule = optimisers.learning_rate(group.learning_rate, train, len(steps))
        make = optimisers.users if train.optimiser and group.key == MODEL else optimisers.adamw
        # Any other group may have been idle, so its count of updates is not the run's step.
        optimiser = make(
            train, schedule if name == MODEL else lambda count: schedule(step - steps.start)
        )
        if group.averaged:
            return optax.chain(optimiser, optimisers.averaging(steps[-group.averaged :], step))
        return optimiser


def _cond(condition: Any, then: Callable[..., Any], otherwise: Any, *operands: Any) -> Any:
    """Calls `jax.lax.cond`, unless the condition is known to hold and so needs no branch."""
    if condition is True:
        return then(*operands)
    return jax.lax.cond(condition, then, otherwise, *operands)


def _or_zeros(condition: Any, compute: Callable[[], Any]) -> Any:
    """Calls `compute` only if the condition holds, and otherwise returns zeros in its shapes."""
    return _cond(condition, compute, lambda: optax.tree.zeros_like(jax.eval_shape(compute)))


def _term_parameters(params: Params, name: str) -> list[Tree]:
    """Returns the arguments that a term takes after its key: its parameters, or none."""
    return [params[TERM + name]] if TERM + name in params else []


def _with_coupled(part: Parts, coupled: object) -> Parts:
    return part if coupled is None else part._replace(coupled=coupled)
