"""The loads and start rows of the problem."""

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals, aligned_zeros, quads
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import TO
from atlas_cli.core.timing.lowering.numbering import marked, or_none, take, where
from atlas_cli.core.timing.lowering.scoped import on_pins
from atlas_cli.core.timing.lowering.structure import Structure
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
    has_slew = np.zeros((graph.node_count, 2), np.bool_)
    for transition, edges in enumerate(TO):
        gives = np.array([bool(kind.slew and kind.edges & edges) for kind in graph.kinds], np.bool_)
        has_slew[:, transition] = marked(graph.arcs.target[take(gives, graph.arcs.kind)], graph.node_count)
    has_slew[graph.feedback[1]] = True
    return has_slew


def start_rows(built: Structure, launch_nodes: Ints, has_slew: Flags) -> tuple[Ints, Reals]:
    """The problem's start_node and start_slew. A transition that no arc gives a slew has 0."""
    graph, design, ideal = built.graph, built.design, built.ideal_clock_nodes
    launches = marked(launch_nodes, graph.node_count)
    nodes = where(~(has_slew[:, 0] & has_slew[:, 1]) | launches)
    from_arcs = np.where(launches[nodes, None, None], _LOSING_SLEW, ABSENT)
    slews = np.where(has_slew[nodes, :, None], from_arcs, 0.0)
    inputs = where(design.drives()[: design.port_count])
    input_slews = np.nan_to_num(on_pins((built.constraints.input_slews, inputs)))
    slews[np.searchsorted(nodes, graph.drive_node[inputs])] = input_slews
    slews[np.searchsorted(nodes, ideal.ideal_nodes)] = ideal.ideal_slews
    return nodes, slews
