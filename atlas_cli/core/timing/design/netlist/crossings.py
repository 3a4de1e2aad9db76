"""Following a wire through the pins of hierarchical instances."""

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design, Hierarchy


def boundaries_between(design: Design, driver: int, load: int) -> list[int]:
    """In order. There are none unless the two pins are on one net."""
    tree, net = design.hierarchy, int(design.pin_net[driver])
    if net == UNCONNECTED or net != design.pin_net[load]:
        return []
    start, goal = tree.segment_alias[tree.pin_segment[[driver, load]]].tolist()
    return ways_from(tree, net, start).get(goal, [])


def pins_across(design: Design, boundary: int) -> tuple[Ints, Ints]:
    """The pins of its net that `boundary` reaches inwards, and the others.

    A wire passes through the boundary pin when its driver is in one set and its sink in the other.
    The first set can hold pins outside the scope, where the net is fed through it.
    """
    tree, alias = design.hierarchy, design.hierarchy.segment_alias
    inside, outside = tree.boundary_inside[boundary], tree.boundary_outside[boundary]
    net = int(tree.segment_net[inside])
    # Nor may a second boundary pin between the same two segments lead back out.
    reached = ways_from(
        tree, net, int(alias[inside]), None if outside == UNCONNECTED else int(alias[outside])
    )
    pins = design.pins_on(net)
    is_inward = np.isin(alias[tree.pin_segment[pins]], list(reached))
    return pins[is_inward], pins[~is_inward]


def ways_from(tree: Hierarchy, net: int, start: int, barred: int | None = None) -> dict[int, list[int]]:
    """The boundary pins on the way from `start` to each segment. The first step is never to `barred`."""
    on_net = tree.boundaries_on(net)
    on_net = on_net[tree.boundary_outside[on_net] != UNCONNECTED]
    sides = (tree.segment_alias[side[on_net]] for side in (tree.boundary_inside, tree.boundary_outside))
    doors: dict[int, list[tuple[int, int]]] = {}  # from a segment, each boundary with the segment beyond it
    for boundary, inside, outside in np.column_stack([on_net, *sides]).tolist():
        doors.setdefault(inside, []).append((boundary, outside))
        doors.setdefault(outside, []).append((boundary, inside))
    ways: dict[int, list[int]] = {start: []}
    reached = [start]
    for segment in reached:
        for boundary, beyond in doors.get(segment, ()):
            if beyond not in ways and (segment, beyond) != (start, barred):
                ways[beyond] = [*ways[segment], boundary]
                reached.append(beyond)
    return ways


def boundaries_above(design: Design, pin: int) -> list[int]:
    """For a connected pin: the ports of modules through which its wire leads up, the innermost first."""
    tree = design.hierarchy
    doors = {
        int(tree.boundary_inside[each]): each
        for each in tree.boundaries_on(design.pin_net.item(pin)).tolist()
    }
    segment, passed = tree.pin_segment.item(pin), []
    while segment in doors:
        passed.append(doors[segment])
        segment = tree.boundary_outside.item(passed[-1])
    return passed


def highest_segments(design: Design, pins: Ints) -> Ints:
    """For connected pins: the wire that each is on, followed up through the ports of its modules."""
    tree = design.hierarchy
    above = np.arange(len(tree.segment_net), dtype=np.int32)
    is_connected = tree.boundary_outside != UNCONNECTED
    above[tree.boundary_inside[is_connected]] = tree.boundary_outside[is_connected]
    segments = tree.pin_segment[pins]
    while (above[segments] != segments).any():
        segments = above[segments]
    return segments
