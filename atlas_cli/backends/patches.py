"""Patches of an open problem. Each checks all before it writes, and returns the nodes it touched."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.backends.engine_state import EngineState
from atlas_cli.backends.packed_graph import ARC_CLASS, PackedGraph, feedback_nodes
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.problem import array_checks as checks
from atlas_cli.core.timing.problem.record import ABSENT


def patch_loads(state: EngineState, nodes: ArrayLike, loads: ArrayLike) -> Ints:
    nodes = _indices("nodes", nodes, state.packed.problem.graph.node_count)
    checks.require_distinct("nodes", nodes)
    loads = _quads("loads", loads, len(nodes))
    checks.require_finite("loads", loads)
    if not state.packed.inputs["load"].flags.writeable:
        state.move_to(state.packed.with_room_for(nodes[:0], nodes[:0], nodes[:0]))
    state.write("load", nodes, loads)
    return nodes


def patch_arc_classes(state: EngineState, arcs: ArrayLike, classes: ArrayLike) -> Ints:
    packed = state.packed
    arcs = _indices("arcs", arcs, len(packed.inputs["arcs"]))
    checks.require_distinct("arcs", arcs)
    classes = checks.given("classes", classes, np.int32, arcs.shape)
    checks.require_range("classes", classes, 0, len(packed.inputs["classes"]), "classes")
    records = packed.inputs["arcs"][arcs]
    records[:, ARC_CLASS] = classes
    state.write("arcs", arcs, records)
    return (np.searchsorted(packed.problem.graph.arc_start, arcs, side="right") - 1).astype(np.int32)


def patch_starts(state: EngineState, nodes: ArrayLike, slews: ArrayLike) -> Ints:
    packed = state.packed
    nodes = _start_nodes(packed, nodes)
    checks.require_distinct("nodes", nodes)
    slews = _start_values("slews", slews, len(nodes))
    known = np.flatnonzero(packed.start_of[nodes] != NONE)
    launched = np.zeros(slews.shape, bool)
    present = np.isfinite(packed.inputs["starts"][packed.launch_places(nodes[known])])
    np.logical_or.at(launched, np.repeat(known, packed.row_counts(nodes[known])), present)
    checks.require("slews", slews, np.isfinite(slews) | ~launched, "a launch arrival there needs it")

    if len(known) < len(nodes):
        state.move_to(packed.with_room_for(nodes, nodes[:0], nodes[:0]))
    state.write("starts", state.packed.start_of[nodes], slews)
    return nodes


def patch_launches(state: EngineState, nodes: ArrayLike, tags: ArrayLike, arrivals: ArrayLike) -> Ints:
    packed = state.packed
    nodes = _start_nodes(packed, nodes)
    tags = checks.given("tags", tags, np.int32, nodes.shape)
    checks.require_tags("tags", tags)
    checks.require_distinct("tags", tags, checks.pair_keys(nodes, tags))
    arrivals = _start_values("arrivals", arrivals, len(nodes))
    start = packed.start_of[nodes]
    slews = np.tile(ABSENT, (len(nodes), 1, 1))
    slews[start != NONE] = packed.inputs["starts"][start[start != NONE]]
    checks.require_slew_for_launch("arrivals", arrivals, slews)

    if NONE in packed.find_launch_places(nodes, tags):
        state.move_to(packed.with_room_for(nodes[:0], nodes, tags))
    state.write("starts", state.packed.find_launch_places(nodes, tags), arrivals)
    return nodes


def _indices(name: str, values: ArrayLike, count: int) -> Ints:
    indices = checks.given(name, values, np.int32)
    checks.require_range(name, indices, 0, count, name)
    return indices


def _start_nodes(packed: PackedGraph, nodes: ArrayLike) -> Ints:
    nodes = _indices("nodes", nodes, packed.problem.graph.node_count)
    fed = np.isin(nodes, feedback_nodes(packed.problem))
    checks.require("nodes", nodes, ~fed, "a feedback node has no start row")
    return nodes


def _start_values(name: str, values: ArrayLike, count: int) -> Reals:
    quads = _quads(name, values, count)
    checks.require_finite_or_absent(name, quads)
    return quads


def _quads(name: str, values: ArrayLike, count: int) -> Reals:
    """A flat list has a number per node. Left to numpy, a list of two would be read as min and max."""
    with suppress(ValueError):  # a ragged list, which is refused below
        if np.ndim(values) == 1:
            values = np.reshape(values, (-1, 1, 1))
    return checks.given(name, values, np.float64, (count, 2, 2))
