"""Work in order on a GPU: copies, launches, timing events, and graphs that replay them."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atlas_cli.backends.cuda.device import Device, Resource
from atlas_cli.backends.cuda.driver import NOT_READY, DriverError, bindings
from atlas_cli.backends.cuda.memory import Buffer, Span
from atlas_cli.backends.cuda.modules import Kernel

# Memory is passed as a pointer. A plain int or float has no width, so scalars are numpy's.
Argument = Buffer | Span | bytes | np.generic | ctypes.Structure
Extent = int | tuple[int, int] | tuple[int, int, int]

_NON_BLOCKING = 1  # CU_STREAM_NON_BLOCKING: never wait for another library's work on the default stream


class Event(Resource):
    """A point in a stream, with the time at which the GPU passed it."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, device.call("cuEventCreate", 0), "cuEventDestroy")

    def synchronize(self) -> None:
        self.device.call("cuEventSynchronize", self.handle)

    def seconds_since(self, start: "Event") -> float:
        """Wait for this event, and give the GPU's own time from `start` to it."""
        self.synchronize()
        return float(self.device.call("cuEventElapsedTime", start.handle, self.handle)) / 1000


class Graph(Resource):
    """Captured work, which `Stream.replay` queues with one call."""


class Stream(Resource):
    """A queue of work. A kernel's failure comes to light in a later call, at the latest in `synchronize`."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, device.call("cuStreamCreate", _NON_BLOCKING), "cuStreamDestroy")

    def upload(self, target: Buffer | Span, source: NDArray[Any]) -> None:
        """Copy to the start of `target`. An array in staging must then stay as it is until synchronised."""
        if source.nbytes:
            self._queue("cuMemcpyHtoDAsync", _fitting(target, source.nbytes), _host(source), source.nbytes)

    def download(self, target: NDArray[Any], source: Buffer | Span) -> None:
        """Fill `target` from the start of `source`. Synchronise before reading it."""
        if not target.flags.writeable:
            raise ValueError("the array is read-only")
        if target.nbytes:
            self._queue("cuMemcpyDtoHAsync", _host(target), _fitting(source, target.nbytes), target.nbytes)

    def copy(self, target: Buffer | Span, source: Buffer | Span) -> None:
        if source.nbytes:
            self._queue("cuMemcpyDtoDAsync", _fitting(target, source.nbytes), source.address, source.nbytes)

    def fill(self, target: Buffer | Span, byte: int = 0) -> None:
        if target.nbytes:
            self._queue("cuMemsetD8Async", target.address, byte, target.nbytes)

    def launch(
        self, kernel: Kernel, blocks: Extent, threads: Extent, *arguments: Argument, shared_bytes: int = 0
    ) -> None:
        """Queue a kernel. The driver copies the arguments at once, during capture too."""
        values = [_packed(argument) for argument in arguments]
        if (sizes := tuple(map(len, values))) != kernel.parameter_sizes and kernel.sizes_known:
            raise ValueError(f"{kernel.name} takes parameters of {kernel.parameter_sizes} bytes, not {sizes}")
        pointers = (ctypes.c_char_p * len(values))(*values)
        shape = (*_xyz(blocks), *_xyz(threads), shared_bytes)
        self.device.call("cuLaunchKernel", kernel.handle, *shape, self.handle, ctypes.addressof(pointers), 0)

    def record(self, event: Event) -> None:
        """Queue an event. For timing, record it around a replay, not inside a capture."""
        self._queue("cuEventRecord", event.handle)

    def capture(self, work: Callable[[], object]) -> Graph:
        """A graph of what `work` queues here, none of which runs yet. Its copies must use staging."""
        device = self.device
        # Relaxed, since garbage collection may free an unrelated buffer on this thread at any moment.
        mode = bindings().CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        device.call("cuStreamBeginCapture", self.handle, mode)
        try:
            work()
        except BaseException:
            with suppress(DriverError):
                device.release("cuGraphDestroy", device.call("cuStreamEndCapture", self.handle))
            raise
        with Resource(device, device.call("cuStreamEndCapture", self.handle), "cuGraphDestroy") as recipe:
            graph = Graph(device, device.call("cuGraphInstantiate", recipe.handle, 0), "cuGraphExecDestroy")
        self._queue("cuGraphUpload", graph.handle)  # or the first replay would be slower than the rest
        return graph

    def replay(self, graph: Graph) -> None:
        self._queue("cuGraphLaunch", graph.handle)

    def is_idle(self) -> bool:
        """Whether all that was queued has finished, without waiting."""
        try:
            self._queue("cuStreamQuery")
        except DriverError as failure:
            if failure.result != NOT_READY:
                raise
            return False
        return True

    def synchronize(self) -> None:
        self._queue("cuStreamSynchronize")

    def _queue(self, function: str, *arguments: object) -> None:
        self.device.call(function, *arguments, self.handle)


def _fitting(memory: Buffer | Span, nbytes: int) -> int:
    return memory.span(0, nbytes).address


def _host(array: NDArray[Any]) -> int:
    if not array.flags.c_contiguous:
        raise ValueError("the array is not contiguous")
    return int(array.ctypes.data)


def _packed(argument: Argument) -> bytes:
    if isinstance(argument, Buffer | Span):
        return np.uint64(argument.address).tobytes()
    return argument.tobytes() if isinstance(argument, np.generic) else bytes(memoryview(argument))


def _xyz(extent: Extent) -> tuple[int, ...]:
    return (*(extent if isinstance(extent, tuple) else (extent,)), 1, 1)[:3]
