"""The pins of hierarchical instances that a wire passes on its way from a driver to a load."""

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
