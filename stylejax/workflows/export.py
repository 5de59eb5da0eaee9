"""Writing a trained model as safetensors, with all that it needs and a model card."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from stylejax import storage
from stylejax.config.check import to_settings
from stylejax.runs.exports import MANIFEST, NATIVE, PORTED, ExportFolder
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import load
from stylejax.workflows.card import model_card

# In a draft, the names of the files that are being moved out of it.
_MOVING = "moving.json"


def export(
    run: str | Path,
    out: str | Path,
    *,
    native: bool = False,
    checkpoint: str = "best",
    overrides: Iterable[str] = (),
) -> dict[str, Any]:
    """Export a run folder into a new or empty one. Returns what `stylejax export --json` prints."""
    out = Path(out)
    for draft in out.glob(f"*{storage.DRAFT}/"):
        _discard(draft)
    storage.check_empty(out)
    RunFolder(Path(run)).manifest()
    model = load(run, checkpoint=checkpoint, overrides=overrides)
    port = None if native else model._method.port(model._snapshot)
    settings = _without_folders(to_settings(model.config))
    (draft := storage.draft_of(out / "export")).mkdir(parents=True)
    try:
        ExportFolder(draft).write(settings, model.step, model._method, model._snapshot, port)
        (draft / "README.md").write_text(model_card(model, settings, port), encoding="utf-8")
        files = sorted(path.name for path in draft.iterdir())
        storage.write_json(draft / _MOVING, files)
        for file in sorted(files, key=lambda file: file == MANIFEST):
            (draft / file).rename(out / file)
    finally:
        _discard(draft)
    layout = PORTED if port else NATIVE
    return {"export": str(out), "layout": layout, "step": model.step, "files": files}


def _discard(draft: Path) -> None:
    """With whatever an unfinished export moved out of it, so that the folder is fit for a retry."""
    if (draft / _MOVING).exists() and (draft / MANIFEST).exists():
        for file in json.loads((draft / _MOVING).read_bytes()):
            if not (draft / file).exists():
                (draft.parent / Path(file).name).unlink(missing_ok=True)
    shutil.rmtree(draft)


def _without_folders(value: Any) -> Any:
    """An export is for sharing, and a path tells of its owner's machine."""
    if isinstance(value, dict):
        return {key: _without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    # A Windows path knows both kinds of separator.
    if isinstance(value, str) and len((path := PureWindowsPath(value)).parts) > 1:
        return f".../{path.name}" if path.root or value.startswith(("~", "..")) else value
    return value
