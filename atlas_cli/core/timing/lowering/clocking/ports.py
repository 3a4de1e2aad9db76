"""The clock that a port's delay counts from: its latency, or its arrival at a pin."""

from dataclasses import fields, replace

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import NO_CLOCK, PortDelays
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes, tables
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import FROM, TO, Action, ArcKind, Behaviour
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.lowering.tags import Reach, Signal, Tag


def is_traced(book: ClockBook, delays: PortDelays) -> Flags:
    """[n] whether the port delay follows a clock whose source latency is the delay of a path."""
    by_clock = np.array([*(book.is_traced(n, book.port_root(n)) for n in range(len(book))), False])
    traced: Flags = by_clock[delays.clock] & ~delays.source_latency_included
    return traced


def source_latency(book: ClockBook, delays: PortDelays, *, crossed: bool = False) -> Reals:
    """[n, early/late] the source latency that each port delay does not include, where it is a constant."""
    by_clock = [book.source_latency(n, book.port_root(n), crossed=crossed) for n in range(len(book))]
    is_elsewhere = delays.source_latency_included | is_traced(book, delays)
    latency: Reals = np.array([*by_clock, np.zeros((2, 2))])[delays.clock, delays.clock_edge]
    return latency * ~is_elsewhere[:, None]


def network_latency(book: ClockBook, delays: PortDelays) -> Reals:
    """[n, min/max] the latency of an ideal clock's network that each port delay does not include."""
    by_clock = np.array([*map(book.network_latency, range(len(book))), np.zeros((2, 2))])
    latency: Reals = by_clock[delays.clock, delays.clock_edge]
    return latency * ~delays.network_latency_included[:, None]


def output_latency(book: ClockBook, delays: PortDelays) -> Reals:
    """[n, min/max of the data] the constant latency of the clock that captures each output."""
    if book.has_variation:
        return (source_latency(book, delays) + network_latency(book, delays))[:, ::-1]
    return source_latency(book, delays, crossed=True)[:, ::-1] + network_latency(book, delays)


def reference_clocks(graph: TimingGraph, clocks: Reach, delays: PortDelays, row: int) -> list[Tag]:
    """The edges that make the transition at a port delay's reference pin, of its clock or else of any."""
    tokens = clocks.at(int(graph.pin_node[delays.reference_pin[row]]))
    edges = (tag for tag, transition in tokens if transition == delays.clock_edge[row])
    wanted = (
        Tag(Signal.CLOCK, tag.clock, tag.edge) for tag in edges if delays.clock[row] in (NO_CLOCK, tag.clock)
    )
    return list(dict.fromkeys(wanted))


def unclocked_references(graph: TimingGraph, design: Design, book: ClockBook, clocks: Reach) -> list[Notice]:
    constraints = book.constraints
    return [
        codes.NO_REFERENCE_CLOCK.notice(
            f"{constraints.places[delays.place[row]]}: the clock does not reach the reference pin "
            f"{design.pin_name(int(delays.reference_pin[row]))}, so the delay is not applied"
        )
        for delays in (constraints.input_delays, constraints.output_delays)
        for row in where(delays.reference_pin != NONE).tolist()
        if not reference_clocks(graph, clocks, delays, row)
    ]


def add_input_arcs(graph: TimingGraph, book: ClockBook, clocks: Reach, is_constant: Flags) -> PortDelays:
    """An input delay that counts from a propagated arrival becomes an arc. Returns those that do not."""
    delays = book.constraints.input_delays
    rows, edges = where(delays.reference_pin == NONE).tolist(), []
    for row in where(delays.reference_pin != NONE).tolist():
        for clock in reference_clocks(graph, clocks, delays, row):
            if not book[clock.clock].propagated:
                rows.append(row)
                edges.append((clock.clock, clock.edge))
            elif not is_constant[delays.pin[row]]:
                ends = graph.pin_node[delays.reference_pin[row]], graph.drive_node[delays.pin[row]]
                behaviour = Behaviour(Action.PORT, clock, has_crpr=False)
                _add_arcs(graph, ids(ends), behaviour, int(delays.clock_edge[row]), delays.delay[row])
    delays = _rows(delays, ids(rows))
    if edges:  # at a reference pin, an ideal clock has its source latency and none of its network's
        delays.clock[-len(edges) :], delays.clock_edge[-len(edges) :] = zip(*edges, strict=True)
        delays.source_latency_included[-len(edges) :] = False
        delays.network_latency_included[-len(edges) :] = True

    traced = is_traced(book, delays)
    totals = delays.delay + network_latency(book, delays)[:, None]
    for row in where(traced & ~is_constant[delays.pin]).tolist():
        clock = Tag(Signal.CLOCK, int(delays.clock[row]), int(delays.clock_edge[row]))
        nodes = graph.drive_node[[book.port_root(clock.clock), delays.pin[row]]]
        _add_arcs(graph, nodes, Behaviour(Action.PORT, clock), clock.edge, totals[row])
    return _rows(delays, where(~traced))


def _rows(delays: PortDelays, rows: Ints) -> PortDelays:
    return replace(delays, **{field.name: getattr(delays, field.name)[rows] for field in fields(delays)})


def _add_arcs(graph: TimingGraph, ends: Ints, behaviour: Behaviour, before: int, delay: Reals) -> None:
    """`ends` are the clock's node and the port's, and `before` is the transition at the first."""
    by_lane = tuple(map(tables.constant, np.nan_to_num(delay).ravel().tolist()))
    for transition, (for_min, for_max) in enumerate((~np.isnan(delay)).tolist()):
        if for_min or for_max:
            edges = FROM[before] & TO[transition]
            kind = ArcKind(edges, edges, behaviour._replace(min_max_used=(for_min, for_max)), by_lane)
            graph.add_arcs(ends[0], ends[1:], kind)
