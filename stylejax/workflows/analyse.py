"""A run's probes and maps, which are kept with its evaluations."""

import json

import numpy as np

from stylejax import storage
from stylejax.data.loader import Corpora
from stylejax.evaluation.analysis import Analysis, map_domains, map_parts, probe
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Run

# Texts per domain.
_HELD_OUT, _TRAINING = 1000, 4000

# Raise it whenever an analysis changes, so that saved ones are made again.
_VERSION = 3


def analyse(run: Run, corpora: Corpora) -> Analysis:
    path = RunFolder(run.path).evaluations / f"analysis-{run.step}-v{_VERSION}.json"
    if not path.is_file():
        path.parent.mkdir(exist_ok=True)
        storage.write_json(path, _analyse(run, corpora)._asdict())
    with storage.parsing(path, "Delete it, and it will be made again.") as content:
        return Analysis(**json.loads(content))


def probes(run: Run, corpora: Corpora) -> dict[str, float] | None:
    """Fitted on training texts and scored on validation ones, if its vectors have a style part."""
    held_out = run._represent(_texts(corpora, "validation", _HELD_OUT))
    if held_out and held_out.style_size:
        train = run._represent(_texts(corpora, "train", _TRAINING))
        return train and probe(train.vectors, *held_out)
    return None


def _analyse(run: Run, corpora: Corpora) -> Analysis:
    if not (held_out := run._represent(_texts(corpora, "validation", _HELD_OUT))):
        return Analysis()
    vectors, size = held_out
    if not size:
        return Analysis(tsne=map_domains(vectors))
    maps = {domain: map_parts(latents, size) for domain, latents in vectors.items()}
    return Analysis(probes(run, corpora), maps)


def _texts(corpora: Corpora, split: str, most: int) -> dict[str, list[str]]:
    """Distinct texts of each domain, in a random order."""
    domains = {
        "context": [record.context[-1] for record in corpora["dialogue"][split]],
        "plain": corpora.responses(split),
        "styled": corpora.stylistic(split),
    }
    random = np.random.default_rng(0)
    distinct = {domain: list(dict.fromkeys(texts)) for domain, texts in domains.items()}
    return {
        domain: [texts[at] for at in random.permutation(len(texts))[:most]]
        for domain, texts in distinct.items()
    }
