import pytest

import processes
import toy
from stylejax.methods import METHODS


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The toy's run on one device, with nothing gone wrong."""
    toy.write_files(folder := tmp_path_factory.mktemp("unbroken"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        ended = processes.train("toy.yaml", "--out", "run")
    assert ended.status == 0, ended.stderr
    return folder / "run"


@pytest.fixture
def _toy(tmp_path, monkeypatch):
    """A working folder with toy.yaml."""
    toy.write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(METHODS, "toy", toy.Toy)
