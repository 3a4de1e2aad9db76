"""A GPU's primary context, and the lifetime of what is made in it."""

import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self

from atlas_cli.backends.cuda.attributes import device_attributes, device_handle
from atlas_cli.backends.cuda.driver import DriverError, bindings, call
from atlas_cli.backends.cuda.forks import claim_process, is_forked
from atlas_cli.backends.cuda.probe import available_host_memory, require_driver
from atlas_cli.core.gpu.attributes import MemoryInfo
from atlas_cli.core.gpu.names import Version
from atlas_cli.core.meanwhile import meanwhile


class Device:
    """A GPU that is ready for work, from any thread. Get one from `open_device`."""

    def __init__(self, ordinal: int) -> None:
        self.attributes = device_attributes(ordinal)
        self.capability = Version(self.attributes.major, self.attributes.minor)
        self.label = f"GPU {ordinal} ({self.attributes.name})"
        # The primary context is shared with any other CUDA library here, and lasts as long as the process.
        self._context = call("cuDevicePrimaryCtxRetain", device_handle(ordinal))
        self._holders: set[int] = set()  # the threads that are inside `current`

    def call(self, function: str, *arguments: object) -> Any:
        """Call the driver in this context, and leave the thread with the one that it had before."""
        if threading.get_ident() in self._holders:
            return call(function, *arguments)
        with self.current():
            return call(function, *arguments)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Keep this context current for several calls. No code of the user's may run meanwhile."""
        thread = threading.get_ident()
        if thread in self._holders:
            yield
            return
        call("cuCtxPushCurrent", self._context)
        try:
            self._holders.add(thread)
            yield
        finally:
            self._holders.discard(thread)
            bindings().cuCtxPopCurrent()

    def memory(self) -> MemoryInfo:
        """The free and total bytes, asked afresh."""
        free, total = self.call("cuMemGetInfo")
        # Where the GPU shares the host's memory, as on GB10, the driver counts the page cache as used.
        if self.attributes.integrated:
            free = max(free, min(available_host_memory(), total))
        return MemoryInfo(free, total)

    def release(self, function: str, handle: object) -> None:
        """Give something back. A context that has failed refuses even this, which must not hide the cause."""
        if not is_forked():  # it is still the parent's
            with suppress(DriverError):
                self.call(function, handle)


class Resource:
    """Something that the driver lends. Leaving a `with` block closes it, and so does garbage collection."""

    def __init__(self, device: Device, handle: Any, release: str) -> None:
        self.device = device
        self._handle = handle
        self._release = weakref.finalize(self, device.release, release, handle)
        self._release.atexit = False  # the end of the process frees it faster

    @property
    def handle(self) -> Any:
        # A driver that is handed a stale handle may crash instead of failing.
        if not self._release.alive:
            raise ValueError(f"this {type(self).__name__} is closed")
        return self._handle

    def close(self) -> None:
        """Give it back to the driver. This never raises, and may be repeated."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


_opening = threading.Lock()
_devices: dict[int, Device] = {}
_begun: dict[int, Future[Device]] = {}


def begin_opening(ordinal: int = 0) -> None:
    """Open a GPU in the background. The next `open_device` gives the outcome. This needs no numpy."""
    claim_process()
    starter = ThreadPoolExecutor(1, "atlas-cuda")
    _begun[ordinal] = starter.submit(_opened, ordinal)
    starter.shutdown(wait=False)


def open_device(ordinal: int = 0) -> Device:
    """Start the driver and make the GPU's context, once. This is the slow step to overlap with other work."""
    claim_process()
    begun = _begun.pop(ordinal, None)
    return begun.result() if begun else _opened(ordinal)


def _opened(ordinal: int) -> Device:
    if ordinal not in _devices:
        with _opening:
            if ordinal not in _devices:
                # The driver starts without holding the interpreter, so the bindings are imported meanwhile.
                # If that fails, the first call will raise it again.
                with meanwhile(bindings):
                    require_driver()
                _devices[ordinal] = Device(ordinal)
    return _devices[ordinal]
