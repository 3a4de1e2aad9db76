"""The time that each phase of a job takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from atlas_cli.core.progress import Progress


class Phases:
    """Announces each phase, and keeps its seconds."""

    def __init__(self, progress: Progress) -> None:
        self.seconds: dict[str, float] = {}
        self.progress = progress
        self._began = perf_counter()

    @contextmanager
    def timed(self, name: str, activity: str) -> Iterator[None]:
        self.progress(activity, None)
        began = perf_counter()
        yield
        self.add(name, perf_counter() - began)

    def add(self, name: str, seconds: float) -> None:
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds

    def with_total(self) -> dict[str, float]:
        return self.seconds | {"total": perf_counter() - self._began}
