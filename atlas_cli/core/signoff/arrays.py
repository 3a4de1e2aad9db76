"""A `Signoff` as named arrays in a problem file, and back again with every index checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NoReturn, get_type_hints

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.netlist.names import Names
from atlas_cli.core.signoff.record import NONE, ArcRole, CheckKind, Signoff
from atlas_cli.core.timing.problem import Problem

VERSION = 1
_PREFIX = "signoff"
_VERSION_NAME = f"{_PREFIX}_format"

Array = NDArray[Any]


@dataclass(frozen=True)
class _Layout:
    """A shape's entries are numbers, or the names of counts that all arrays must agree on."""

    dtype: type
    shape: tuple[str | int, ...]
    limit: str | int | None = None  # values lie below this count
    lowest: int = 0


def _indices(count: str, limit: str | int, lowest: int = 0) -> _Layout:
    return _Layout(np.int32, (count,), limit, lowest)


_ANY_TAG = 2**31
_EDGE = _Layout(np.int8, ("relations",), 2)
_TIME = _Layout(np.float64, ("relations",))
_FLAG = _Layout(np.bool_, ("relations",))

_LAYOUTS = {
    "names_member_start": _indices("cells+1", "members+1"),
    "names_instance_cell": _indices("instances", "cells"),
    "names_pin_start": _indices("instances+1", "pins+1"),
    "layout_pin_node": _indices("pins", "nodes", NONE),
    "layout_node_pin": _indices("nodes", "pins", NONE),
    "layout_node_is_ideal": _Layout(np.bool_, ("nodes",)),
    "layout_arc_pin": _indices("arcs", "pins", NONE),
    "layout_arc_cell": _indices("arcs", "instances", NONE),
    "layout_arc_role": _Layout(np.int8, ("arcs",), len(ArcRole)),
    "layout_hidden_tags": _indices("hidden tags", _ANY_TAG),
    "clocks_period": _Layout(np.float64, ("clocks",)),
    "clocks_edges": _Layout(np.float64, ("clocks", 2)),
    "clocks_latency": _Layout(np.float64, ("clocks", 2, 2)),
    "endpoint_pin": _indices("endpoints", "pins"),
    "checks_endpoint": _indices("checks", "endpoints"),
    "checks_relation": _indices("checks", "relations"),
    "checks_capture_node": _indices("checks", "nodes", NONE),
    "checks_load_node": _indices("checks", "nodes"),
    "relations_kind": _Layout(np.int8, ("relations",), len(CheckKind)),
    "relations_data_tag": _indices("relations", _ANY_TAG),
    "relations_capture_tag": _indices("relations", _ANY_TAG, NONE),
    "relations_launch_clock": _indices("relations", "clocks", NONE),
    "relations_capture_clock": _indices("relations", "clocks", NONE),
    "relations_table": _indices("relations", "tables", NONE),
    "relations_data_transition": _EDGE,
    "relations_capture_transition": _EDGE,
    "relations_launch_edge": _EDGE,
    "relations_capture_edge": _EDGE,
    "relations_launch_shift": _TIME,
    "relations_capture_shift": _TIME,
    "relations_capture_time": _TIME,
    "relations_uncertainty": _TIME,
    "relations_margin": _TIME,
    "relations_is_path_delay": _FLAG,
    "relations_data_is_clock": _FLAG,
    "relations_earns_credit": _FLAG,
    "relations_borrows": _FLAG,
    "findings_unconstrained_pins": _indices("unconstrained", "pins"),
    "findings_unclocked_pins": _indices("unclocked", "pins"),
    "findings_cut_arcs": _Layout(np.int32, ("cuts", 2), "pins", NONE),
}


def signoff_arrays(signoff: Signoff) -> dict[str, Array]:
    """The arrays to store beside the problem's own."""
    return {_VERSION_NAME: np.array(VERSION, np.int32), **dict(_flatten(signoff, _PREFIX))}


def read_signoff(arrays: Mapping[str, Array], problem: Problem, file: str) -> Signoff | None:
    """The importer's arrays, or None if the problem did not come from the importer."""
    if _VERSION_NAME not in arrays:
        return None
    return _Reader(arrays, problem, file).read()


def _flatten(record: Any, prefix: str) -> Iterator[tuple[str, Array]]:
    for field in fields(record):
        value, name = getattr(record, field.name), f"{prefix}_{field.name}"
        yield from _flatten(value, name) if is_dataclass(value) else [(name, value)]


