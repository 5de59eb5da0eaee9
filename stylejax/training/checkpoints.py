"""Orbax checkpoints: the two latest, and the best by validation loss."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import orbax.checkpoint as ocp
from orbax.checkpoint import checkpoint_managers as policies

from stylejax.training.step import TrainState
from stylejax.training.task import Params

Statistics = dict[str, list[float]]


class Snapshot(NamedTuple):
    """What generation needs of a checkpoint."""

    params: Params
    statistics: Statistics


class Checkpoints:
    def __init__(self, folder: Path, writable: bool = False) -> None:
        keep = [
            policies.LatestN(n=2),
            policies.BestN(get_metric_fn=_validation_loss, reverse=True, n=1),
        ]
        options = ocp.CheckpointManagerOptions(
            best_fn=_validation_loss,
            best_mode="min",
            preservation_policy=policies.AnyPreservationPolicy(keep),
            enable_async_checkpointing=False,
            cleanup_tmp_directories=writable,
            create=writable,
        )
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    def latest(self) -> int | None:
        return self._manager.latest_step()

    def best(self) -> int | None:
        return self._manager.best_step()

    def save(self, step: int, state: TrainState, statistics: Statistics, loss: float) -> None:
        items = ocp.args.Composite(
            params=ocp.args.StandardSave(state.params),
            optimiser=ocp.args.StandardSave(state.optimiser),
            statistics=ocp.args.JsonSave(statistics),
        )
        self._manager.save(step, args=items, metrics={"validation/loss": loss}, force=True)

    def restore(self, step: int, shapes: TrainState) -> TrainState:
        items = ocp.args.Composite(params=_here(shapes.params), optimiser=_here(shapes.optimiser))
        restored = self._manager.restore(step, args=items)
        return TrainState(restored["params"], restored["optimiser"])

    def snapshot(self, step: int, shapes: Params) -> Snapshot:
        items = ocp.args.Composite(params=_here(shapes), statistics=ocp.args.JsonRestore())
        restored = self._manager.restore(step, args=items)
        return Snapshot(restored["params"], restored["statistics"])


def _here(shapes: Any) -> ocp.args.StandardRestore:
    """Restore onto this machine's device, whichever devices wrote the checkpoint."""
    sharding = jax.sharding.SingleDeviceSharding(jax.local_devices()[0])
    return ocp.args.StandardRestore(
        jax.tree.map(
            lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding), shapes
        )
    )


def _validation_loss(metrics: dict[str, float]) -> float:
    return metrics["validation/loss"]
