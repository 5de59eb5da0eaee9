"""AdamW, or the user's own Optax transformation, after any clipping."""

import functools

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ScalarLike

from stylejax.config.imports import import_function
from stylejax.config.schema import TrainConfig
from stylejax.errors import UserError
from stylejax.training import schedules, tracing
from stylejax.training.groups import Group
from stylejax.training.task import MODEL
from stylejax.trees import Tree

KEY = "train.optimiser"


def make_optimiser(
    train: TrainConfig, name: str, group: Group, step: ScalarLike
) -> optax.GradientTransformationExtraArgs:
    """Returns a group's optimiser at that step. Its `update` takes the loss as `value`."""
    schedule = schedules.learning_rate(group.learning_rate, train)
    # Any other group may have been idle, so its count of updates is not the run's step.
    rate = schedule if name == MODEL else lambda count: schedule(step - 1)
    if train.optimiser and group.key == MODEL:
        return _users_optimiser(train, rate)
    mask = functools.partial(jax.tree.map_with_path, _is_matrix)
    return optax.chain(_clip(train), optax.adamw(rate, weight_decay=train.weight_decay, mask=mask))


def digest_optimiser(train: TrainConfig, params: Tree) -> str:
    """Hashes the user's optimiser, at a constant rate since a run may be resumed for more steps."""
    optimiser = _users_optimiser(train, optax.constant_schedule(train.learning_rate))

    def update(params: Tree, state: optax.OptState, loss: Array) -> object:
        changes, state = optimiser.update(params, state, params, value=loss)
        return optax.apply_updates(params, changes), state

    with tracing.blaming(KEY):
        state = jax.eval_shape(optimiser.init, params)
        return tracing.digest(update, params, state, jax.ShapeDtypeStruct((), jnp.float32))


def _users_optimiser(
    train: TrainConfig, rate: optax.Schedule
) -> optax.GradientTransformationExtraArgs:
    make = import_function(str(train.optimiser), KEY)
    with tracing.blaming(KEY):
        made = make(rate)
    if not isinstance(made, optax.GradientTransformation | optax.MultiSteps):
        raise UserError(
            f"{KEY}: {train.optimiser} must return an Optax transformation, as "
            f"`optax.lion(schedule)` does, but it returned {type(made).__name__}."
        )
    # The last one only counts steps: Orbax cannot save a state that has no array.
    return optax.chain(_clip(train), made, optax.scale_by_schedule(optax.constant_schedule(1)))


def _clip(train: TrainConfig) -> optax.GradientTransformation:
    return optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity()


def _is_matrix(path: jax.tree_util.KeyPath, leaf: Array) -> bool:
    """Goes by the name too, since a bias or a scale in Flax's attention has two axes."""
    name = jax.tree_util.keystr(path[-1:], simple=True)
    return leaf.ndim > 1 and not name.endswith(("bias", "scale"))
