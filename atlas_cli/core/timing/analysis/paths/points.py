"""The pins of paths with their slews and loads: as arrays, and by name."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.paths.record import EDGES, PathPoint
from atlas_cli.core.timing.analysis.paths.search import PinLists
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.values import Values


@frozen(eq=False)
class PointArrays:
    """Path i has the entries `offset[i]` up to `offset[i + 1]`."""

    offset: NDArray[np.int64]
    pin: Ints
    edge: Codes
    arrival: Reals
    slew: Reals
    is_driver: Flags
    load: Reals  # what a driver's delay is looked up with: with RC wires, the effective capacitance
    total_load: Reals  # all the capacitance on its net


def point_arrays(
    compiled: CompiledDesign, values: Values, lists: PinLists, min_max: int | Array, shift: Reals
) -> PointArrays:
    """`shift` is added to the arrivals of each path. `min_max` is one for all, or one for each pin."""
    loads, details = compiled.problem.state.load[lists.node], compiled.details
    total = load = loads[np.arange(len(loads)), lists.transition, min_max]
    is_driver = lists.owns_node & loads.any(axis=(1, 2))
    if details:
        is_driver |= lists.owns_node & details.nets.drives(lists.pin)
        total = details.nets.total_loads(lists.pin, loads)[np.arange(len(loads)), lists.transition, min_max]
    slew, arrival = values.slew[lists.node, lists.transition, min_max], lists.arrival + lists.spread(shift)
    return PointArrays(lists.offset, lists.pin, lists.transition, arrival, slew, is_driver, load, total)


def named_points(
    compiled: CompiledDesign, points: PointArrays, before: list[float], *, nets: bool
) -> list[tuple[PathPoint, ...]]:
    """For each path. Its first delay counts from its time in `before`."""
    assert compiled.signoff
    names, firsts = compiled.signoff.names, points.offset[:-1]
    has_points = firsts < points.offset[1:]
    delay = np.diff(points.arrival, prepend=0.0)
    delay[firsts[has_points]] = points.arrival[firsts[has_points]] - np.array(before)[has_points]
    load, net, fanout = (np.full(len(delay), None) for _ in range(3))
    is_loaded = points.is_driver & (points.load != 0)
    load[is_loaded] = points.load[is_loaded]
    if nets and compiled.details:
        table = compiled.details.nets
        drivers = np.flatnonzero(points.is_driver & (table.pin_net[points.pin] != NONE))
        driven = table.pin_net[points.pin[drivers]]
        net[drivers], fanout[drivers] = table.names(driven).tolist(), table.fanout[driven]
    listed = tuple(
        map(
            PathPoint,
            names.take(points.pin).tolist(),
            names.cells_of(points.pin),
            map(EDGES.__getitem__, points.edge.tolist()),
            *(column.tolist() for column in (points.slew, load, delay, points.arrival, net, fanout)),
        )
    )
    return [listed[first:last] for first, last in pairwise(points.offset.tolist())]
