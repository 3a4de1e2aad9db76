"""Annotating a packed problem with its RC wires. The topology does not depend on any value found here."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import NONE, Codes, aligned_zeros
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.assembling.packing import Packed
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.nets import Scales
from atlas_cli.core.timing.lowering.numbering import where
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.lowering.wires.calculator import Annotation, DelayCalculator, Role, TooDenseError
from atlas_cli.core.timing.lowering.wires.nets import RoutedNets
from atlas_cli.core.timing.problem.record import ABSENT, Problem, Wires


def annotate(
    built: Structure, nets: RoutedNets, packed: Packed, bank: Bank, problem: Problem
) -> tuple[Problem, Annotation]:
    """`problem` has ideal wires and each net's whole load. Its loads are changed in place."""
    design, constraints, graph = built.design, built.constraints, built.graph
    node_pin = np.where(graph.node_sink == NONE, graph.node_pin, graph.node_sink)
    scales = Scales(design, constraints)
    for library in design.libraries:  # an edit may bring in a cell of any of them
        scales.all.number(library.thresholds)
    annotation = Annotation(
        nets=nets,
        node_role=_roles(design, constraints, graph),
        node_pin=node_pin,
        node_thresholds=np.where(node_pin == NONE, 0, scales.of(node_pin, driving=True)),
        thresholds=tuple(scales.all),
        arc_derate=packed.recipe,
        derate_factors=np.array([recipe.delay_factors for recipe in packed.recipes]).reshape(-1, 2, 2),
        given_node=problem.state.start_node,
        given_slew=problem.state.start_slew,
        slew=np.tile(ABSENT, (graph.node_count, 1, 1)),
    )
    shape = (len(packed.recipe), 2, 2)
    wires = Wires(aligned_zeros(shape, np.float64), aligned_zeros(shape, np.float64))
    problem = replace(problem, graph=replace(problem.graph, wires=wires))
    try:
        start_node, start_slew = DelayCalculator(problem, bank.with_slew_tables(), annotation).run()
    except TooDenseError as refused:
        message = f"net {design.net_name(refused.args[0])!r} is past the limit on resistor meshes and drivers"
        raise AtlasError(OVERSIZED, message, "use --wires lumped, or set_load on that net") from None
    bank.slews_are_annotated = True
    state = replace(problem.state, start_node=start_node, start_slew=start_slew)
    return Problem(problem.graph, bank.packed(), state), annotation


def _roles(design: Design, constraints: Constraints, graph: TimingGraph) -> Codes:
    role = np.where(graph.node_sink == NONE, np.int8(Role.NONE), np.int8(Role.SINK))
    drives = np.append(design.drives(), False)
    senders = where(drives[graph.node_pin] & (graph.node_pin == graph.node_driver))
    role[senders] = Role.DRIVER

    # A port that something outside drives has two such nodes, and the later one shows that driver's slew.
    at_ports = senders[graph.node_pin[senders] < design.port_count]
    last = np.full(design.port_count, NONE, np.int32)
    last[graph.node_pin[at_ports]] = at_ports
    port_role = np.full(design.port_count, Role.IDEAL_PORT, np.int8)
    for driving in constraints.driving_cells:
        port_role[driving.pins] = Role.DRIVEN_PORT
    role[at_ports] = Role.NONE
    role[last[last != NONE]] = port_role[last != NONE]

    on_net = np.array([kind.on_net for kind in graph.kinds], np.bool_)
    is_unnamed = (graph.node_pin == NONE) & (role == Role.NONE)
    role[graph.arcs.target[is_unnamed[graph.arcs.target] & on_net[graph.arcs.kind]]] = Role.RELAY
    return role
