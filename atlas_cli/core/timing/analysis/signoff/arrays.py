"""A `Signoff` as named arrays in a problem file, and back again with every index checked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from atlas_cli.core.timing.analysis.signoff.exceptions import KINDS, ExceptionTable
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, CheckKind, Signoff
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, ArraySpec, flattened, indices
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.problem.record import Problem

VERSION = 2  # only for a design that needs it, so that the first release still opens all others
_RECENT_FLAGS = ("same_min_max", "same_min_max_slew", "margin_if_late")
_PREFIX = "signoff"
EXCEPTIONS_VERSION = 1
_EXCEPTIONS_PREFIX = "exceptions"

_ANY_TAG = 2**31
_EDGE = ArraySpec(np.int8, ("relations",), 2)
_TIME = ArraySpec(np.float64, ("relations",))
_FLAG = ArraySpec(np.bool_, ("relations",))

_SPECS = {
    "names_member_start": indices("cells+1", "members+1"),
    "names_instance_cell": indices("instances", "cells"),
    "names_pin_start": indices("instances+1", "pins+1"),
    "layout_pin_node": indices("pins", "nodes"),
    "layout_node_pin": indices("nodes", "pins", NONE),
    "layout_node_is_ideal": ArraySpec(np.bool_, ("nodes",)),
    "layout_arc_pin": indices("arcs", "pins", NONE),
    "layout_arc_cell": indices("arcs", "instances", NONE),
    "layout_arc_role": ArraySpec(np.int8, ("arcs",), len(ArcRole)),
    "layout_hidden_tags": indices("hidden tags", _ANY_TAG),
    "clocks_period": ArraySpec(np.float64, ("clocks",)),
    "clocks_edges": ArraySpec(np.float64, ("clocks", 2)),
    "clocks_latency": ArraySpec(np.float64, ("clocks", 2, 2)),
    "endpoint_pin": indices("endpoints", "pins"),
    "checks_endpoint": indices("checks", "endpoints"),
    "checks_relation": indices("checks", "relations"),
    "checks_capture_node": indices("checks", "nodes", NONE),
    "checks_load_node": indices("checks", "nodes"),
    "relations_kind": ArraySpec(np.int8, ("relations",), len(CheckKind)),
    "relations_data_tag": indices("relations", _ANY_TAG),
    "relations_capture_tag": indices("relations", _ANY_TAG, NONE),
    "relations_launch_clock": indices("relations", "clocks", NONE),
    "relations_capture_clock": indices("relations", "clocks", NONE),
    "relations_table": indices("relations", "tables", NONE),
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
    **{f"relations_{name}": replace(_FLAG, is_recent=True) for name in _RECENT_FLAGS},
    "findings_unconstrained_pins": indices("unconstrained", "pins"),
    "findings_unclocked_pins": indices("unclocked", "pins"),
    "findings_cut_arcs": ArraySpec(np.int32, ("cuts", 2), "pins", NONE),
}

_EXCEPTION_SPECS = {
    "kind": ArraySpec(np.int8, ("exceptions",), len(KINDS)),
    "value": ArraySpec(np.float64, ("exceptions",)),
    "min_max": ArraySpec(np.bool_, ("exceptions", 2)),
    "end_transitions": ArraySpec(np.bool_, ("exceptions", 2)),
    "effect": indices("exceptions", "exceptions"),
    "list_start": indices("exceptions+1", _ANY_TAG),
    "list_of": indices("uses", "lists", NONE),
    "lists_pin_start": indices("lists+1", _ANY_TAG),
    "lists_pins": indices("listed pins", "pins"),
    "lists_clock_start": indices("lists+1", _ANY_TAG),
    "lists_clocks": indices("listed clocks", "clocks"),
    "lists_transitions": ArraySpec(np.bool_, ("lists", 2)),
    "relation_effects": ArraySpec(np.int32, ("relations", 2), "exceptions", NONE),
    "relation_group": indices("relations", "groups", NONE),
}


def signoff_arrays(signoff: Signoff) -> dict[str, Array]:
    """The arrays to store beside the problem's own."""
    table = signoff.exceptions
    optional = flattened(table, _EXCEPTIONS_PREFIX, EXCEPTIONS_VERSION) if table else {}
    relations = signoff.relations
    is_recent = any(getattr(relations, name).any() for name in _RECENT_FLAGS)
    is_recent |= bool(np.any(relations.kind > CheckKind.LATCH_SETUP))
    return flattened(signoff, _PREFIX, VERSION if is_recent else 1) | optional


def read_signoff(arrays: Mapping[str, Array], problem: Problem, file: str) -> Signoff | None:
    """The importer's arrays, or None if the problem did not come from the importer."""
    reader = ArrayReader(arrays, _PREFIX, file)
    signoff = reader.read(Signoff, VERSION)
    if signoff is None:
        return None
    names = signoff.names
    counts = {
        "nodes": problem.graph.node_count,
        "arcs": len(problem.graph.arc_source),
        "tables": len(problem.lut_bank.table_start),
        "instances": len(names.instances),
        "cells": len(names.cells),
        "members": len(names.members),
        "clocks": len(signoff.clocks.names),
        "pins": signoff.layout.pin_node.size,
    }
    reader.check(_SPECS, counts | {f"{name}+1": count + 1 for name, count in counts.items()})
    _check_agreement(signoff, reader)
    if arrays[f"{_PREFIX}_format"] == 1:
        never: dict[str, Any] = dict.fromkeys(_RECENT_FLAGS, np.zeros_like(signoff.relations.borrows))
        relations = replace(signoff.relations, **never)
        signoff = replace(signoff, relations=relations)
    counts["relations"] = len(signoff.relations.kind)
    return replace(
        signoff, exceptions=_read_exceptions(ArrayReader(arrays, _EXCEPTIONS_PREFIX, file), counts)
    )


def _read_exceptions(reader: ArrayReader, counts: dict[str, int]) -> ExceptionTable | None:
    table = reader.read(ExceptionTable, EXCEPTIONS_VERSION)
    if table is None:
        return None
    lists = table.lists
    own = {
        "exceptions": len(table.places),
        "groups": len(table.group_names),
        "lists": lists.transitions.size // 2,
    }
    reader.check(_EXCEPTION_SPECS, counts | own | {f"{name}+1": count + 1 for name, count in own.items()})
    reader.require_offsets("list_start", len(table.list_of))
    reader.require("list_start", np.diff(table.list_start) >= 2, "leaves no room for -from and -to")
    reader.require_offsets("lists_pin_start", len(lists.pins))
    reader.require_offsets("lists_clock_start", len(lists.clocks))
    return table


def _check_agreement(signoff: Signoff, reader: ArrayReader) -> None:
    names, checks = signoff.names, signoff.checks
    if len(names.top) != 1:
        reader.refuse("names_top_start", "must hold one name")
    if (names.pin_start[0], names.pin_start[-1]) != (len(names.ports), len(signoff.layout.pin_node)):
        reader.refuse("names_pin_start", "must run from the last port to the last pin")
    members, pins = np.diff(names.member_start), np.diff(names.pin_start)
    reader.require("names_member_start", members >= 0, "is above the next")
    fits = pins == members[names.instance_cell]
    reader.require("names_pin_start", fits, "does not fit the instance's cell")
    reader.require("endpoint_pin", np.diff(signoff.endpoint_pin) > 0, "is not below the next")
    reader.require("checks_endpoint", checks.endpoint[:-1] <= checks.endpoint[1:], "is above the next")
