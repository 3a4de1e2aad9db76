"""Where arrivals begin: clock definitions, inputs, and registers without a clock."""

from dataclasses import dataclass, replace

import numpy as np

from atlas_cli.core.constraints.record import NO_CLOCK, PortDelays
from atlas_cli.core.errors import Notice
from atlas_cli.core.lowering import codes, tables
from atlas_cli.core.lowering.clocks import ClockBook
from atlas_cli.core.lowering.graph import TimingGraph
from atlas_cli.core.lowering.kinds import FROM, TO, Action, ArcKind, Behaviour
from atlas_cli.core.lowering.moves import Move, Mover, Rule
from atlas_cli.core.lowering.numbering import (
    Numbered,
    distinct,
    distinct_rows,
    expand,
    ids,
    joined,
    marked,
    where,
)
from atlas_cli.core.lowering.rules import Rules
from atlas_cli.core.lowering.tags import EXCUSED, Reach, Signal, Tag
from atlas_cli.core.netlist.design import Design
from atlas_cli.core.timing.problem import ABSENT, EARLY, LATE, Flags, Ints, Reals


@dataclass(frozen=True, eq=False)
class _Starts:
    node: Ints
    token: Ints  # 2 * tag + transition
    arrival: Reals  # [n, analysis], NaN where there is none


def is_traced(book: ClockBook, delays: PortDelays) -> Flags:
    """[n] whether the port delay follows a clock whose source latency is the delay of a path."""
    by_clock = np.array([*map(book.ports_are_traced, range(len(book))), False])
    traced: Flags = by_clock[delays.clock] & ~delays.source_latency_included
    return traced


def port_latency(book: ClockBook, delays: PortDelays) -> Reals:
    """[n, analysis] the constant part of the clock latency that each port delay does not include."""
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


