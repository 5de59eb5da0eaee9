"""The results as plain text."""

from tabulate import tabulate

from benchmarks.race import Result

_COLUMNS = {
    "name": "{name}",
    "ours (s)": "{ours:.3f}",
    "peer (s)": "{peer:.3f}",
    "ratio": "{ratio:.2f}",
    "range": "{ratio_range[0]:.2f}-{ratio_range[1]:.2f}",
    "batches": "{batches}",
    "warm-up (s)": "{ours_warmup:.1f} / {peer_warmup:.1f}",
    "recompiled": "{recompilations}",
}

# Each is shown for the rows that have its key.
_NOTES = {
    "earlier": "the earlier commit took {earlier:.3f} s",
    "ours_peak_gib": "our peak memory {ours_peak_gib:.1f} GiB",
    "peer_peak_gib": "the peer's {peer_peak_gib:.1f} GiB",
    "weights": "weights: {weights}",
    "same_replies": "{same_replies:.0%} of the replies are the same",
    "contexts": "{contexts} contexts a batch",
    "ours_length": "mean tokens generated {ours_length:.1f} / {peer_length:.1f}",
    "candidate_length": "{candidate_length:.1f} before re-ranking",
    "corpus_length": "the corpus's replies have {corpus_length:.1f}",
    "matmul_share": "our useful {useful_flops:.3g} FLOP/s is {matmul_share:.0%} of the float32 "
    "matrix-multiply rate, {matmul_flops:.3g}",
}

_LEGEND = """Seconds are means per batch, and ratio = peer / ours. Pairs are ours / peer.
Our warm-up has all compilation, with any later batch that recompiled and was left out."""


def table(results: list[Result]) -> str:
    cells = [[cell.format(**result) for cell in _COLUMNS.values()] for result in results]
    notes = [
        f"{result['name']}: "
        + "; ".join(note.format(**result) for key, note in _NOTES.items() if key in result)
        for result in results
    ]
    first = results[0]
    setting = first["machine"] | {
        key: first.get(key) for key in ("device", "size", "overrides", "since")
    }
    return "\n\n".join(
        [
            ", ".join(f"{key}: {value}" for key, value in setting.items() if value),
            tabulate(cells, list(_COLUMNS), disable_numparse=True),
            _LEGEND,
            "\n".join(notes),
        ]
    )
