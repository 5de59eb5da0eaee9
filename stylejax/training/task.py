"""What the trainer needs from a method."""

import abc
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, TypeAlias

from jaxtyping import Array, Float, PRNGKeyArray, Scalar

from stylejax.config.schema import Config
from stylejax.data.batching.batches import Sentences
from stylejax.trees import Place, Tree

# The terms train the parameters under this key. Any other belongs to a `SideTask` or to a term.
MODEL = "model"

# The pretrained weights under this key are read, but never differentiated, donated or saved.
FROZEN = "frozen"

# A key with this prefix holds one term's own parameters.
TERM = "loss/"

# These are a method's own named tuples: its batch, cut into parts, and its forward pass.
Parts: TypeAlias = Any
Forward: TypeAlias = Any

# The parameters are held under the keys above.
Params = dict[str, Tree]
Metrics = dict[str, Scalar]
PerExample = Float[Array, " batch"]

# These are the names of those optional fields of a forward pass that some term reads.
Reads = frozenset[str]

# Sampled text is keyed by the field that needs it. Each example has a sentence for each hop.
Rollouts = Mapping[str, Sentences]

# A term takes the forward pass and a key, and returns a value per example or a scalar.
TermFn = Callable[[Forward, PRNGKeyArray], Array]

# A data loader takes a step and the fields that are read, and returns this host's parts of that
# step's batch, stacked. A part is a named tuple with at least its `rows` and each one's
# `example_index` in the whole batch. The step fills in `rollouts`.
DataLoader = Callable[[int, Reads], Parts]


class SideTask(NamedTuple):
    """A classifier or discriminator, trained beside the model with an optimiser of its own.

    `objective` maps its parameter group and the detached forward pass to metrics, of which "loss"
    is minimised. If it `needs` an optional field, it waits while no term in force reads that.
    """

    objective: Callable[[Tree, Forward], Metrics]
    learning_rate: float
    needs: str | None = None


class TrainingStage(NamedTuple):
    """The `steps`, counted from 1, in which an optimiser of its own trains a part of the model.

    `trains` names that part's entries of `params["model"]`. The `terms` are idle at other steps.
    With no `learning_rate` of its own, it has the run's. It ends with the mean of its weights
    after each of its last `averaged` steps.
    """

    steps: range
    trains: tuple[str, ...]
    terms: tuple[str, ...] = ()
    learning_rate: float | None = None
    averaged: int = 0


class Task(abc.ABC):
    """The parameters, forward pass and loss terms that the trainer optimises.

    `roll_out`, `couple` and `forward` see one part of a batch, and return a row per example.
    """

    config: Config

    # The `optional` fields of the forward pass are computed only if a term reads them. Those that
    # need rollouts are `rolled_out`.
    optional: ClassVar[Reads] = frozenset()
    rolled_out: ClassVar[Reads] = frozenset()

    # This says whether the `pretrained` weights stay in use, as the group `FROZEN`.
    freezes = False

    # This matches the paths of a transformer's layers, which `train.shard` gathers one at a time.
    layer_paths: ClassVar[str | None] = None

    # This metric's lowest validation value marks the best checkpoint. If it is None, the latest is.
    selection: ClassVar[str | None] = "loss"

    @classmethod
    @abc.abstractmethod
    def terms(cls, config: Config) -> Mapping[str, TermFn]:
        """Returns the built-in terms by name."""

    @abc.abstractmethod
    def init(self, key: PRNGKeyArray) -> Params:
        """Returns fresh parameters for the model and for each side task."""

    def stages(self) -> dict[str, TrainingStage]:
        """Returns the stages by name. With none, the whole model trains at every step."""
        return {}

    def pretrained(self, place: Place) -> Tree | None:
        """Returns the weights to start from, if there are any."""
        return None

    def warm_start(self, params: Params, pretrained: Tree) -> Params:
        """Puts pretrained weights into fresh parameters, if it trains them. It is traced."""
        return params

    def roll_out(self, name: str, params: Params, rows: Any, keys: PRNGKeyArray) -> Sentences:
        """Samples the text that the field `name` needs, with a key per example and no gradient."""
        raise NotImplementedError

    def couple(self, params: Params, batch: Parts, key: PRNGKeyArray, training: bool) -> Any:
        """Returns rows to gather from all parts, which `forward` gets as `batch.coupled`."""
        return None

    @abc.abstractmethod
    def forward(
        self, params: Params, batch: Parts, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> Forward:
        """Returns a named tuple that all terms read. Optional fields not in `reads` are None."""

    def side_tasks(self) -> dict[str, SideTask]:
        """Returns the side tasks, by the key of their parameters."""
        return {}

    def measure(self, forward: Forward) -> Metrics:
        """Returns further scalars to log beside the terms."""
        return {}
