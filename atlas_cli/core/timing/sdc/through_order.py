"""The order of two -through lists that a path meets on one net.

Hierarchical pins and nets stand for the loads beyond them, so a path meets all of them at the same leaf pin.
Only their distances from the driver tell which came first.
"""

import math
from collections import defaultdict

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.netlist.crossings import ways_from
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.sdc.connections import Connections, joined
from atlas_cli.core.timing.sdc.objects import ObjectKind, Objects


def met_out_of_order(connections: Connections, before: Objects, after: Objects, pins: Ints) -> Ints:
    """Of the `pins` that both lists stand for, those whose signal is past `after` when it meets `before`."""
    first, second = (_distances(connections, each, pins) for each in (before, after))
    return pins[np.array([max(second[pin]) < min(first[pin]) for pin in pins.tolist()], np.bool_)]


def _distances(connections: Connections, objects: Objects, pins: Ints) -> dict[int, list[float]]:
    """For each pin, how far from the driver lies each of the objects that stands for it."""
    design, tree = connections.design, connections.tree
    found: defaultdict[int, list[float]] = defaultdict(list)
    is_leaf = np.isin(pins, objects.ports_and_pins) | np.isin(
        design.pin_instance[pins], objects[ObjectKind.INSTANCE]
    )
    for pin in pins[is_leaf].tolist():
        found[pin].append(math.inf)

    nets = design.pin_net[pins]
    segments = objects[ObjectKind.NET]
    for segment in segments[np.isin(tree.segment_net[segments], nets)][:, None]:
        distance: float = _hops(connections, segment)
        for pin in connections.loads_after(segment).tolist():
            found[pin].append(distance)
    boundaries = joined([objects[ObjectKind.BOUNDARY], connections.scope_pins(objects[ObjectKind.SCOPE])])
    for boundary in boundaries[np.isin(tree.segment_net[tree.boundary_inside[boundaries]], nets)][:, None]:
        sides = np.append(tree.boundary_inside[boundary], tree.boundary_outside[boundary])
        distance = _hops(connections, sides[sides != UNCONNECTED]) + 0.5
        for pin in connections.loads_beyond(boundary).tolist():
            found[pin].append(distance)
    return found


def _hops(connections: Connections, segments: Ints) -> int:
    """The fewest hierarchical pins between the driver and any of these segments of one net."""
    tree, net = connections.tree, int(connections.tree.segment_net[segments[0]])
    drivers = tree.segment_alias[tree.pin_segment[connections.drivers_of(segments)]].tolist()
    ways = ways_from(tree, net, drivers[0]) if drivers else {}
    return min(len(ways.get(segment, ())) for segment in tree.segment_alias[segments].tolist())
