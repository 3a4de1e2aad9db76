"""The array types that all of timing shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int32]
Codes = NDArray[np.int8]  # members of an IntEnum
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
DTYPES: dict[object, type[np.generic]] = {
    Ints: np.int32,
    Codes: np.int8,
    Reals: np.float64,
    Flags: np.bool_,
    Longs: np.int64,
    Bytes: np.uint8,
    int: np.int64,
}

NONE = -1  # in place of the number of a pin, net, node, tag, clock, table or instance
ALIGNMENT = 64  # a cache line


def axes_of(shape: str) -> list[str]:
    """Of a shape as records declare it, such as "[N, 2, 2]"."""
    return shape.strip("[]").replace(",", " ").split()


def no_ids() -> Ints:
    return np.empty(0, np.int32)


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """Zeros that begin on a cache line, as the kernels' vector loads require."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + ALIGNMENT, np.uint8)
    begin = -raw.ctypes.data % ALIGNMENT
    return raw[begin : begin + size].view(dtype).reshape(shape)


def quads(values: Reals) -> Array:
    """A view of [n, 2, 2] values as n items, which numpy gathers and scatters several times faster."""
    return values.reshape(-1, 4).view(np.dtype("V32"))[:, 0]
