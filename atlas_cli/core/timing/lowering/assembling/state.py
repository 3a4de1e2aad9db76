"""The loads and start rows of the problem."""

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals, aligned_zeros, quads
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.clocking.network import IdealClockNodes
from atlas_cli.core.timing.lowering.connecting.drives import port_slews
from atlas_cli.core.timing.lowering.connecting.graph import Arcs, TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import TO
from atlas_cli.core.timing.lowering.numbering import marked, or_none, take, where
from atlas_cli.core.timing.lowering.wires.loads import Wiring
from atlas_cli.core.timing.problem.record import ABSENT

# A launch needs a start slew. At a node whose slew comes from its arcs, this one loses to any of theirs.
_LOSING_SLEW = np.array([[1e9, -1e9]] * 2)


def node_loads(graph: TimingGraph, design: Design, wiring: Wiring) -> Reals:
    net = or_none(design.pin_net, graph.node_driver)  # whose load each node bears
    load = aligned_zeros((len(net), 2, 2), np.float64)
    if design.net_count:
        take(quads(wiring.total_load), net, out=quads(load))
        quads(load)[net == NONE] = quads(np.zeros(4))
    unwired = where((net == NONE) & (graph.node_driver != NONE))
    load[unwired] = design.cell_pin_capacitance()[design.pin_cell_pin[graph.node_driver[unwired]]]
    return load


def given_slews(graph: TimingGraph) -> Flags:
    """[nodes, transition] whether an arc or the pass before gives it a slew."""
    has_slew = np.stack([_has_slew(graph, graph.arcs, transition) for transition in (0, 1)], axis=1)
    has_slew[graph.feedback[1]] = True
    return has_slew


def start_rows(
    graph: TimingGraph,
    design: Design,
    constraints: Constraints,
    ideal_clock_nodes: IdealClockNodes,
    launch_nodes: Ints,
    has_slew: Flags,
) -> tuple[Ints, Reals]:
    """The problem's start_node and start_slew. A transition that no arc gives a slew has 0."""
    launches = marked(launch_nodes, graph.node_count)
    nodes = where(~(has_slew[:, 0] & has_slew[:, 1]) | launches)
    from_arcs = np.where(launches[nodes, None, None], _LOSING_SLEW, ABSENT)
    slews = np.where(has_slew[nodes, :, None], from_arcs, 0.0)
    inputs = where(design.drives()[: design.port_count])
    slews[np.searchsorted(nodes, graph.drive_node[inputs])] = port_slews(design, constraints)[inputs]
    slews[np.searchsorted(nodes, ideal_clock_nodes.ideal_nodes)] = ideal_clock_nodes.ideal_slews
    return nodes, slews


def _has_slew(graph: TimingGraph, arcs: Arcs, transition: int) -> Flags:
    gives = np.array([bool(kind.slew and kind.edges & TO[transition]) for kind in graph.kinds], np.bool_)
    return marked(arcs.target[take(gives, arcs.kind)], graph.node_count)
