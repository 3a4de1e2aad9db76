"""The first half of the lowering: the sorted, acyclic graph, with its clocks resolved."""

from dataclasses import dataclass, replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook, ClockPins, resolve_clocks
from atlas_cli.core.timing.lowering.clocking.gating import Gates, find_gates
from atlas_cli.core.timing.lowering.clocking.network import (
    IdealClockNodes,
    add_ideal_clock_nodes,
    master_candidates,
    trace_clocks,
)
from atlas_cli.core.timing.lowering.clocking.ports import add_port_arcs
from atlas_cli.core.timing.lowering.connecting.cells import unapplied_arcs
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.instances import Instances, instantiate
from atlas_cli.core.timing.lowering.connecting.kinds import Action, ArcKind
from atlas_cli.core.timing.lowering.connecting.loops import cut_loops, feed_back
from atlas_cli.core.timing.lowering.connecting.nets import connect
from atlas_cli.core.timing.lowering.numbering import Numbered, Sets, joined, marked, where
from atlas_cli.core.timing.lowering.tagging.segments import Segments, find_segments, stray_notice
from atlas_cli.core.timing.lowering.tags import Reach


@dataclass(frozen=True, eq=False)
class Structure:
    graph: TimingGraph
    level_start: Ints
    instances: Instances
    segments: Segments
    book: ClockBook
    clocks: Reach  # before any exception
    ideal_clock_nodes: IdealClockNodes
    gates: Gates
    register_pins: Ints  # the clock pins of registers
    cuts: Ints  # [n, from pin/to pin]
    notices: list[Notice]


def build_structure(design: Design, constraints: Constraints, routed_sinks: Ints) -> Structure:
    notices = [notice for cell in design.cells for notice in unapplied_arcs(cell)]
    kinds: Numbered[ArcKind] = Numbered()
    instances = instantiate(design, constraints, kinds)
    segments = find_segments(design, constraints, instances, kinds)
    pins, graph = ClockPins(constraints), TimingGraph(design.pin_count, kinds)
    throughs = [points.pins for exception in constraints.exceptions for points in exception.throughs]
    apart = joined([pins.pins, constraints.constants.ids, segments.starts, segments.ends, *throughs])
    notices += connect(graph, design, constraints, routed_sinks, instances.arcs, apart)

    clocks = trace_clocks(graph, pins, instances.is_constant)
    cuts = cut_loops(graph, design, clocks.sets.of != 0)
    if len(cuts.pins):
        clocks = trace_clocks(graph, pins, instances.is_constant)
    book, on_masters = resolve_clocks(constraints, pins, master_candidates(graph, constraints, pins, clocks))
    add_port_arcs(graph, book, instances.is_constant)
    checks = instances.checks
    is_sequential = np.array([group.is_sequential for group in checks.groups], np.bool_)[checks.group]
    launching = graph.arcs.pin[graph.doing(Action.LAUNCH)]
    registers = where(marked(joined([launching, checks.clock[is_sequential]]), design.pin_count))
    gates = find_gates(graph, design, constraints, clocks.sets.of != 0, registers)
    ideal_clock_nodes = add_ideal_clock_nodes(
        graph, book, clocks, joined([registers, checks.clock, gates.clock])
    )
    feed_back(graph)
    number, level_start = graph.sort(
        _native.graph_levels(graph.node_count, graph.arcs.source, graph.arcs.target)
    )
    clock_sets = np.zeros_like(number)
    clock_sets[number[: len(clocks.sets.of)]] = clocks.sets.of
    clocks = replace(clocks, sets=Sets(clock_sets, clocks.sets.members))

    notices += [*on_masters, *cuts.notices, *segments.notices]
    for place, ends in segments.doubtful_ends:
        if len(stray := ends[~np.isin(ends, gates.enable)]):
            notices.append(stray_notice(design, place, stray, "ends"))
    ideal_clock_nodes = ideal_clock_nodes.renumbered(number)
    return Structure(
        graph,
        level_start,
        instances,
        segments,
        book,
        clocks,
        ideal_clock_nodes,
        gates,
        registers,
        cuts.pins,
        notices,
    )
