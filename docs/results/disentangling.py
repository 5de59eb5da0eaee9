"""The short runs that chose the adversarial term's weight in docs/latent.md. They see no test data.

From the repository's root: python -m docs.results.disentangling FOLDER WEIGHT...
"""

import sys
from pathlib import Path

import stylejax
from stylejax.runs.folder import RunFolder
from stylejax.workflows.analyse import probes
from stylejax.workflows.prepare import load_corpora

SHORT = "train={steps: 300, batch_size: 32, validation_batches: 8}"


def measure(folder: Path, weight: str) -> dict[str, float]:
    overrides = [SHORT, f"loss.adversary.weight={weight}"]
    run = stylejax.train("docs/examples/adversary.yaml", overrides, out=folder / weight)
    logged = RunFolder(run.path).read_log()[-1]
    losses = {key: it for key, it in logged.items() if key.startswith("validation/loss/")}
    return (probes(run, load_corpora(run.config, run=run.path)) or {}) | losses


if __name__ == "__main__":
    for weight in sys.argv[2:]:
        figures = measure(Path(sys.argv[1]), weight).items()
        sys.stdout.write(f"{weight}: {', '.join(f'{at} {it:.3f}' for at, it in figures)}\n")
