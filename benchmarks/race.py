"""Ours and its peers take turns on the same batches."""

import dataclasses
import itertools
import statistics
from collections.abc import Iterator, Mapping
from typing import Any

from benchmarks.exchange import Timed

OURS = "ours"

Result = dict[str, Any]

_MOST_COMPILATIONS = 8


@dataclasses.dataclass
class Race:
    """`jobs` and each side's `laps` are those that count, in the same order."""

    block: int
    jobs: list[Any]
    laps: dict[str, list[Timed]]
    warmup: dict[str, float]
    recompilations: int = 0

    def seconds(self, side: str) -> list[float]:
        return [lap.seconds for lap in self.laps[side]]

    def result(self, peer: str) -> Result:
        """Mean seconds a batch. The ratio's range is over blocks."""
        ours, theirs = self.seconds(OURS), self.seconds(peer)
        blocks = [slice(at, at + self.block) for at in range(0, len(ours), self.block)]
        ratios = [sum(theirs[block]) / sum(ours[block]) for block in blocks]
        return {
            "ours": statistics.fmean(ours),
            "peer": statistics.fmean(theirs),
            "ratio": sum(theirs) / sum(ours),
            "ratio_range": [min(ratios), max(ratios)],
            "batches": len(ours),
            "ours_seconds": ours,
            "peer_seconds": theirs,
            "ours_warmup": self.warmup[OURS],
            "peer_warmup": self.warmup[peer],
            "recompilations": self.recompilations,
        }


def race(
    ours: Any, peers: Mapping[str, Any], jobs: Iterator[Any], batches: int, block: int = 1
) -> Race:
    """Warm up, then time at least `batches` jobs, in whole blocks of `block`.

    A block in which we compiled goes to our warm-up, and the next is timed in its place.
    """
    first = list(itertools.islice(jobs, block))
    warmup = {OURS: sum(ours.run(job).seconds for job in first)}
    warmup |= {name: peer.run(ours.inputs(first[0])).seconds for name, peer in peers.items()}
    record = Race(block, [], {name: [] for name in warmup}, warmup)
    while len(record.jobs) < batches:
        taken = list(itertools.islice(jobs, block))
        laps = [ours.run(job) for job in taken]
        if any(lap.compiled for lap in laps):
            record.warmup[OURS] += sum(lap.seconds for lap in laps)
            record.recompilations += 1
            if record.recompilations > _MOST_COMPILATIONS:
                raise RuntimeError(f"we compiled in {record.recompilations} blocks after warm-up.")
            continue
        record.jobs += taken
        record.laps[OURS] += laps
        for name, peer in peers.items():
            record.laps[name] += [peer.run(ours.inputs(job)) for job in taken]
    return record


def together(parts: list[Result]) -> Result:
    """One batch of each part. The ratio's range spans theirs."""
    summed = "ours", "peer", "batches", "ours_warmup", "peer_warmup", "recompilations"
    total = {key: sum(part[key] for part in parts) for key in summed}
    ends = [end for part in parts for end in part["ratio_range"]]
    return total | {"ratio": total["peer"] / total["ours"], "ratio_range": [min(ends), max(ends)]}
