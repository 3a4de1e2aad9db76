"""What a sweep sends to a Dask cluster: a plugin that holds each problem, and the tasks that use it."""

import threading
from collections.abc import Sequence
from io import BytesIO
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from atlas_cli import __version__
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.sweep import codes
from atlas_cli.formats.problem_file import parse_problem
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.sweep.runners import CornerRunner, Job, Nominal, Sampled

# A task uses all of its worker's threads, or its whole GPU, so tasks take turns.
_turn = threading.Lock()


class HeldProblem(WorkerPlugin):
    """The scheduler sends a plugin once to each worker, those that join later included."""

    def __init__(self, file: str, content: bytes, job: Job) -> None:
        self._file, self._content, self._job = file, content, job
        self._version = __version__
        self._runner: CornerRunner | None = None

    def runner(self, worker: Any) -> CornerRunner:
        if self._version != __version__:
            message = f"it has Atlas {__version__}, and the sweep was started with {self._version}"
            raise AtlasError(codes.CLUSTER, message, "install the same version everywhere")
        if self._runner is None:
            job = self._job
            threads = worker.state.nthreads if job.threads is None else job.threads
            backend = open_backend(job.backend, threads=threads)
            loaded = parse_problem(lambda: BytesIO(self._content), self._file)
            compiled = CompiledDesign.from_arrays(loaded.problem, loaded.arrays, self._file)
            self._runner, self._content = CornerRunner(compiled, backend, job.variation, job.listed), b""
        return self._runner


class Janitor(SchedulerPlugin):
    """Frees the workers' problems when the client that sent them goes, even if it was killed."""

    def __init__(self, client: str, held: Sequence[str]) -> None:
        self.name = f"atlas-janitor-{client}"
        self._client, self._held = client, held

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            for name in set(self._held) & set(scheduler.worker_plugins):
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


def task(held: str, corner: int, samples: range | None) -> Nominal | Sampled | AtlasError:
    """Some samples of a corner, or without any its nominal timing.

    A coded error is returned and not raised, so that it reaches the client whole and names its worker.
    """
    worker: Any = get_worker()
    try:
        with _turn:
            runner: CornerRunner = worker.plugins[held].runner(worker)
            return runner.nominal if samples is None else Sampled(corner, samples, runner.samples(samples))
    except AtlasError as failure:
        return AtlasError(failure.cause, f"worker {worker.address}: {failure.message}", failure.hint)
