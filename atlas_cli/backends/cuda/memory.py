"""Device memory, and the page-locked host memory through which copies run without blocking."""

import ctypes
import weakref
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from atlas_cli.backends.cuda.device import Device, Resource
from atlas_cli.backends.cuda.driver import OUT_OF_MEMORY, DriverError
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen


class Buffer(Resource):
    """Device memory, aligned to 256 bytes and not cleared. Keep it open while a graph or launch names it."""

    def __init__(self, device: Device, nbytes: int) -> None:
        try:
            address = device.call("cuMemAlloc", max(nbytes, 1))  # the driver refuses a size of 0
        except DriverError as failure:
            if failure.result != OUT_OF_MEMORY:
                raise
            message = f"{device.label} cannot allocate {nbytes:,} bytes: {device.memory().free:,} are free"
            raise AtlasError(failure.cause, message, failure.hint) from failure
        super().__init__(device, int(address), "cuMemFree")
        self.nbytes = nbytes

    @property
    def address(self) -> int:
        return int(self.handle)

    def span(self, offset: int, nbytes: int) -> "Span":
        return Span(self, 0, self.nbytes).span(offset, nbytes)


@frozen
class Span:
    """A part of a buffer, which serves wherever a buffer does."""

    buffer: Buffer
    offset: int
    nbytes: int

    @property
    def address(self) -> int:
        return self.buffer.address + self.offset

    def span(self, offset: int, nbytes: int) -> "Span":
        if not 0 <= offset <= offset + nbytes <= self.nbytes:
            raise ValueError(f"{nbytes} bytes at {offset} lie outside {self.nbytes} bytes")
        return Span(self.buffer, self.offset + offset, nbytes)


class Staging:
    """Page-locked host memory. It is not write-combined, which would make reading results from it crawl."""

    def __init__(self, device: Device, nbytes: int) -> None:
        address = int(device.call("cuMemHostAlloc", max(nbytes, 1), 0))
        self.nbytes = nbytes
        self._memory: Any = (ctypes.c_char * nbytes).from_address(address)
        # Arrays keep `_memory` alive, so that none of them can outlive the pages under it.
        self._release = weakref.finalize(self._memory, device.release, "cuMemFreeHost", address)
        self._release.atexit = False

    def array(self, dtype: DTypeLike, count: int = -1, offset: int = 0) -> NDArray[Any]:
        """A view of `count` items from the byte `offset`, or of all the rest."""
        if self._memory is None:
            raise ValueError("this Staging is closed")
        return np.frombuffer(self._memory, dtype, count, offset)

    def close(self) -> None:
        """Free the memory, as soon as no array views it."""
        self._release.atexit = True
        self._memory = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()
