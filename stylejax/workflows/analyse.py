"""A run's probes and maps, which are kept with its evaluations."""

import json
from typing import Any

import numpy as np

from stylejax import storage
from stylejax.data.loader import Corpora
from stylejax.evaluation.analysis import map_domains, map_parts, probe
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Run

# So many texts of each domain are used.
_HELD_OUT, _TRAINING = 1000, 4000

_KINDS = "probes", "mds", "tsne"

# Raise it whenever an analysis changes, so that saved ones are made again.
_VERSION = 3


def analyse(run: Run, corpora: Corpora) -> dict[str, Any]:
    """Returns "probes", "mds" by domain and "tsne". What the vectors do not allow is None."""
    path = RunFolder(run.path).evaluations / f"analysis-{run.step}-v{_VERSION}.json"
    if not path.is_file():
        found: dict[str, Any] = dict.fromkeys(_KINDS)
        vectors, size = run._represent(_texts(corpora, "validation", _HELD_OUT)) or ({}, 0)
        if size:
            found["probes"] = probes(run, corpora)
            found["mds"] = {domain: map_parts(vectors[domain], size) for domain in vectors}
        elif vectors:
            found["tsne"] = map_domains(vectors)
        path.parent.mkdir(exist_ok=True)
        storage.write_json(path, found)
    with storage.parsing(path, "Delete it, and it will be made again.") as content:
        found = json.loads(content)
        return {kind: found[kind] for kind in _KINDS}


def probes(run: Run, corpora: Corpora) -> dict[str, float] | None:
    """Fits probes on training texts and scores them on validation ones, given a style part."""
    held_out = run._represent(_texts(corpora, "validation", _HELD_OUT))
    if held_out and held_out.style_size:
        train = run._represent(_texts(corpora, "train", _TRAINING))
        return train and probe(train.vectors, *held_out)
    return None


def _texts(corpora: Corpora, split: str, most: int) -> dict[str, list[str]]:
    """Returns distinct texts of each domain, in a random order."""
    domains = {
        "context": [record.context[-1] for record in corpora["dialogue"][split]],
        "plain": corpora.responses(split),
        "styled": corpora.stylistic(split),
    }
    random = np.random.default_rng(0)
    for domain, texts in domains.items():
        domains[domain] = list(dict.fromkeys(texts))
        random.shuffle(domains[domain])
    return {domain: texts[:most] for domain, texts in domains.items()}
