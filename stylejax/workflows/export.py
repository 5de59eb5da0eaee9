"""Writing a trained model as safetensors, with all that it needs and a model card."""

import contextlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from stylejax import storage
from stylejax.config.check import to_settings
from stylejax.config.files import flatten
from stylejax.errors import UserError
from stylejax.methods.base import Port
from stylejax.runs.exports import MANIFEST, ExportFolder, layout_of
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Voice, load, with_voice
from stylejax.training.task import FROZEN
from stylejax.trees import on_first_device
from stylejax.workflows.card import model_card

# In a draft, the names of the files that are being moved out of it.
_MOVING = "moving.json"


def export(
    run: str | Path,
    out: str | Path,
    *,
    voice: Voice = None,
    strength: float | None = None,
    adapter: bool = False,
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
    if native and adapter:
        raise UserError("give --native or --adapter, but not both.")
    overrides = with_voice(overrides, voice) + [f"decode.strength={strength}"] * (
        strength is not None
    )
    model = load(run, checkpoint=checkpoint, overrides=overrides)
    method, settings = model._method, _without_folders(to_settings(model.config))
    if method.freezes and model.config.decode.precision != "float32":
        # An accelerator holds them rounded.
        model._snapshot.params[FROZEN] = method.pretrained(on_first_device) or {}
    port: Port | None
    if adapter:
        port = method.port_adapter(model._snapshot, str(flatten(settings).get("model.pretrained")))
    else:
        port = None if native else method.port(model._snapshot)
    if port and strength is not None and not method.many_voices:
        raise UserError("--strength does not apply: this export has both voices, as tokens.")
    (draft := storage.draft_of(out / "export")).mkdir(parents=True)
    try:
        ExportFolder(draft).write(settings, model.step, method, model._snapshot, port)
        (draft / "README.md").write_text(model_card(model, settings, port), encoding="utf-8")
        files = sorted(path.name for path in draft.iterdir())
        storage.write_json(draft / _MOVING, files)
        for file in sorted(files, key=lambda file: file == MANIFEST):
            (draft / file).rename(out / file)
    finally:
        _discard(draft)
    return {"export": str(out), "layout": layout_of(port), "step": model.step, "files": files}


def _discard(draft: Path) -> None:
    """With whatever an unfinished export moved out of it, so that the folder is fit for a retry."""
    if (draft / _MOVING).exists() and (draft / MANIFEST).exists():
        for file in json.loads((draft / _MOVING).read_bytes()):
            if not (draft / file).exists():
                # A folder must go back whole, and a file may as well.
                with contextlib.suppress(FileNotFoundError):
                    (draft.parent / Path(file).name).rename(draft / Path(file).name)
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
