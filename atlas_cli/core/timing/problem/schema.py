"""The names, types and shapes of a problem's arrays."""

from collections.abc import Callable, Container, Mapping
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.array_checks import converted, invalid, require_kind
from atlas_cli.core.timing.problem.record import Feedback, Graph, LutBank, Problem, State, TagMaps, Wires

MOST_ITEMS = 2**31 - 2  # so that an offset array can still be indexed with an int32


class Header(NamedTuple):
    """What is known of an array before it is read."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]


# A letter is a count that the first array to use it settles.
_SCHEMA: dict[str, tuple[type[np.generic], str]] = {
    "level_start": (np.int32, "L+1"),
    "arc_start": (np.int32, "N+1"),
    "arc_source": (np.int32, "A"),
    "arc_class": (np.int32, "A"),
    "load": (np.float64, "N 2 2"),
    "class_edges": (np.bool_, "C 2 2"),
    "class_wire": (np.bool_, "C"),
    "class_delay": (np.int32, "C 2 2"),
    "class_slew": (np.int32, "C 2 2"),
    "table_shape": (np.int32, "T 3"),
    "table_argument": (np.int32, "T 3"),
    "table_start": (np.int64, "T"),
    "table_data": (np.float64, "D"),
    "start_node": (np.int32, "S"),
    "start_slew": (np.float64, "S 2 2"),
    "launch_node": (np.int32, "R"),
    "launch_tag": (np.int32, "R"),
    "launch_arrival": (np.float64, "R 2 2"),
    "arc_map": (np.int32, "A"),
    "map_start": (np.int32, "M+1"),
    "map_from": (np.int32, "K"),
    "map_to": (np.int32, "K"),
    "map_shift": (np.float64, "K"),
    "map_open": (np.float64, "K 2"),
    "map_close": (np.float64, "K 2"),
    "map_limit": (np.float64, "K 2"),
    "map_close_slew": (np.float64, "K 2"),
    "class_setup": (np.int32, "C 2"),
    "wire_delay": (np.float64, "A 2 2"),
    "wire_slew": (np.float64, "A 2 2"),
    "feedback_source": (np.int32, "F"),
    "feedback_node": (np.int32, "F"),
    "feedback_limit": (np.int64, ""),
}
_OPTIONAL_GROUPS = (TagMaps, Wires, Feedback)

Record = TypeVar("Record")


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


def headers_of(arrays: Mapping[str, Array]) -> Callable[[str], Header]:
    return lambda name: Header(arrays[name].dtype, arrays[name].shape)


def problem_from_arrays(arrays: Mapping[str, Array], header: Callable[[str], Header]) -> Problem:
    """Check all types and shapes from the headers, and only then read the arrays. Values are not checked."""
    counts: dict[str, tuple[int, str]] = {}  # by letter, each with the array that settled it
    shapes = {name: _checked_shape(name, header(name), counts) for name in _names_in(arrays)}
    read = {name: converted(name, arrays[name], _SCHEMA[name][0]).reshape(shapes[name]) for name in shapes}

    def record(kind: type[Record], **parts: Any) -> Record:
        return kind(**{name: read[name] for name in _names_of(kind) if name in read} | parts)

    graph = record(
        Graph,
        maps=record(TagMaps) if "arc_map" in read else None,
        wires=record(Wires) if "wire_delay" in read else None,
        feedback=record(Feedback, feedback_limit=int(read["feedback_limit"]))
        if "feedback_limit" in read
        else None,
    )
    return Problem(graph, record(LutBank), record(State))


def _names_of(record: Any) -> list[str]:
    return [field.name for field in fields(record)]


def _names_in(present: Container[str]) -> list[str]:
    groups = [_names_of(group) for group in _OPTIONAL_GROUPS]
    unused = {name for group in groups if not any(name in present for name in group) for name in group}
    names = [name for name in _SCHEMA if name not in unused]
    for name in names:
        if name not in present:
            reason = ", but the rest of its group is there" if any(name in group for group in groups) else ""
            raise invalid(f"the array {name} is missing{reason}")
    return names


def _checked_shape(name: str, header: Header, counts: dict[str, tuple[int, str]]) -> tuple[int, ...]:
    wanted_type, axes = _SCHEMA[name][0], _SCHEMA[name][1].split()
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
