"""The clock latency before a port's delay."""

import numpy as np

from atlas_cli.core.timing.arrays import Flags, Reals
from atlas_cli.core.timing.design.constraints import PortDelays
from atlas_cli.core.timing.lowering import tables
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import FROM, TO, Action, ArcKind, Behaviour
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.lowering.tags import Signal, Tag


def is_traced(book: ClockBook, delays: PortDelays) -> Flags:
    """[n] whether the port delay follows a clock whose source latency is the delay of a path."""
    by_clock = np.array([*map(book.ports_are_traced, range(len(book))), False])
    traced: Flags = by_clock[delays.clock] & ~delays.source_latency_included
    return traced


def port_latency(book: ClockBook, delays: PortDelays) -> Reals:
    """[n, min/max] the constant part of the clock latency that each port delay does not include."""
    clocks, nothing = range(len(book)), np.zeros((2, 2))
    is_elsewhere = delays.source_latency_included | is_traced(book, delays)
    source = np.array([*(book.source_latency(n, book.port_root(n)) for n in clocks), nothing])
    network = np.array([*map(book.network_latency, clocks), nothing])
    latency: Reals = source[delays.clock, delays.clock_edge] * ~is_elsewhere[:, None]
    latency += network[delays.clock, delays.clock_edge] * ~delays.network_latency_included[:, None]
    return latency


def add_port_arcs(graph: TimingGraph, book: ClockBook, is_constant: Flags) -> None:
    """An input delay from a clock whose source latency must be traced is an arc from that clock."""
    delays = book.constraints.input_delays
    rows = where(is_traced(book, delays) & ~is_constant[delays.pin])
    totals = delays.delay[rows] + port_latency(book, delays)[rows, None]
    for row, total in zip(rows.tolist(), totals, strict=True):
        clock = Tag(Signal.CLOCK, int(delays.clock[row]), int(delays.clock_edge[row]))
        root, port = graph.drive_node[[book.port_root(clock.clock), delays.pin[row]]]
        for transition, (early, late) in enumerate((~np.isnan(total)).tolist()):
            edges = FROM[clock.edge] & TO[transition]
            delay = tuple(map(tables.constant, np.nan_to_num(total).ravel().tolist()))
            if early or late:
                kind = ArcKind(edges, edges, Behaviour(Action.PORT, clock, (early, late)), delay)
                graph.add_arcs(root, ids([port]), kind)
