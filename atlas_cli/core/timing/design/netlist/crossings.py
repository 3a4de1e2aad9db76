"""Following a wire through the pins of hierarchical instances."""

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design


def boundaries_between(design: Design, driver: int, load: int) -> list[int]:
    """In order. There are none unless the two pins are on one net."""
    tree, net = design.hierarchy, int(design.pin_net[driver])
    if net == UNCONNECTED or net != design.pin_net[load]:
        return []
    alias = tree.segment_alias
    doors: dict[int, list[tuple[int, int]]] = {}  # from a segment, each boundary with the segment beyond it
    for boundary in tree.boundaries_on(net).tolist():
        if tree.boundary_outside[boundary] != UNCONNECTED:
            inside, outside = (
                int(alias[side[boundary]]) for side in (tree.boundary_inside, tree.boundary_outside)
            )
            doors.setdefault(inside, []).append((boundary, outside))
            doors.setdefault(outside, []).append((boundary, inside))
    start, goal = (int(alias[tree.pin_segment[pin]]) for pin in (driver, load))
    ways: dict[int, list[int]] = {start: []}
    reached = [start]
    for segment in reached:
        for boundary, beyond in doors.get(segment, ()):
            if beyond not in ways:
                ways[beyond] = [*ways[segment], boundary]
                reached.append(beyond)
    return ways.get(goal, [])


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
