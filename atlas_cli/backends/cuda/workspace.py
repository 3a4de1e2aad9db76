"""Named arrays on a GPU, with a stream of their own and the means to move all or some of their rows."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from atlas_cli.backends.cuda.device import Device
from atlas_cli.backends.cuda.memory import Buffer, Span, Staging
from atlas_cli.backends.cuda.modules import Kernel, Module
from atlas_cli.backends.cuda.stream import Argument, Event, Stream
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Array

BLOCK = 256  # threads; kBlock in kernels/timing/cuda
_MOST_STRIDING_BLOCKS = 1024
_CHUNK = 4 << 20  # bytes that move at a time
_ALIGNMENT = 256  # of each array, as the driver would give it
_PAGE = 2 << 20  # the driver hands out large buffers in multiples of this


@frozen
class Form:
    """The shape and type of an array as the GPU holds it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.shape[0] * self.row_bytes

    @property
    def host_dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64) if self.dtype.kind == "f" else self.dtype


def allocate(device: Device, sizes: Mapping[str, int], owner: ExitStack) -> dict[str, Span]:
    """Parts of one allocation, since each call of the driver's allocator is slow."""
    starts = [0, *accumulate(-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes.values())]
    needed = starts[-1] if starts[-1] < _PAGE // 2 else -(-starts[-1] // _PAGE) * _PAGE
    if needed > (free := device.memory().free):
        message = f"the problem needs {needed:,} bytes, and {device.label} has {free:,} free"
        hint = "free some of the GPU's memory, or use --precision f32 or --backend cpu"
        raise AtlasError(codes.TOO_LARGE_FOR_DEVICE, message, hint)
    arena = owner.enter_context(Buffer(device, starts[-1]))
    return {name: arena.span(start, size) for (name, size), start in zip(sizes.items(), starts, strict=False)}


class Workspace:
    """Refuses, before anything is allocated, arrays that the GPU has no room for."""

    def __init__(self, module: Module, forms: Mapping[str, Form]) -> None:
        self.device, self.forms = module.device, forms
        self.kernel: Callable[[str], Kernel] = cache(module.kernel)
        largest = max(form.nbytes for form in forms.values())
        self._chunk = min(_CHUNK, 256 * (largest // 256 + 1))
        sizes = {name: form.nbytes for name, form in forms.items()} | {
            "rows": self._chunk,
            "packed": self._chunk,
        }
        with self.device.current(), ExitStack() as stack:
            self.buffers = allocate(self.device, sizes, stack)
            self._staging = [stack.enter_context(Staging(self.device, self._chunk)) for _ in range(2)]
            self._copied = [stack.enter_context(Event(self.device)) for _ in range(2)]
            self.stream = stack.enter_context(Stream(self.device))
            self.resources = stack.pop_all()

    def close(self) -> None:
        self.device.release("cuStreamSynchronize", self.stream.handle)
        self.resources.close()

    def launch_over(self, name: str, count: int, *arguments: Argument) -> None:
        """Queue a kernel whose threads stride over `count` items."""
        blocks = min(count // BLOCK + 1, _MOST_STRIDING_BLOCKS)
        self.stream.launch(self.kernel(name), blocks, BLOCK, *arguments)

    def addresses(self, names: tuple[str, ...]) -> bytes:
        """A struct of pointers to these arrays, null for an empty one."""
        buffers = (self.buffers[name] for name in names)
        return np.array([buffer.address if buffer.nbytes else 0 for buffer in buffers], np.uint64).tobytes()

    def upload(self, arrays: Mapping[str, Array]) -> None:
        """Whole arrays. One half of the staging memory is filled while the other is on its way."""
        turn = 0
        with self.device.current():
            for name, array in arrays.items():
                flat, dtype = array.reshape(-1), self.forms[name].dtype
                for part in self._parts(len(flat), dtype.itemsize):
                    self._copied[turn].synchronize()
                    staged = self._staged(turn, flat[part], dtype)
                    target = self.buffers[name].span(part.start * dtype.itemsize, staged.nbytes)
                    self.stream.upload(target, staged)
                    self.stream.record(self._copied[turn])
                    turn = 1 - turn
            self.stream.synchronize()

    def download(self, name: str, count: int | None = None) -> Array:
        """The first `count` rows, or all."""
        form = self.forms[name]
        values = np.empty((form.shape[0] if count is None else count, *form.shape[1:]), form.host_dtype)
        for part in self._parts(len(values), form.row_bytes):
            staged = self._staging[0].array(form.dtype, values[part].size)
            self.stream.download(staged, self.buffers[name].span(part.start * form.row_bytes, staged.nbytes))
            self.stream.synchronize()
            values[part].reshape(-1)[:] = staged
        return values

    def gather(self, name: str, rows: Array) -> Array:
        form = self.forms[name]
        values = np.empty((len(rows), *form.shape[1:]), form.host_dtype)
        for part in self._parts(len(rows), form.row_bytes):
            self._move_rows("gather_rows", name, rows[part])
            staged = self._staging[1].array(form.dtype, values[part].size)
            self.stream.download(staged, self.buffers["packed"])
            self.stream.synchronize()
            values[part].reshape(-1)[:] = staged
        return values

    def scatter(self, name: str, rows: Array, values: Array) -> None:
        form = self.forms[name]
        for part in self._parts(len(rows), form.row_bytes):
            self.stream.upload(self.buffers["packed"], self._staged(1, values[part].reshape(-1), form.dtype))
            self._move_rows("scatter_rows", name, rows[part])
            self.stream.synchronize()

    def _move_rows(self, kernel: str, name: str, rows: Array) -> None:
        width = self.forms[name].row_bytes // 4
        words, buffers = len(rows) * width, self.buffers
        self.stream.upload(buffers["rows"], self._staged(0, rows, np.dtype(np.int32)))
        sizes = np.int32(words), np.int32(width)
        self.launch_over(kernel, words, buffers[name], buffers["rows"], *sizes, buffers["packed"])

    def _staged(self, half: int, flat: Array, dtype: np.dtype[Any]) -> Array:
        staged = self._staging[half].array(dtype, len(flat))
        staged[:] = flat
        return staged

    def _parts(self, count: int, item_bytes: int) -> Iterator[slice]:
        step = self._chunk // item_bytes
        return (slice(begin, begin + step) for begin in range(0, count, step))
