"""What the model writes at each validation, logged and kept in `samples.jsonl`."""

import logging
from pathlib import Path
from typing import Any

from stylejax.data.sources import Corpora
from stylejax.run import Run
from stylejax.training.journal import Journal

_CONTEXTS = 4

log = logging.getLogger(__name__)


class Preview:
    def __init__(self, folder: Path, resumed_step: int, corpora: Corpora) -> None:
        self._journal = Journal(folder / "samples.jsonl", resumed_step)
        held_out = list(dict.fromkeys(pair.context for pair in corpora["dialogue"]["validation"]))
        self._contexts = held_out[:: max(1, len(held_out) // _CONTEXTS)][:_CONTEXTS]

    def replies(self, run: Run) -> None:
        strengths = 0.0, run.config.decode.strength
        replies = {strength: run.respond(self._contexts, strength) for strength in strengths}
        for at, context in enumerate(self._contexts):
            log.info("  > %s", context[-1])
            for strength, texts in replies.items():
                log.info("    %-4g %s", strength, texts[at])
                record = {"context": context, "strength": strength, "response": texts[at]}
                self._journal.write(run.step, record)

    def rollouts(self, step: int, rollouts: list[dict[str, Any]]) -> None:
        for rollout in rollouts:
            route = " -> ".join(rollout["route"])
            log.info("  %s, weight %.2f: %s", rollout["term"], rollout["weight"], route)
            self._journal.write(step, rollout)
