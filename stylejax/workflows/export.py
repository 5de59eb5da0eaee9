"""Writing a trained model as safetensors, with all that it needs and a model card."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from stylejax import storage
from stylejax.config.schema import VOICES, DataConfig
from stylejax.data.locate import TFDS, is_named
from stylejax.errors import UserError
from stylejax.methods.protocols import Exports, ExportsAdapter, HasVoices, require
from stylejax.runs.exports import UNNAMED, ExportFolder, layout_of
from stylejax.runs.folder import EXPORT_MANIFEST, UNRECORDED, RunFolder
from stylejax.runs.run import Run, Voice, open_run, with_voice
from stylejax.workflows.card import model_card

# In a draft, this has the names of the files that are being moved out of it.
_MOVING = "moving.json"

# These `data.*` keys say how the user's files were read, and may name a file or a person.
_READING = "speaker", "columns", "encoding", "format"


def export(
    run: str | Path,
    out: str | Path,
    *,
    voice: Voice = None,
    strength: float | None = None,
    adapter: bool = False,
    native: bool = False,
    name_sources: bool = False,
    checkpoint: str = "best",
    overrides: Iterable[str] = (),
) -> dict[str, Any]:
    """Exports a run into a new or empty folder. Returns what `stylejax export --json` prints."""
    out = Path(out)
    for draft in out.glob(f"*{storage.DRAFT}/"):
        _discard(draft)
    storage.check_empty(out)
    (folder := RunFolder(Path(run))).manifest()
    if native and adapter:
        raise UserError("give --native or --adapter, but not both.")
    chosen = [] if strength is None else [f"decode.strength={strength}"]
    model = open_run(run, checkpoint, with_voice(overrides, voice) + chosen)
    method, snapshot, exported, quoted = model._method, model._snapshot, None, []
    base = _shown_backbone(model, name_sources)
    if adapter:
        exported = require(ExportsAdapter, method).export_adapter(snapshot, str(base))
    elif isinstance(method, Exports) and not native:
        exported = method.export(snapshot)
    if isinstance(method, HasVoices):
        if exported or getattr(model.config.decode, "voice", None):
            method, params = method.without_other_voices(snapshot.params)
            model = Run(model.path, model.step, method, snapshot._replace(params=params))
        quoted = method.quoted(native=not exported)
    elif exported and chosen:
        raise UserError("--strength does not apply: this export has both voices, as tokens.")
    config = _shown_config(model.config, base, name_sources)
    inherited = [_shown(source, name_sources) for source in folder.inherited_sources(config)]
    (draft := storage.draft_of(out / "export")).mkdir(parents=True)
    try:
        ExportFolder(draft).write(model, config, exported, inherited)
        card = model_card(model, config, exported, inherited)
        (draft / "README.md").write_text(card, encoding="utf-8")
        files = sorted(path.name for path in draft.iterdir())
        storage.write_json(draft / _MOVING, files)
        for file in sorted(files, key=lambda file: file == EXPORT_MANIFEST):
            (draft / file).rename(out / file)
    finally:
        _discard(draft)
    written = {"export": str(out), "layout": layout_of(exported), "step": model.step}
    return written | {"files": files, "voices": model.voices, "quoted": quoted}


def _discard(draft: Path) -> None:
    """Deletes a draft and whatever was moved out of it, so that the folder is fit for a retry."""
    if (draft / _MOVING).exists() and (draft / EXPORT_MANIFEST).exists():
        for file in json.loads((draft / _MOVING).read_bytes()):
            if not (draft / file).exists():
                # A folder must go back whole, and a file may as well.
                with contextlib.suppress(FileNotFoundError):
                    (draft.parent / Path(file).name).rename(draft / Path(file).name)
    shutil.rmtree(draft)


def _shown_config(config: Any, base: str | None, name_sources: bool) -> Any:
    """Returns the config without what would tell of the user's files and speakers."""
    sources = {stream: _shown(path, name_sources) for stream, path in config.data.sources.items()}
    data, earlier = config.data.with_sources(sources), config.train.init_from
    if not name_sources:
        voices = {name: sources[VOICES + name] for name in data.voices}
        defaults = {key: getattr(DataConfig(), key) for key in _READING}
        data = dataclasses.replace(data, voices=voices, **defaults)
    train = dataclasses.replace(config.train, init_from=earlier and _shown(earlier, name_sources))
    model = {"model": dataclasses.replace(config.model, pretrained=base)} if base else {}
    return dataclasses.replace(config, data=data, train=train, **model)


def _shown_backbone(run: Run, name_sources: bool) -> str | None:
    """Returns the pretrained model's name, which is public only if it came from the hub."""
    name = getattr(getattr(run.config, "model", None), "pretrained", None)
    backbone = getattr(run._method.assets, "backbone", None)
    # Weights from a folder have a hash and no revision.
    local = backbone and backbone.sha256 and not backbone.revision
    if name and (local or name.startswith(("/", ".", "~")) or Path(name).is_dir()):
        return _shown(name, name_sources)
    return name


def _shown(source: str, name_sources: bool) -> str:
    """Returns a public corpus's name. Of a path it gives the last name if asked, and no more."""
    if is_named(source) or source.startswith(TFDS) or source in (UNNAMED, UNRECORDED):
        return source
    # A Windows path knows both kinds of separator.
    return f".../{PureWindowsPath(source).name}" if name_sources else UNNAMED
