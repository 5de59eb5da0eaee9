"""Writing a trained model as safetensors, with all that it needs and a model card."""

import tempfile
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from stylejax.config.check import to_settings
from stylejax.errors import UserError
from stylejax.runs.exports import MANIFEST, NATIVE, PORTED, ExportFolder
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import load
from stylejax.workflows.card import model_card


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
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder. Choose another, or delete it.")
    RunFolder(Path(run)).manifest()
    model = load(run, checkpoint=checkpoint, overrides=overrides)
    port = None if native else model._method.port(model._snapshot)
    settings = _without_folders(to_settings(model.config))
    out.mkdir(parents=True, exist_ok=True)
    # So that a full disk or an interruption leaves the folder empty, and fit for another try.
    with tempfile.TemporaryDirectory(dir=out) as name:
        draft = Path(name)
        ExportFolder(draft).write(settings, model.step, model._method, model._snapshot, port)
        (draft / "README.md").write_text(model_card(model, settings, port), encoding="utf-8")
        files = sorted(path.name for path in draft.iterdir())
        for file in sorted(files, key=lambda file: file == MANIFEST):
            (draft / file).rename(out / file)
    layout = PORTED if port else NATIVE
    return {"export": str(out), "layout": layout, "step": model.step, "files": files}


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
