"""Reading a run's Orbax checkpoints, and passing over damaged ones."""

import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import orbax.checkpoint as ocp
from jaxtyping import Array, UInt32

from stylejax.errors import UserError
from stylejax.training.step import TrainState
from stylejax.training.task import Params

Statistics = dict[str, list[float]]
T = TypeVar("T")

LOSS = "validation/loss"

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    """What generation needs of a checkpoint."""

    params: Params
    statistics: Statistics


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def steps(self) -> list[int]:
        """The latest first."""
        names = [path.name for path in self.folder.glob("*/")]
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def latest(self) -> int | None:
        return max(self.steps(), default=None)

    def ranked(self) -> list[int]:
        """The best first. One saved on a signal has no loss, and comes last."""
        return sorted(self.steps(), key=self._loss)

    def resume(self, shapes: TrainState) -> tuple[int, tuple[TrainState, list[Any]]]:
        """The latest sound checkpoint's step, state and unused rollouts."""

        def read(step: int) -> tuple[TrainState, list[Any]]:
            items = self._restore(step, shapes._asdict())
            unused = self._metrics(step).get("rollouts", [])
            return TrainState(items["params"], items["optimiser"]), unused

        return self._first_sound(self.steps(), read)

    def snapshot(self, steps: Iterable[int], shapes: Params) -> tuple[int, Snapshot]:
        """The first sound one of `steps`, on this host's first device, whichever wrote it."""
        here = jax.sharding.SingleDeviceSharding(jax.local_devices()[0])
        placed = jax.tree.map(lambda leaf: leaf.update(sharding=here), shapes)

        def read(step: int) -> Snapshot:
            items = self._restore(step, {"params": placed})
            return Snapshot(items["params"], items["statistics"])

        return self._first_sound(steps, read)

    def _first_sound(self, steps: Iterable[int], read: Callable[[int], T]) -> tuple[int, T]:
        for step in steps:
            try:
                return step, read(step)
            except (MemoryError, jax.errors.JaxRuntimeError):
                raise
            # Orbax and TensorStore raise all sorts, down to a plain Exception.
            except Exception as error:
                log.warning(
                    "the checkpoint of step %d is damaged, and is passed over. (%.200s)",
                    step,
                    error,
                )
        raise UserError(
            f"every checkpoint in {self.folder} is damaged. Restore one from a copy, or delete "
            "that folder to train from the start."
        )

    def _restore(self, step: int, arrays: dict[str, Any]) -> Any:
        items: dict[str, Any] = {name: ocp.args.StandardRestore(it) for name, it in arrays.items()}
        items["statistics"] = ocp.args.JsonRestore()
        reader = ocp.Checkpointer(ocp.CompositeCheckpointHandler())
        restored = reader.restore(self.folder / str(step), args=ocp.args.Composite(**items))
        # TensorStore checks its index, but not the numbers.
        for name, saved in self._metrics(step).get("checksums", {}).items():
            if name in arrays and saved != int(checksum(restored[name])):
                raise ValueError(f"the checksum of {name} is wrong")
        return restored

    def _metrics(self, step: int) -> dict[str, Any]:
        # The file is `metadata`, or `metrics` where Orbax's own manager wrote it.
        (file,) = (self.folder / str(step) / "metrics").glob("met*")
        return json.loads(file.read_bytes())

    def _loss(self, step: int) -> float:
        try:
            return float(self._metrics(step)[LOSS])
        except (OSError, ValueError, KeyError, TypeError):
            return float("inf")


@jax.jit
def checksum(arrays: Any) -> UInt32[Array, ""]:
    """The sum of all the bits' words, which is the same however the arrays are sharded."""
    return jnp.stack([leaf.view(jnp.uint32).sum() for leaf in jax.tree.leaves(arrays)]).sum()
