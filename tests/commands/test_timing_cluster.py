"""`atlas timing sweep --scheduler`, with a real scheduler and real workers on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.workflows.timing.sweep.runners import Job
from tests.support.command import atlas, atlas_json
from tests.support.imported import EXAMPLES

EXAMPLE = EXAMPLES / "circuit.npz"

# Whichever worker first begins its third task is killed, so that it dies midway however the two are timed.
DIE_MIDWAY = """
import os, signal
from distributed import WorkerPlugin

class Killer(WorkerPlugin):
    begun = 0

    def transition(self, key, start, finish, **details):
        self.begun += finish == "executing"
        if self.begun == 3 and not os.path.exists("killed"):
            os.mkdir("killed")  # which only one of them can
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(Killer())
"""


@pytest.fixture
def two_workers(tmp_path):
    """A client that watches the cluster, and the workers' processes."""
    from distributed import Client

    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = tmp_path / "scheduler.json"
    (tmp_path / "die_midway.py").write_text(DIE_MIDWAY)
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", file]
            env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OPENBLAS_NUM_THREADS": "1"}
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [
            start("worker", "--no-nanny", "--nthreads", "1", "--preload", "die_midway.py") for _ in "ab"
        ]
        client = stack.enter_context(Client(scheduler_file=str(file), timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def failure_at(address, backend="cpu"):
    from atlas_cli.workflows.timing.sweep import cluster

    connection = cluster.connected(address, [EXAMPLE], Job(backend, None, Variation(0, 0, 0.0, 0.0), 0))
    with pytest.raises(AtlasError) as caught, connection as runners:
        list(runners.results())
    return caught.value


def test_a_cluster_that_loses_a_worker_gives_the_same_bits(two_workers, monkeypatch):
    client, workers = two_workers
    address = client.scheduler.address
    older = EXAMPLES.parent / "tests/core/timing/analysis/imported_v1.npz"
    arguments = "timing", "sweep", EXAMPLE, older, "--samples", 3000, "--seed", 5
    local, remote = atlas_json(*arguments), atlas_json(*arguments, "--scheduler", address)
    assert {key for key in local if local[key] != remote[key]} <= {"devices", "seconds"}
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}

    deadline = time.monotonic() + 120
    while any(client.run(lambda dask_worker: any("atlas" in name for name in dask_worker.plugins)).values()):
        assert time.monotonic() < deadline, "the worker still holds the problems"
        time.sleep(0.1)

    error = failure_at(address, "cuda")
    assert (error.code, error.message.startswith("worker tcp://127.0.0.1:")) == ("A0501", True)

    # The last worker dies as it is sent a problem.
    client.run(lambda dask_worker: dask_worker.handlers.update({"plugin-add": lambda **_: os._exit(1)}))
    monkeypatch.setattr("atlas_cli.workflows.timing.sweep.cluster._WORKERLESS_SECONDS", 0)
    assert "has had no worker" in failure_at(address).message


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = atlas("timing", "sweep", EXAMPLE, "--scheduler", address, status=1)
    assert done.stderr.startswith(f"error A0901 BACKEND_UNAVAILABLE: no Dask scheduler answers at {address}")


def test_a_port_that_accepts_and_says_nothing_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("atlas_cli.workflows.timing.sweep.cluster._GREETING_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        error = failure_at(f"127.0.0.1:{silent.getsockname()[1]}")
    assert (error.code, error.message.endswith("no greeting within 0.5 seconds")) == ("A0901", True)


def test_dask_is_needed_only_for_a_scheduler(tmp_path):
    (tmp_path / "distributed.py").write_text("raise ImportError('not installed')")
    env = {"PYTHONPATH": str(tmp_path)}
    atlas("timing", "sweep", EXAMPLE, "--samples", 5, env=env)
    document = atlas_json("timing", "sweep", EXAMPLE, "--scheduler", "no-port", env=env, status=1)
    assert "`cluster` extra" in document["error"]["hint"]
