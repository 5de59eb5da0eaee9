"""Parameter groups. Each has an optimiser of its own, and the steps in which it trains.

No gradient is computed for an idle group, and its parameters and optimiser state stay as they are.
"""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxtyping import ScalarLike

from stylejax.training.task import MODEL, TERM, Params, Reads, Task
from stylejax.training.terms import Term
from stylejax.trees import Tree


class Group(NamedTuple):
    """The parameters `params[key]` or, if it names `parts`, just those entries of them.

    It trains at `steps` but, if it names `terms`, only while one of them has a weight. It ends
    with its mean over the last `averaged` of them.
    """

    key: str
    learning_rate: float
    parts: tuple[str, ...] = ()
    steps: range = range(sys.maxsize)
    terms: tuple[str, ...] | None = None
    averaged: int = 0

    def is_needed(self, weights: Mapping[str, ScalarLike]) -> Any:
        """Returns whether the group's terms let it train. The weights may be traced."""
        return self.terms is None or sum(weights.get(name, 0) != 0 for name in self.terms) > 0

    def select(self, params: Params) -> Tree:
        """Returns this group's share of all the parameters."""
        tree = params[self.key]
        return {part: tree[part] for part in self.parts} if self.parts else tree

    def replace(self, params: Params, share: Tree) -> Params:
        """Returns all the parameters, with this group's share replaced."""
        return params | {self.key: params[self.key] | share if self.parts else share}


def find_groups(
    task: Task, terms: Mapping[str, Term], reads: Mapping[str, Reads]
) -> dict[str, Group]:
    """Returns a group for the model or for each of its stages, each side task, and each term with
    parameters. `reads` has the fields that each term reads."""
    rate = task.config.train.learning_rate
    groups = {
        f"{MODEL}/{name}": Group(
            MODEL, stage.learning_rate or rate, stage.trains, stage.steps, averaged=stage.averaged
        )
        for name, stage in task.stages().items()
    } or {MODEL: Group(MODEL, rate)}
    for key, side in task.side_tasks().items():
        readers = tuple(name for name in terms if side.needs in reads[name])
        groups[key] = Group(key, side.learning_rate, terms=readers if side.needs else None)
    for name, term in terms.items():
        if term.init:
            groups[TERM + name] = Group(TERM + name, term.learning_rate or rate, terms=(name,))
    return groups
