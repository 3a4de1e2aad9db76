"""Which leaf pins lie on either side of a pin of a hierarchical instance."""

from collections import defaultdict

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design


def pins_across(design: Design, boundary: int) -> tuple[Ints, Ints]:
    """The pins of its net that `boundary` reaches inwards, and the others.

    A wire passes through the boundary pin when its driver is in one set and its sink in the other.
    The first set can hold pins outside the scope, where the net is fed through it.
    """
    tree = design.hierarchy
    alias = tree.segment_alias
    net = int(tree.segment_net[tree.boundary_inside[boundary]])
    on_net = tree.boundaries_on(net)
    on_net = on_net[(on_net != boundary) & (tree.boundary_outside[on_net] != UNCONNECTED)]
    neighbours = defaultdict(list)
    insides, outsides = alias[tree.boundary_inside[on_net]], alias[tree.boundary_outside[on_net]]
    for inside, outside in zip(insides.tolist(), outsides.tolist(), strict=True):
        neighbours[inside].append(outside)
        neighbours[outside].append(inside)

    pending = [int(alias[tree.boundary_inside[boundary]])]
    reached = set(pending)
    if tree.boundary_outside[boundary] != UNCONNECTED:
        # A second boundary pin between the same two segments must not lead back out.
        neighbours[pending[0]] = [
            segment for segment in neighbours[pending[0]] if segment != alias[tree.boundary_outside[boundary]]
        ]
    while pending:
        fresh = set(neighbours[pending.pop()]) - reached
        reached |= fresh
        pending += fresh
    pins = design.pins_on(net)
    is_inward = np.isin(alias[tree.pin_segment[pins]], list(reached))
    return pins[is_inward], pins[~is_inward]