class Origins:
    """Gathers the start values. The graph must be sorted."""

    def __init__(
        self, graph: TimingGraph, design: Design, mover: Mover, tags: Numbered[Tag], is_constant: Flags
    ) -> None:
        self._tags = tags
        self._graph, self._design, self._mover, self._is_constant = graph, design, mover, is_constant
        self._starts: list[_Starts] = []
        self._traced: list[_Starts] = []

    def add_clocks(self) -> None:
        book = self._mover.book
        for root, clocks in book.pins.defined_at.items():
            for clock in [] if self._is_constant[root] else clocks:
                for edge, traced in enumerate(book.unset_latency(clock, root) & book.is_traced(clock, root)):
                    start = self._definition(clock, root, edge)
                    for starts, wanted in (self._traced, traced), (self._starts, ~traced):
                        if wanted.any():
                            starts.append(replace(start, arrival=np.where(wanted, start.arrival, np.nan)))

    def add_inputs(self, inside: Ints) -> None:
        """An input with no delay starts at 0 with no clock, and so do the pins in `inside`."""
        book, design = self._mover.book, self._design
        delays = book.constraints.input_delays
        taken = marked(joined([delays.pin, ids(list(book.pins.defined_at))]), design.pin_count)
        bare = joined([where((design.drives() & ~taken)[: design.port_count]), inside])
        self._add_paths(
            bare, np.full_like(bare, NO_CLOCK), np.zeros_like(bare), np.zeros((len(bare), 2, 2)), 0.0
        )
        rows = ~is_traced(book, delays)
        times = np.array([*(edges for _, edges in book.waveforms), (0.0, 0.0)])[
            delays.clock, delays.clock_edge
        ]
        arrival, latency = delays.delay + times[:, None, None], port_latency(book, delays)[:, None]
        edge = delays.clock_edge * (delays.clock != NO_CLOCK)
        self._add_paths(delays.pin[rows], delays.clock[rows], edge[rows], arrival[rows], latency[rows])

    def add_idle(self, nodes: Ints) -> None:
        for transition in 0, 1:
            token = 2 * self._tags.number(Tag(Signal.IDLE)) + transition
            self._starts.append(_Starts(nodes, np.full_like(nodes, token), np.zeros((len(nodes), 2))))

    def seeds(self) -> tuple[Ints, Ints]:
        starts = [*self._starts, *self._traced]
        return joined([each.node for each in starts]), joined([each.token for each in starts])

    def start_untraceable(self, reach: Reach, rules: Rules) -> list[Notice]:
        """A generated clock that no path from its master reaches starts with no source latency."""
        notices = {}
        for start in self._traced:
            tag = self._tags[start.token[0] >> 1]
            if not self._is_offered(reach, rules, int(start.node[0]), int(start.token[0])):
                self._starts.append(start)
                book = self._mover.book
                clock, master = book[tag.clock], book[book.masters[tag.clock]]
                message = (
                    f"{clock.place}: no path from {master.name} through the -source pin makes each edge of "
                )
                message += f"{clock.name}; its source latency is taken as 0"
                notices[tag.clock] = codes.NO_SOURCE_PATH.notice(
                    message, "set it with set_clock_latency -source"
                )
        return list(notices.values())

    def launch_rows(self, numbers: dict[Tag, int]) -> tuple[Ints, Ints, Reals]:
        """The problem's launch_node, launch_tag and launch_arrival."""
        node, token = (joined([getattr(each, name) for each in self._starts]) for name in ("node", "token"))
        arrival = np.concatenate([np.empty((0, 2)), *(each.arrival for each in self._starts)])
        real = np.array([tag != EXCUSED for tag in self._tags], np.bool_)[token >> 1]
        node, token, arrival = node[real], token[real], arrival[real]
        tag = ids([numbers[tag] for tag in self._tags])[token >> 1]
        firsts, row = distinct(node, tag)
        merged = np.tile(ABSENT, (len(firsts), 1, 1))
        for analysis, better in (EARLY, np.fmin), (LATE, np.fmax):
            better.at(merged.reshape(-1), 4 * row + 2 * (token & 1) + analysis, arrival[:, analysis])
        return node[firsts], tag[firsts], merged

    def _definition(self, clock: int, root: int, edge: int) -> _Starts:
        mover, node = self._mover, int(self._graph.drive_node[root])
        rule = Rule(site=root, throughs=int(mover.throughs.of[node]), live=int(mover.live.of[node]))
        tokens = ids([2 * self._tags.number(move.tag) + edge for move in mover.defined(rule, clock, edge)])
        arrival = mover.book.edge(clock, edge).time + mover.book.source_latency(clock, root)[edge]
        return _Starts(np.full_like(tokens, node), tokens, np.tile(arrival, (len(tokens), 1)))

    def _add_paths(self, pin: Ints, clock: Ints, edge: Ints, arrival: Reals, latency: Reals | float) -> None:
        mover, node = self._mover, self._graph.drive_node[pin]
        columns = (
            clock,
            edge,
            mover.exceptions.start_sets.of[pin],
            mover.throughs.of[node],
            mover.live.of[node],
        )
        rows, combination = distinct_rows(*columns)
        late_by = np.broadcast_to(latency, arrival.shape)
        for transition in 0, 1:
            moves = [
                mover.started(
                    Rule(starts=starts, throughs=throughs, live=live), Tag(Signal.DATA, *launch), transition
                )
                for *launch, starts, throughs, live in rows
            ]
            owner, entry = expand([*map(len, moves)], combination)
            listed: list[Move] = [move for some in moves for move in some]
            is_bare = np.array([move.tag.is_bare for move in listed], np.bool_)[entry, None]
            allowed = np.array([move.analyses for move in listed], np.bool_).reshape(-1, 2)[entry]
            times = np.where(
                allowed, arrival[owner, transition] + late_by[owner, transition] * ~is_bare, np.nan
            )
            tokens = ids([2 * self._tags.number(move.tag) + transition for move in listed])[entry]
            kept = ~np.isnan(times).all(axis=1) & ~self._is_constant[pin[owner]]
            self._starts.append(_Starts(node[owner][kept], tokens[kept], times[kept]))

    def _is_offered(self, reach: Reach, rules: Rules, node: int, token: int) -> bool:
        arcs, after = self._graph.arcs, token & 1
        return any(
            tag == token >> 1
            for arc in range(*np.searchsorted(arcs.target, ids([node, node + 1])))
            for before in reach.sets.members[reach.sets.of[arcs.source[arc]]]
            if self._graph.kinds[arcs.kind[arc]].passes & FROM[before & 1] & TO[after]
            for tag, _ in rules.moves(int(rules.of_arc[arc]), before, after)
        )
