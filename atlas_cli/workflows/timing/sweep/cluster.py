"""A sweep spread over Dask distributed. Dask itself repeats the tasks of a worker that dies."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from time import monotonic, sleep
from typing import Any

from distributed import Client, KilledWorker

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sweep import codes
from atlas_cli.core.timing.sweep.tally import ROUND
from atlas_cli.workflows.files import opened
from atlas_cli.workflows.timing.sweep import cluster_worker, runners
from atlas_cli.workflows.timing.sweep.runners import Nominal, Sampled

MOST_PROBLEM_BYTES = 2**31 - 2**20  # what fits one of Dask's messages
_CONNECT_SECONDS = 3
_GREETING_SECONDS = 10
_WORKERLESS_SECONDS = 30
_TASKS_PER_WORKER = 4
_RANGES_PER_WORKER = 8
_TRIES_TO_SEND = 4
_SAME_EVERYWHERE = "install the same Atlas, with its `cluster` extra, for the scheduler and every worker"


class ClusterRunners:
    """The corners of a sweep, on every worker."""

    def __init__(self, client: Any, files: Sequence[Path], job: runners.Job) -> None:
        self._client, self._job = client, job
        self._held = [f"atlas-{client.id}-{index}" for index in range(len(files))]
        client.register_plugin(cluster_worker.Janitor(client.id, self._held))
        for name, file in zip(self._held, files, strict=True):
            self._send(name, cluster_worker.HeldProblem(str(file), _content(file), job))

    @property
    def workers(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def results(self) -> Iterator[Nominal | Sampled]:
        """Every corner's `Nominal`, and then the samples."""
        arcs = []
        for nominal in self._results((index, None) for index in range(len(self._held))):
            arcs.append(nominal.arcs)
            yield nominal
        variation, backend, workers = self._job.variation, self._job.backend, self.workers
        longest = variation.samples * len(arcs) // (_RANGES_PER_WORKER * workers) if workers > 1 else ROUND
        calls = (
            (index, samples)
            for part in runners.rounds(variation)
            for index, count in enumerate(arcs)
            for samples in runners.ranges(part, count, backend, runners.THREADS_ELSEWHERE, longest)
        )
        yield from self._results(calls)

    def _send(self, name: str, problem: cluster_worker.HeldProblem) -> None:
        """A worker that dies just then fails the whole broadcast, and others may have missed it."""
        for tries_left in reversed(range(_TRIES_TO_SEND)):
            try:
                self._client.register_plugin(problem, name)
                return
            except OSError:
                if not tries_left or self._client.status != "running":
                    raise
            sleep(0.5)  # for the scheduler to drop that worker

    def _results(self, calls: Iterable[tuple[int, range | None]]) -> Iterator[Any]:
        """In order, with only a few tasks out at a time, so that memory does not grow with their number."""
        waiting: deque[Any] = deque()
        for corner, samples in calls:
            arguments = self._held[corner], corner, samples
            waiting.append(self._client.submit(cluster_worker.task, *arguments, pure=False))
            if len(waiting) > _TASKS_PER_WORKER * self.workers:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def _result(self, future: Any) -> Any:
        last_worker = monotonic()
        while True:
            try:
                result = future.result(timeout=0.5)
            except TimeoutError:
                if self._client.nthreads():
                    last_worker = monotonic()
                elif monotonic() - last_worker > _WORKERLESS_SECONDS:
                    message = f"the scheduler has had no worker for {_WORKERLESS_SECONDS} seconds"
                    raise AtlasError(codes.CLUSTER, message, "start one with `dask worker ADDRESS`") from None
                continue
            if isinstance(result, AtlasError):
                raise result
            return result


@contextmanager
def connected(address: str, files: Sequence[Path], job: runners.Job) -> Iterator[ClusterRunners]:
    with _without_logs(), _connect(address) as client:
        try:
            yield ClusterRunners(client, files, job)
        except KilledWorker as failure:
            message = f"workers of {address} keep dying in the same task"
            raise AtlasError(
                codes.CLUSTER, message, "raise their --memory-limit, and read their logs"
            ) from failure
        except ImportError as failure:
            raise AtlasError(
                codes.CLUSTER, f"the cluster at {address}: {failure}", _SAME_EVERYWHERE
            ) from failure
        except Exception as failure:
            if client.status == "running" and not isinstance(failure, OSError | CancelledError):
                raise
            message = f"the connection to the scheduler at {address} was lost"
            raise AtlasError(codes.CLUSTER, message, "start it again, and repeat the sweep") from failure


def _connect(address: str) -> Any:
    """Dask's timeout ends once a port accepts, and it would wait forever for another service to greet it."""
    client: Future[Any] = Future()

    def connect() -> None:
        try:
            client.set_result(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))  # type: ignore[no-untyped-call]
        except Exception as failure:
            client.set_exception(failure)

    Thread(target=connect, daemon=True).start()
    try:
        return client.result(_GREETING_SECONDS)
    except Exception as failure:
        cause = str(failure) or f"no greeting within {_GREETING_SECONDS} seconds"
        hint = "start one with `dask scheduler`, and give the address that it prints, such as tcp://host:8786"
        raise AtlasError(codes.CLUSTER, f"no Dask scheduler answers at {address}: {cause}", hint) from failure


def _content(file: Path) -> bytes:
    with opened(file) as stream:
        if file.stat().st_size > MOST_PROBLEM_BYTES:
            message = f"{file}: larger than the {MOST_PROBLEM_BYTES:,} bytes that can be sent to a worker"
            raise AtlasError(OVERSIZED, message, "sweep it without --scheduler")
        return stream.read()


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs a traceback for each failure that we report as one coded error."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
