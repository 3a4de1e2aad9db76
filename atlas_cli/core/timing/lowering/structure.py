"""The first half of the lowering: the sorted, acyclic graph, with its clocks resolved."""

from dataclasses import replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.meanwhile import meanwhile
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.constraints import Constraints, PortDelays
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook, ClockPins, resolve_clocks
from atlas_cli.core.timing.lowering.clocking.gating import Gates, find_gates, missing_gate_notices
from atlas_cli.core.timing.lowering.clocking.network import (
    IdealClockNodes,
    add_ideal_clock_nodes,
    clocks_at_nodes,
    master_candidates,
)
from atlas_cli.core.timing.lowering.clocking.ports import add_input_arcs, unclocked_references
from atlas_cli.core.timing.lowering.connecting.cells import review_arcs
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.instances import Instances, instantiate
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.connecting.loops import cut_loops, feed_back, looping_arcs
from atlas_cli.core.timing.lowering.connecting.nets import connect, sinks_of
from atlas_cli.core.timing.lowering.connecting.segments import Segments, find_segments, stray_notice
from atlas_cli.core.timing.lowering.derates import DerateTable
from atlas_cli.core.timing.lowering.differences import excused_data_checks
from atlas_cli.core.timing.lowering.numbering import Sets, ids, joined, marked, where
from atlas_cli.core.timing.lowering.tags import Reach


@frozen(eq=False)
class Structure:
    design: Design
    constraints: Constraints
    graph: TimingGraph
    level_start: Ints
    instances: Instances
    segments: Segments
    derates: DerateTable
    book: ClockBook
    clocks: Reach  # before any exception
    ideal_clock_nodes: IdealClockNodes
    gates: Gates
    register_pins: Ints  # the clock pins of registers
    cuts: Ints  # [n, from pin/to pin]
    notices: list[Notice]
    input_delays: PortDelays  # those that start at a fixed time; the others are arcs of the graph


def build_structure(design: Design, constraints: Constraints, routed_sinks: Ints) -> Structure:
    notices = review_arcs(design.cells)
    instances = instantiate(design, constraints)
    segments = find_segments(design, constraints, instances)
    pins, graph = ClockPins(design, constraints), TimingGraph(design.pin_count, instances.kinds)
    apart = _pins_apart(design, constraints, pins, segments)
    notices += connect(graph, design, constraints, routed_sinks, instances.arcs, apart)

    graph.join_arcs()
    with meanwhile(looping_arcs, graph) as looping:
        clocks = clocks_at_nodes(graph, pins, instances.is_constant)
    cuts = cut_loops(graph, design, looping.result(), clocks.sets.of != 0)
    if cuts.cuts_a_clock:
        clocks = clocks_at_nodes(graph, pins, instances.is_constant)
    book, on_masters = resolve_clocks(constraints, pins, master_candidates(graph, constraints, pins, clocks))
    notices += unclocked_references(graph, design, book, clocks)
    input_delays = add_input_arcs(graph, book, clocks, instances.is_constant)
    checks = instances.checks
    is_sequential = np.array([group.is_sequential for group in checks.groups], np.bool_)[checks.group]
    launching = graph.arcs.pin[graph.doing(Action.LAUNCH)]
    registers = where(marked(joined([launching, checks.clock[is_sequential]]), design.pin_count))
    gates = find_gates(graph, design, constraints, clocks.sets.of != 0, registers)
    notices += [*missing_gate_notices(design, constraints, gates), *excused_data_checks(design, constraints)]
    references = constraints.output_delays.reference_pin
    ideal_clock_nodes = add_ideal_clock_nodes(
        graph, book, clocks, joined([registers, checks.clock, gates.clock, references[references != NONE]])
    )
    feed_back(graph)
    number, level_start = graph.sort(
        _native.graph_levels(graph.node_count, graph.arcs.source, graph.arcs.target)
    )
    clock_sets = np.zeros_like(number)
    clock_sets[number[: len(clocks.sets.of)]] = clocks.sets.of
    clocks = replace(clocks, sets=Sets(clock_sets, clocks.sets.members))

    notices += [*on_masters, *cuts.notices, *segments.notices]
    also_checked = joined([gates.enable, ids([check.constrained_pin for check in constraints.data_checks])])
    for place, ends in segments.doubtful_ends:
        if len(stray := ends[~np.isin(ends, also_checked)]):
            notices.append(stray_notice(design, place, stray, "ends"))
    ideal_clock_nodes = ideal_clock_nodes.renumbered(number)
    return Structure(
        design,
        constraints,
        graph,
        level_start,
        instances,
        segments,
        DerateTable(design, constraints.derates),
        book,
        clocks,
        ideal_clock_nodes,
        gates,
        registers,
        cuts.pins,
        notices,
        input_delays,
    )


def _pins_apart(design: Design, constraints: Constraints, clock_pins: ClockPins, segments: Segments) -> Ints:
    """The pins that need a node of their own, since a constraint acts there."""
    throughs = [points.pins for exception in constraints.exceptions for points in exception.throughs]
    path_ends = [segments.starts, segments.ends, sinks_of(design, segments.cut_ends)]
    # A constraint reads these from elsewhere. With nodes of their own, an edit can move them.
    references = joined([constraints.input_delays.reference_pin, constraints.output_delays.reference_pin])
    read = [references[references != NONE], ids([check.related_pin for check in constraints.data_checks])]
    return joined([clock_pins.pins, constraints.constants.ids, *path_ends, *throughs, *read])
