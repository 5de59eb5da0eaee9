"""Stylised dialogue generation in JAX and Flax. docs/python.md lists the public names."""

import importlib
from typing import TYPE_CHECKING, Any

from stylejax.errors import UserError

if TYPE_CHECKING:
    from stylejax.methods.base import Candidate
    from stylejax.methods.recurrent.latent.objective import LatentForward
    from stylejax.methods.transformer.mpdl.objective import MpdlForward
    from stylejax.runs.run import Run, load
    from stylejax.workflows.evaluate import evaluate
    from stylejax.workflows.export import export
    from stylejax.workflows.score import score
    from stylejax.workflows.train import train

__all__ = [
    "Candidate",
    "LatentForward",
    "MpdlForward",
    "Run",
    "UserError",
    "evaluate",
    "export",
    "load",
    "score",
    "train",
]

# Imported on first use, so that `stylejax --help` does not wait for JAX.
_HOMES = {
    "Candidate": "methods.base",
    "LatentForward": "methods.recurrent.latent.objective",
    "MpdlForward": "methods.transformer.mpdl.objective",
    "Run": "runs.run",
    "evaluate": "workflows.evaluate",
    "export": "workflows.export",
    "load": "runs.run",
    "score": "workflows.score",
    "train": "workflows.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stylejax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"stylejax.{_HOMES[name]}"), name)
