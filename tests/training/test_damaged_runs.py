"""A run's small files, cut short or edited, and what a killed command leaves behind."""

import os
import shutil
from pathlib import Path

import pytest

import stylejax
from stylejax import UserError
from stylejax.cli.main import main


@pytest.mark.parametrize(
    ("method", "names"),
    [
        ("latent", ["run.json", "vocabulary.json", "reranker.json"]),
        ("mpdl", ["tokenizer.json", "subwords.json", "prompt.json", "backbone.json"]),
    ],
)
def test_a_truncated_file_is_named(run_of, tmp_path, method, names):
    run = shutil.copytree(run_of(method).path, tmp_path / "run")
    for name in names:
        whole = (run / name).read_bytes()
        (run / name).write_bytes(whole[: len(whole) // 2])
        with pytest.raises(UserError, match=f"{name} is damaged"):
            stylejax.load(run)
        (run / name).write_bytes(whole)


def test_an_edited_size_is_blamed_on_the_config_and_not_on_the_checkpoints(run, cli):
    config, before = run / "config.yaml", sorted(run.glob("checkpoints/*"))
    config.write_text(config.read_text().replace("  width: 24", "  width: 32"))
    for command in ("generate", run, "Hi"), ("train", config, "train.steps=7", "--out", run):
        result = cli(*command)
        assert (result.exit_code, "damaged" in result.stderr) == (2, False)
        assert "are sound, but are not the model that config.yaml describes" in result.stderr
    assert sorted(run.glob("checkpoints/*")) == before


def test_an_export_that_was_killed_at_any_point_can_be_made_again(trained, tmp_path, monkeypatch):
    """What SIGKILL leaves is what was on the disk just then, so a copy stands in for it."""
    rename, copies = os.rename, []

    def copy_and_rename(source, target):
        copies.append(shutil.copytree(tmp_path / "out", tmp_path / f"killed-{len(copies)}"))
        rename(source, target)

    monkeypatch.setattr("stylejax.workflows.export.open_run", lambda *_, **__: trained)
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", copy_and_rename)
        files = stylejax.export(trained.path, tmp_path / "out")["files"]
    assert len(copies) == len(files)
    for copy in copies:
        stylejax.export(trained.path, copy)
        assert sorted(path.name for path in copy.iterdir()) == files


def test_a_compile_cache_entry_that_a_kill_orphaned_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"STYLEJAX_CACHE": str(tmp_path)})
    (folder := Path(tmp_path, "compiled")).mkdir()
    for name in ("whole-cache", "whole-atime", "orphan-cache"):
        (folder / name).write_bytes(bytes(8))
    main.callback()
    assert sorted(path.name for path in folder.iterdir()) == ["whole-atime", "whole-cache"]