class _Reader:
    def __init__(self, arrays: Mapping[str, Array], problem: Problem, file: str) -> None:
        self._arrays = arrays
        self._file = file
        self._counts = {
            "nodes": problem.graph.node_count,
            "arcs": len(problem.graph.arc_source),
            "tables": len(problem.lut_bank.table_start),
        }
        self._read: dict[str, Array] = {}

    def read(self) -> Signoff:
        version = self._arrays[_VERSION_NAME]
        if version.shape or version.dtype.kind not in "iu" or version < 1:
            self._refuse(_VERSION_NAME, "is not a version number")
        if version > VERSION:
            message = f"{self._file}: {_VERSION_NAME} is {version}, and this Atlas reads up to {VERSION}"
            raise AtlasError(codes.CORRUPT_FILE, message, "upgrade Atlas, or import the design again")
        signoff: Signoff = self._record(Signoff, _PREFIX)
        names = signoff.names
        self._counts |= {"instances": len(names.instances), "cells": len(names.cells)}
        self._counts |= {"members": len(names.members), "clocks": len(signoff.clocks.names)}
        self._counts |= {"pins": signoff.layout.pin_node.size}
        self._counts |= {f"{name}+1": count + 1 for name, count in self._counts.items()}
        for name, layout in _LAYOUTS.items():
            self._check_shape(f"{_PREFIX}_{name}", layout)
        for name, layout in _LAYOUTS.items():
            self._check_values(f"{_PREFIX}_{name}", layout)
        self._check_agreement(signoff)
        return signoff

    def _record(self, kind: Any, prefix: str) -> Any:
        if not is_dataclass(kind):
            if prefix not in self._arrays:
                self._refuse(prefix, "is missing")
            array = self._arrays[prefix]
            self._read[prefix] = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
            return self._read[prefix]
        parts = {name: self._record(part, f"{prefix}_{name}") for name, part in get_type_hints(kind).items()}
        record = kind(**parts)  # type: ignore[operator]
        if isinstance(record, Names) and not record.is_sound():
            self._refuse(f"{prefix}_start", f"does not divide {prefix}_blob into names")
        return record

    def _check_shape(self, name: str, layout: _Layout) -> None:
        array = self._read[name]
        if array.dtype != layout.dtype or array.ndim != len(layout.shape):
            self._refuse(name, f"must be {np.dtype(layout.dtype)} with {len(layout.shape)} axes")
        shape = tuple(
            self._counts.setdefault(size, actual) if isinstance(size, str) else size
            for size, actual in zip(layout.shape, array.shape, strict=True)
        )
        if array.shape != shape:
            self._refuse(name, f"has shape {array.shape} instead of {shape}")

    def _check_values(self, name: str, layout: _Layout) -> None:
        array = self._read[name].reshape(-1)
        if layout.dtype is np.float64:
            self._require(name, np.isfinite(array), "is not finite")
        elif layout.limit is not None and array.size:
            limit = self._counts[layout.limit] if isinstance(layout.limit, str) else layout.limit
            if int(array.min()) < layout.lowest or int(array.max()) >= limit:
                inside = (array >= layout.lowest) & (array.astype(np.int64) < limit)
                self._require(name, inside, f"is outside {layout.lowest} to {limit - 1}")

    def _check_agreement(self, signoff: Signoff) -> None:
        names, checks = signoff.names, signoff.checks
        if len(names.top) != 1:
            self._refuse(f"{_PREFIX}_names_top_start", "must hold one name")
        if (names.pin_start[0], names.pin_start[-1]) != (len(names.ports), self._counts["pins"]):
            self._refuse(f"{_PREFIX}_names_pin_start", "must run from the last port to the last pin")
        members, pins = np.diff(names.member_start), np.diff(names.pin_start)
        self._require(f"{_PREFIX}_names_member_start", members >= 0, "is above the next")
        fits = (pins >= 0) & (pins <= members[names.instance_cell])
        self._require(f"{_PREFIX}_names_pin_start", fits, "does not fit the instance's cell")
        self._require(f"{_PREFIX}_endpoint_pin", signoff.endpoint_node >= 0, "has no node")
        in_order = checks.endpoint[:-1] <= checks.endpoint[1:]
        self._require(f"{_PREFIX}_checks_endpoint", in_order, "is above the next")

    def _require(self, name: str, good: Array, fault: str) -> None:
        if not good.all():
            self._refuse(f"{name}[{int(np.argmin(good))}]", fault)

    def _refuse(self, what: str, fault: str) -> NoReturn:
        raise AtlasError(codes.CORRUPT_FILE, f"{self._file}: {what} {fault}", "import the design again")
