"""The names, types and shapes of a problem's arrays."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.timing.arrays import DTYPES, Array, axes_of
from atlas_cli.core.timing.problem.array_checks import converted, invalid, require_kind
from atlas_cli.core.timing.problem.record import (
    ARRAYS,
    Feedback,
    Graph,
    LutBank,
    Problem,
    State,
    TagMaps,
    Wires,
)

MOST_ITEMS = 2**31 - 2  # so that an offset array can still be indexed with an int32


class Header(NamedTuple):
    """What is known of an array before it is read."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]


_OPTIONAL_GROUPS = [ARRAYS[group] for group in (TagMaps, Wires, Feedback)]
# A letter in a shape is a count that the first array to use it settles.
_SCHEMA = {
    name: (DTYPES[kind], axes_of(shape)) for group in ARRAYS.values() for name, (kind, shape) in group.items()
}
EMPTY_OPTIONALS = {name: np.zeros(0, _SCHEMA[name][0]) for group in _OPTIONAL_GROUPS for name in group}


def copied(values: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """A caller's arrays or nested lists, as arrays of our own."""
    arrays = {}
    for name, each in values.items():
        if name not in _SCHEMA:
            raise invalid(f"a problem has no array {name}")
        try:
            arrays[name] = np.array(each)
        except ValueError as failure:
            raise invalid(f"{name} is not a rectangular array") from failure
    return arrays


def problem_from_arrays(
    arrays: Mapping[str, Array], header: Callable[[str], Header] | None = None
) -> Problem:
    """Check all types and shapes, but no values. With a file's `header`, no array is read before that."""
    counts: dict[str, tuple[int, str]] = {}  # by letter, each with the array that settled it
    describe = header or arrays.__getitem__
    shapes = {name: _checked_shape(name, describe(name), counts) for name in _names_in(arrays)}
    read = {name: converted(name, arrays[name], _SCHEMA[name][0]).reshape(shapes[name]) for name in shapes}

    if "feedback_limit" in read:
        read["feedback_limit"] = read["feedback_limit"].item()

    def record(kind: Any, *groups: Any) -> Any:
        names = ARRAYS[kind]
        return kind(*(read[name] for name in names), *groups) if names.keys() <= read.keys() else None

    graph = record(Graph, record(TagMaps), record(Wires), record(Feedback))
    return Problem(graph, record(LutBank), record(State))


def _names_in(present: Container[str]) -> list[str]:
    unused = [group for group in _OPTIONAL_GROUPS if not any(name in present for name in group)]
    names = [name for name in _SCHEMA if not any(name in group for group in unused)]
    for name in names:
        if name not in present:
            reason = ", but the rest of its group is there" if name in EMPTY_OPTIONALS else ""
            raise invalid(f"the array {name} is missing{reason}")
    return names


def _checked_shape(name: str, header: Header | Array, counts: dict[str, tuple[int, str]]) -> tuple[int, ...]:
    wanted_type, axes = _SCHEMA[name]
    shape = header.shape
    if shape == (0,) and axes:  # what numpy makes of an empty list, whatever it was meant to hold
        shape = (0, *map(int, axes[1:]))
    if 0 not in shape:
        require_kind(name, header.dtype, wanted_type)

    wanted, settled_by = [int(axis) for axis in axes[1:]], name
    if axes:
        letter, extra = axes[0][0], int(axes[0].endswith("+1"))
        count, settled_by = counts.setdefault(letter, (max(shape[0] - extra, 0) if shape else 0, name))
        if count > MOST_ITEMS:
            raise invalid(f"{name} has {count:,} rows, but counts stay below 2^31")
        wanted.insert(0, count + extra)
    if list(shape) != wanted:
        form = f"[{', '.join(axes)}]" if axes else "a scalar"
        form += f", here {wanted} to match {settled_by}" if settled_by != name else ""
        raise invalid(f"{name} has shape {list(header.shape)}, but must be {form}")
    return shape
