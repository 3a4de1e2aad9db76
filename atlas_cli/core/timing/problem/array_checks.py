"""Checks on one array, each of which names the array and its first bad index."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.record import ABSENT

_KINDS = {"i": ("iu", "integers"), "f": ("f", "floats"), "b": ("b", "booleans")}


def invalid(message: str) -> AtlasError:
    return AtlasError(codes.INVALID_PROBLEM, message, "correct that array where the problem is made")


def require(name: str, array: Array, good: Array, rule: str) -> None:
    """Refuse the first element of `array` that is not `good`."""
    if not good.all():
        index = np.unravel_index(np.argmin(good), good.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise invalid(f"{name}{place} is {array[index]}, but {rule}")


def require_kind(name: str, given: np.dtype[Any], wanted: type[np.generic]) -> None:
    kinds, noun = _KINDS[np.dtype(wanted).kind]
    if given.kind not in kinds:
        raise invalid(f"{name} holds {given}, but must hold {noun}")


def converted(name: str, array: Array, wanted: type[np.generic]) -> Array:
    """The array in native byte order, C order and the wanted type, which its values must fit."""
    dtype = np.dtype(wanted)
    if not array.size:
        return np.zeros(array.shape, dtype)
    if dtype.kind == "b":
        return np.ascontiguousarray(array.astype(np.uint8) != 0)  # a file can hold any byte in a bool
    if not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype) if dtype.kind == "i" else np.finfo(dtype)
        beyond = np.isfinite(array) & ((array < limits.min) | (array > limits.max))
        require(name, array, ~beyond, f"must fit {wanted.__name__}")
    return np.require(array, dtype, ["C", "A", "E"])


def given(
    name: str, values: ArrayLike, wanted: type[np.generic], shape: tuple[int, ...] | None = None
) -> Array:
    """A caller's list or array as a new array. With no `shape` it is a list; otherwise it is broadcast."""
    try:
        array = np.array(values, dtype=np.float64 if wanted is np.float64 else None, ndmin=1)
        if array.shape != (whole := array.shape[:1] if shape is None else shape):
            array = np.broadcast_to(array, whole).copy()
    except (TypeError, ValueError) as failure:
        wanted_shape = "a list" if shape is None else f"an array of shape {list(shape)}"
        raise invalid(f"{name} must be {wanted_shape} of numbers") from failure
    if array.size:
        require_kind(name, array.dtype, wanted)
    return converted(name, array, wanted)


def require_range(name: str, array: Array, low: int, end: int, noun: str) -> None:
    if array.size and not low <= array.min() <= array.max() < end:
        rule = f"must be from {low} to {end - 1}" if low < end else "none can be named"
        require(name, array, (array >= low) & (array < end), f"with {end} {noun} it {rule}")


def require_tags(name: str, tags: Array) -> None:
    require(name, tags, tags >= 0, "a tag cannot be negative")


def require_offsets(name: str, offsets: Array, count: int, noun: str) -> None:
    require(name, offsets, offsets[:1] == 0, "offsets start at 0")
    require(name, offsets, np.append(True, offsets[1:] >= offsets[:-1]), "offsets never decrease")
    if offsets[-1] != count:
        raise invalid(f"{name}[{len(offsets) - 1}] is {offsets[-1]}, but there are {count} {noun}")


def require_distinct(name: str, array: Array, keys: Array | None = None) -> None:
    if len(array) > 1:
        first = np.zeros(len(array), bool)
        first[np.unique(array if keys is None else keys, return_index=True)[1]] = True
        require(name, array, first, "that is listed already")


def require_finite(name: str, array: Array) -> None:
    require(name, array, np.isfinite(array), "it must be finite")


def require_finite_or_absent(name: str, quads: Array) -> None:
    rule = "it must be finite or absent (+inf for early, -inf for late)"
    require(name, quads, np.isfinite(quads) | (quads == ABSENT), rule)


def require_slew_for_launch(name: str, arrival: Array, slew: Array) -> None:
    """`slew` holds the start slew of each arrival's node."""
    require(name, arrival, np.isinf(arrival) | np.isfinite(slew), "its node has no start slew there")


def pair_keys(nodes: Array, tags: Array) -> NDArray[np.int64]:
    """One number per (node, tag), in the order of the pairs."""
    return np.asarray(nodes.astype(np.int64) << 32 | tags, np.int64)
