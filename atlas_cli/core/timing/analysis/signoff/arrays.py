"""A `Signoff` as named arrays in a problem file, and back again with every index checked."""

from collections.abc import Mapping

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import ArcRole, CheckKind, Signoff
from atlas_cli.core.timing.analysis.signoff.storage import Layout, Reader, flattened, indices
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.problem.record import Problem

VERSION = 1
_PREFIX = "signoff"

_ANY_TAG = 2**31
_EDGE = Layout(np.int8, ("relations",), 2)
_TIME = Layout(np.float64, ("relations",))
_FLAG = Layout(np.bool_, ("relations",))

_LAYOUTS = {
    "names_member_start": indices("cells+1", "members+1"),
    "names_instance_cell": indices("instances", "cells"),
    "names_pin_start": indices("instances+1", "pins+1"),
    "layout_pin_node": indices("pins", "nodes"),
    "layout_node_pin": indices("nodes", "pins", NONE),
    "layout_node_is_ideal": Layout(np.bool_, ("nodes",)),
    "layout_arc_pin": indices("arcs", "pins", NONE),
    "layout_arc_cell": indices("arcs", "instances", NONE),
    "layout_arc_role": Layout(np.int8, ("arcs",), len(ArcRole)),
    "layout_hidden_tags": indices("hidden tags", _ANY_TAG),
    "clocks_period": Layout(np.float64, ("clocks",)),
    "clocks_edges": Layout(np.float64, ("clocks", 2)),
    "clocks_latency": Layout(np.float64, ("clocks", 2, 2)),
    "endpoint_pin": indices("endpoints", "pins"),
    "checks_endpoint": indices("checks", "endpoints"),
    "checks_relation": indices("checks", "relations"),
    "checks_capture_node": indices("checks", "nodes", NONE),
    "checks_load_node": indices("checks", "nodes"),
    "relations_kind": Layout(np.int8, ("relations",), len(CheckKind)),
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
    "findings_unconstrained_pins": indices("unconstrained", "pins"),
    "findings_unclocked_pins": indices("unclocked", "pins"),
    "findings_cut_arcs": Layout(np.int32, ("cuts", 2), "pins", NONE),
}


def signoff_arrays(signoff: Signoff) -> dict[str, Array]:
    """The arrays to store beside the problem's own."""
    return flattened(signoff, _PREFIX, VERSION)


def read_signoff(arrays: Mapping[str, Array], problem: Problem, file: str) -> Signoff | None:
    """The importer's arrays, or None if the problem did not come from the importer."""
    reader = Reader(arrays, _PREFIX, file)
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
    reader.check(_LAYOUTS, counts | {f"{name}+1": count + 1 for name, count in counts.items()})
    _check_agreement(signoff, reader)
    return signoff


def _check_agreement(signoff: Signoff, reader: Reader) -> None:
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
