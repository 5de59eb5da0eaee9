"""Commands in processes of their own, to be killed or given more devices.

They are forked from one that has imported everything, which takes longer than a toy's training.
"""

import atexit
import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import jax

import toy
from stylejax.cli.main import main
from stylejax.decoding.devices import map_devices
from stylejax.methods import METHODS
from stylejax.training.loop import Recorder
from stylejax.workflows.records import Records

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["stylejax.workflows.train", "stylejax.cli.main", "pytest", "tensorboardX"]
)

# Only so that a process which hangs cannot hang the tests.
_PATIENCE = 200


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Process:
    """Calls `function(*arguments)`, in the working folder, after `prepare()`."""

    def __init__(self, function, *arguments, devices=1, prepare=None):
        self._output = tempfile.TemporaryDirectory()
        setup = self._output.name, devices, prepare
        self._process = _FORKS.Process(target=_run, args=(*setup, function, arguments))
        self._process.start()

    def wait(self):
        self._process.join(_PATIENCE)
        self._process.kill()
        self._process.join()
        with self._output as folder:
            return Ended(self._process.exitcode, *(Path(folder, at).read_text() for at in "12"))


def train(*arguments, **options):
    return Process(_train, *arguments, **options).wait()


def train_on_two_hosts(*arguments, devices=1, prepare=(None, None)):
    with socket.create_server(("127.0.0.1", 0)) as free:
        joining = "--coordinator", f"127.0.0.1:{free.getsockname()[1]}", "--hosts", "2", "--host"
    hosts = [
        Process(_train, *arguments, *joining, str(at), devices=devices, prepare=it)
        for at, it in enumerate(prepare)
    ]
    return [host.wait() for host in hosts]


def signal_after_step(step, *numbers):
    def hook(stepped):
        def hooked(self, report):
            stepped(self, report)
            for number in numbers if report.step == step else ():
                signal.raise_signal(number)

        return hooked

    Records.stepped, Recorder.stepped = hook(Records.stepped), hook(Recorder.stepped)


def kill_before(event, name):
    """An audited `event`, such as "os.rename", on a path that has `name` in it."""

    def hook(happening, arguments):
        if happening == event and name in " ".join(map(str, arguments)):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def print_devices_of(count):
    def work(params, items):
        return [[item, *(device.id for device in (params + 1).devices())] for item in items]

    sys.stdout.write(json.dumps(map_devices(work, jax.numpy.zeros(()), range(count))))


def _train(*arguments):
    main(["train", *arguments])


def _run(output, devices, prepare, function, arguments):
    for stream in (1, 2):
        with Path(output, str(stream)).open("a") as file:
            os.dup2(file.fileno(), stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    jax.config.update("jax_num_cpu_devices", devices)
    METHODS["toy"] = toy.Toy
    if prepare:
        prepare()
    try:
        function(*arguments)
    finally:
        # A forked process would skip these, and JAX takes leave of the other hosts in one.
        atexit._run_exitfuncs()
