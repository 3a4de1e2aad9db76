"""Reading source files side by side, before they are asked for.

Unzipping and scanning run outside the interpreter lock, so the caller can work meanwhile.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from os.path import isfile
from pathlib import Path
from typing import Any, Self

from atlas_cli.workflows.timing.design.shared_files import Content, SharedFiles

_THREADS = 6  # each may hold one whole file


class ReadAhead(SharedFiles):
    """It stands before `shared`. A fault is raised when its file is asked for, so faults keep their order."""

    def __init__(self, shared: SharedFiles) -> None:
        self._shared = shared
        self._pool = ThreadPoolExecutor(_THREADS)
        self._started: dict[tuple[Hashable, tuple[Path, ...]], Future[Any]] = {}
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        self._started.clear()

    def start(self, kind: Hashable, files: Sequence[Path], reader: Callable[[], object]) -> None:
        """A pipe is left for later: it may never end, and only the main thread hears Ctrl-C."""
        if (key := (kind, tuple(files))) not in self._started and all(map(isfile, files)):
            self._started[key] = self._pool.submit(self._shared.read, kind, files, reader)

    def while_open(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """For a long file, so that a fault elsewhere does not wait for its end."""
        for chunk in chunks:
            if self._is_closed:
                raise CancelledError
            yield chunk

    def read(self, kind: Hashable, files: Sequence[Path], reader: Callable[[], Content]) -> Content:
        started = self._started.get((kind, tuple(files)))
        content: Content = started.result() if started else self._shared.read(kind, files, reader)
        return content

    def is_needed_later(self, files: Sequence[Path]) -> bool:
        return self._shared.is_needed_later(files)
