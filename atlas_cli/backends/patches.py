"""Patches of a resident problem. Each checks all before it writes, and returns the nodes it touched."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.backends.residence import Residence
from atlas_cli.backends.resident import ARC_CLASS, Resident, feedback_nodes
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.problem import array_checks as checks
from atlas_cli.core.timing.problem.record import ABSENT


def patch_loads(residence: Residence, nodes: ArrayLike, loads: ArrayLike) -> Ints:
    nodes = _indices("nodes", nodes, residence.resident.problem.graph.node_count)
    checks.require_distinct("nodes", nodes)
    loads = _quads("loads", loads, len(nodes))
    checks.require_finite("loads", loads)
    if not residence.resident.inputs["load"].flags.writeable:
        residence.move_to(residence.resident.with_room_for(nodes[:0], nodes[:0], nodes[:0]))
    residence.write("load", nodes, loads)
    return nodes


def patch_arc_classes(residence: Residence, arcs: ArrayLike, classes: ArrayLike) -> Ints:
    resident = residence.resident
    arcs = _indices("arcs", arcs, len(resident.inputs["arcs"]))
    checks.require_distinct("arcs", arcs)
    classes = checks.given("classes", classes, np.int32, arcs.shape)
    checks.require_range("classes", classes, 0, len(resident.inputs["classes"]), "classes")
    records = resident.inputs["arcs"][arcs]
    records[:, ARC_CLASS] = classes
    residence.write("arcs", arcs, records)
    return (np.searchsorted(resident.problem.graph.arc_start, arcs, side="right") - 1).astype(np.int32)


def patch_starts(residence: Residence, nodes: ArrayLike, slews: ArrayLike) -> Ints:
    resident = residence.resident
    nodes = _start_nodes(resident, nodes)
    checks.require_distinct("nodes", nodes)
    slews = _start_values("slews", slews, len(nodes))
    known = np.flatnonzero(resident.start_of[nodes] != NONE)
    launched = np.zeros(slews.shape, bool)
    present = np.isfinite(resident.inputs["starts"][resident.launch_places(nodes[known])])
    np.logical_or.at(launched, np.repeat(known, resident.row_counts(nodes[known])), present)
    checks.require("slews", slews, np.isfinite(slews) | ~launched, "a launch arrival there needs it")

    if len(known) < len(nodes):
        residence.move_to(resident.with_room_for(nodes, nodes[:0], nodes[:0]))
    residence.write("starts", residence.resident.start_of[nodes], slews)
    return nodes


def patch_launches(residence: Residence, nodes: ArrayLike, tags: ArrayLike, arrivals: ArrayLike) -> Ints:
    resident = residence.resident
    nodes = _start_nodes(resident, nodes)
    tags = checks.given("tags", tags, np.int32, nodes.shape)
    checks.require_tags("tags", tags)
    checks.require_distinct("tags", tags, checks.pair_keys(nodes, tags))
    arrivals = _start_values("arrivals", arrivals, len(nodes))
    start = resident.start_of[nodes]
    slews = np.tile(ABSENT, (len(nodes), 1, 1))
    slews[start != NONE] = resident.inputs["starts"][start[start != NONE]]
    checks.require_slew_for_launch("arrivals", arrivals, slews)

    if NONE in resident.find_launch_places(nodes, tags):
        residence.move_to(resident.with_room_for(nodes[:0], nodes, tags))
    residence.write("starts", residence.resident.find_launch_places(nodes, tags), arrivals)
    return nodes


def _indices(name: str, values: ArrayLike, count: int) -> Ints:
    indices = checks.given(name, values, np.int32)
    checks.require_range(name, indices, 0, count, name)
    return indices


def _start_nodes(resident: Resident, nodes: ArrayLike) -> Ints:
    nodes = _indices("nodes", nodes, resident.problem.graph.node_count)
    fed = np.isin(nodes, feedback_nodes(resident.problem))
    checks.require("nodes", nodes, ~fed, "a feedback node has no start row")
    return nodes


def _start_values(name: str, values: ArrayLike, count: int) -> Reals:
    quads = _quads(name, values, count)
    checks.require_finite_or_absent(name, quads)
    return quads


def _quads(name: str, values: ArrayLike, count: int) -> Reals:
    """A flat list has a number per node. Left to numpy, a list of two would be read as early and late."""
    with suppress(ValueError):  # a ragged list, which is refused below
        if np.ndim(values) == 1:
            values = np.reshape(values, (-1, 1, 1))
    return checks.given(name, values, np.float64, (count, 2, 2))
