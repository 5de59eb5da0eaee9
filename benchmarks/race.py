"""Ours and its peers take turns on the same batches."""

import dataclasses
import itertools
import statistics
from collections.abc import Iterator, Mapping
from typing import Any

from benchmarks.exchange import Timed

OURS, EARLIER = "ours", "earlier"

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
        earlier = {EARLIER: statistics.fmean(self.seconds(EARLIER))} if EARLIER in self.laps else {}
        return earlier | {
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
    ours: Any,
    peers: Mapping[str, Any],
    jobs: Iterator[Any],
    batches: int,
    block: int = 1,
    earlier: Any = None,
) -> Race:
    """Warm up, then time at least `batches` jobs, in whole blocks of `block`.

    A block in which we compiled goes to our warm-up, and the next is timed in its place. So it is
    for an `earlier` commit of ours, which is given the same jobs.
    """
    first, compiling = list(itertools.islice(jobs, block)), {OURS: ours}
    compiling |= {EARLIER: earlier} if earlier else {}
    warmup = {name: sum(it.run(job).seconds for job in first) for name, it in compiling.items()}
    warmup |= {name: peer.run(ours.inputs(first[0])).seconds for name, peer in peers.items()}
    record = Race(block, [], {name: [] for name in warmup}, warmup)
    while len(record.jobs) < batches:
        taken = list(itertools.islice(jobs, block))
        laps = {name: [side.run(job) for job in taken] for name, side in compiling.items()}
        if compiled := [name for name in laps if any(lap.compiled for lap in laps[name])]:
            for name in compiled:
                record.warmup[name] += sum(lap.seconds for lap in laps[name])
            record.recompilations += 1
            if record.recompilations > _MOST_COMPILATIONS:
                raise RuntimeError(f"we compiled in {record.recompilations} blocks after warm-up.")
            continue
        record.jobs += taken
        for name in laps:
            record.laps[name] += laps[name]
        for name, peer in peers.items():
            record.laps[name] += [peer.run(ours.inputs(job)) for job in taken]
    return record


def together(parts: list[Result]) -> Result:
    """One batch of each part. The ratio's range spans theirs."""
    summed = "ours", "peer", "batches", "ours_warmup", "peer_warmup", "recompilations", EARLIER
    total = {key: sum(part[key] for part in parts) for key in summed if key in parts[0]}
    ends = [end for part in parts for end in part["ratio_range"]]
    return total | {"ratio": total["peer"] / total["ours"], "ratio_range": [min(ends), max(ends)]}
