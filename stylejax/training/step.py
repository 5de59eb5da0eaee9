"""One update: the weighted sum of a task's terms, its gradient, and each group's optimiser."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jax
import optax
from jaxtyping import PRNGKeyArray, Scalar, ScalarLike

from stylejax.keys import named_key
from stylejax.precision import precision
from stylejax.training import schedules
from stylejax.training.devices import Devices
from stylejax.training.rollouts import Roller
from stylejax.training.task import MODEL, Feed, Metrics, Params, Reads, Task
from stylejax.training.terms import Term, inspect_term

Weights = Mapping[str, ScalarLike]


class TrainState(NamedTuple):
    params: Params
    optimiser: dict[str, optax.OptState]


class Moment(NamedTuple):
    """`weights` holds just the terms in force. Their names are static and their values traced, so
    a ramp costs one more compilation, when its term first appears."""

    step: ScalarLike
    weights: Weights


class Stepper:
    """A task's compiled steps. Making one checks every term, before anything is compiled."""

    def __init__(self, task: Task, terms: Mapping[str, Term], feed: Feed) -> None:
        self.task, self.config, self.terms = task, task.config, terms
        self.devices, self.side_tasks = Devices(self.config.train), task.side_tasks()
        rates = {group: side.learning_rate for group, side in self.side_tasks.items()}
        rates[MODEL] = self.config.train.learning_rate
        self.optimisers = {group: self._optimiser(rate) for group, rate in rates.items()}

        shapes = jax.eval_shape(lambda: self._fresh(task.init(self._key("init"))))
        self._shardings = self.devices.shardings(shapes)
        self.shapes = jax.tree.map(
            lambda leaf, where: leaf.update(sharding=where), shapes, self._shardings
        )
        self.roller = Roller(task, self.devices)
        self.update = self.devices.compile(self._update, self._shardings)
        self.validate = self.devices.compile(self.devices.on_each(self._validate))

        forward = self._forward_shapes(shapes.params, feed)
        self._reads = {
            name: inspect_term(name, term.fn, forward, self.config.train.batch_size) & task.optional
            for name, term in self.terms.items()
        }

    def init(self) -> TrainState:
        params = self.task.warm_start(jax.jit(self.task.init)(self._key("init")))
        placed = jax.tree.map(
            lambda leaf, where: jax.make_array_from_callback(leaf.shape, where, leaf.__getitem__),
            jax.device_get(params),
            self._shardings.params,
        )
        return jax.jit(self._fresh, donate_argnums=0, out_shardings=self._shardings)(placed)

    def weights(self, step: int) -> dict[str, float]:
        progress = step / self.config.train.steps
        all_terms = {
            name: schedules.weight_at(t.weight, progress) for name, t in self.terms.items()
        }
        return {name: weight for name, weight in all_terms.items() if weight}

    def reads(self, names: Iterable[str]) -> Reads:
        return frozenset().union(*(self._reads[name] for name in names))

    def forward(
        self, params: Params, parts: Any, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Any:
        """The whole batch's forward pass, from this device's parts."""
        task, gather = self.task, self.devices.gather
        with precision(self.config.train.precision):
            coupled = gather(lambda part: task.couple(params, part, key, training), parts)
            return gather(
                lambda part: task.forward(params, _with(part, coupled), key, reads, training), parts
            )

    def objective(
        self, params: Params, parts: Any, weights: Weights, key: PRNGKeyArray, training: bool
    ) -> tuple[Scalar, tuple[Metrics, Any]]:
        """All groups' losses in one sum, in which each group can move only its own. With it come
        the metrics and the forward pass."""
        detached = jax.lax.stop_gradient(params) | {MODEL: params[MODEL]}
        forward = self.forward(detached, parts, key, self.reads(weights), training)
        values = {
            name: jax.numpy.mean(self.terms[name].fn(forward, named_key(key, f"loss/{name}")))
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
        return total, (metrics | self.task.measure(forward), forward)

    def _gradients(self, params: Params, parts: Any, now: Moment) -> tuple[Params, Metrics]:
        key = jax.random.fold_in(self._key("train"), now.step)
        gradient = jax.grad(self.objective, has_aux=True)
        grads, (metrics, _) = gradient(params, parts, now.weights, key, True)
        return self.devices.mean(grads), metrics

    def _update(self, state: TrainState, parts: Any, now: Moment) -> tuple[TrainState, Metrics]:
        grads, metrics = self.devices.on_each(self._gradients)(state.params, parts, now)
        updated = TrainState({}, {})
        for group, params in state.params.items():
            changes, updated.optimiser[group] = self.optimisers[group].update(
                grads[group], state.optimiser[group], params
            )
            updated.params[group] = optax.apply_updates(params, changes)
        return updated, metrics | {"gradient_norm": optax.tree.norm(grads[MODEL])}

    def _validate(self, params: Params, parts: Any, now: Moment) -> tuple[Metrics, Any]:
        key = jax.random.fold_in(self._key("validation"), now.step)
        return self.objective(params, parts, now.weights, key, False)[1]

    def _forward_shapes(self, params: Params, feed: Feed) -> Any:
        """Of the whole batch, with every optional field."""
        task, count = self.task, self.devices.share.parts

        def forward(params: Params, parts: Any) -> Any:
            def whole(own: Any) -> Any:
                return jax.tree.map(lambda leaf: leaf.repeat(count, axis=0), own)

            part, key = jax.tree.map(lambda leaf: leaf[0], parts), self._key("")
            part = _with(part, whole(task.couple(params, part, key, True)))
            return whole(task.forward(params, part, key, task.optional, True))

        blanks = self.roller.blanks(params, feed)
        return jax.eval_shape(forward, params, feed(0, task.optional, blanks))

    def _fresh(self, params: Params) -> TrainState:
        states = {group: self.optimisers[group].init(params[group]) for group in params}
        return TrainState(params, states)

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


def _with(part: Any, coupled: Any) -> Any:
    return part if coupled is None else part._replace(coupled=coupled)
