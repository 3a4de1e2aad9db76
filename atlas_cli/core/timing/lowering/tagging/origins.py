"""Where arrivals begin: clock definitions, inputs, and registers without a clock."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import NO_CLOCK, PortDelays
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.clocking.ports import network_latency, source_latency
from atlas_cli.core.timing.lowering.connecting.kinds import FROM, TO
from atlas_cli.core.timing.lowering.numbering import (
    distinct,
    distinct_rows,
    expand,
    ids,
    joined,
    marked,
    where,
)
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.arc_rules import ArcRules
from atlas_cli.core.timing.lowering.tagging.moves import ArcRule, Move, Mover
from atlas_cli.core.timing.lowering.tags import EXCUSED, Reach, Signal, Tag
from atlas_cli.core.timing.problem.record import ABSENT, EARLY, LATE


@frozen(eq=False)
class _Starts:
    node: Ints
    token: Ints  # 2 * tag + transition
    arrival: Reals  # [n, min/max], NaN where there is none


class Origins:
    """Gathers the start values."""

    def __init__(self, built: Structure, mover: Mover, rules: ArcRules) -> None:
        self._design, self._graph, self._is_constant = built.design, built.graph, built.instances.is_constant
        self._mover, self._rules, self._tags = mover, rules, rules.tags
        self._starts: list[_Starts] = []
        self._traced: list[_Starts] = []
        self._add_clocks()
        self._add_inputs(built.input_delays, built.segments.starts)
        self._add_idle(built.ideal_clock_nodes.idle_nodes)

    def _add_clocks(self) -> None:
        book = self._mover.book
        for root, clocks in book.pins.defined_at.items():
            for clock in [] if self._is_constant[root] else clocks:
                for edge, traced in enumerate(book.unset_latency(clock, root) & book.is_traced(clock, root)):
                    start = self._definition(clock, root, edge)
                    for starts, wanted in (self._traced, traced), (self._starts, ~traced):
                        if wanted.any():
                            starts.append(replace(start, arrival=np.where(wanted, start.arrival, np.nan)))

    def _add_inputs(self, delays: PortDelays, inside: Ints) -> None:
        """An input with no delay starts at 0 with no clock, and so do the pins in `inside`."""
        book, design = self._mover.book, self._design
        timed = [book.constraints.input_delays.pin, ids(list(book.pins.defined_at))]
        taken = marked(joined(timed), design.pin_count)
        free = joined([where((design.drives() & ~taken)[: design.port_count]), inside])
        free = free[~self._is_constant[free]]
        at_once = np.zeros((len(free), 2, 2))
        self._add_paths(free, np.full_like(free, NO_CLOCK), np.zeros_like(free), at_once, (0.0, 0.0))
        edge_times = np.array([*(edges for _, edges in book.waveforms), (0.0, 0.0)])
        arrival = delays.delay + edge_times[delays.clock, delays.clock_edge][:, None, None]
        source = source_latency(book, delays)[:, None]
        latencies = source + network_latency(book, delays)[:, None], source
        self._add_paths(
            delays.pin, delays.clock, delays.clock_edge * (delays.clock != NO_CLOCK), arrival, latencies
        )

    def _add_idle(self, nodes: Ints) -> None:
        for transition in 0, 1:
            token = 2 * self._tags.number(Tag(Signal.IDLE)) + transition
            self._starts.append(_Starts(nodes, np.full_like(nodes, token), np.zeros((len(nodes), 2))))

    def seeds(self) -> tuple[Ints, Ints]:
        starts = [*self._starts, *self._traced]
        return joined([each.node for each in starts]), joined([each.token for each in starts])

    def start_untraceable(self, reach: Reach) -> list[Notice]:
        """A generated clock that no path from its master reaches starts with no source latency."""
        book, clocks = self._mover.book, set()
        for start in self._traced:
            if not self._has_candidate(reach, int(start.node[0]), int(start.token[0])):
                self._starts.append(start)
                clocks.add(self._tags[start.token[0] >> 1].clock)
        return [
            codes.NO_SOURCE_PATH.notice(
                f"{book[clock].place}: no path from {book[book.masters[clock]].name} through the -source pin "
                f"makes each edge of {book[clock].name}; its source latency is taken as 0",
                "set it with set_clock_latency -source",
            )
            for clock in sorted(clocks)
        ]

    def launch_rows(self, numbers: dict[Tag, int]) -> tuple[Ints, Ints, Reals]:
        """The problem's launch_node, launch_tag and launch_arrival."""
        node, token = (joined([getattr(each, name) for each in self._starts]) for name in ("node", "token"))
        arrival = np.concatenate([np.empty((0, 2)), *(each.arrival for each in self._starts)])
        real = np.array([tag != EXCUSED for tag in self._tags], np.bool_)[token >> 1]
        node, token, arrival = node[real], token[real], arrival[real]
        tag = ids([numbers[tag] for tag in self._tags])[token >> 1]
        firsts, row = distinct(node, tag)
        merged = np.tile(ABSENT, (len(firsts), 1, 1))
        for min_max, better in (EARLY, np.fmin), (LATE, np.fmax):
            better.at(merged.reshape(-1), 4 * row + 2 * (token & 1) + min_max, arrival[:, min_max])
        return node[firsts], tag[firsts], merged

    def _definition(self, clock: int, root: int, edge: int) -> _Starts:
        mover, node = self._mover, int(self._graph.drive_node[root])
        rule = ArcRule(site=root, throughs=int(mover.throughs.of[node]), live=int(mover.live.of[node]))
        tokens = ids([2 * self._tags.number(move.tag) + edge for move in mover.defined(rule, clock, edge)])
        arrival = mover.book.edge(clock, edge).time + mover.book.source_latency(clock, root)[edge]
        return _Starts(np.full_like(tokens, node), tokens, np.tile(arrival, (len(tokens), 1)))

    def _add_paths(
        self, pin: Ints, clock: Ints, edge: Ints, arrival: Reals, latencies: tuple[Reals | float, ...]
    ) -> None:
        """`latencies` are the clock's whole latency, and what -ignore_clock_latency leaves of it."""
        mover, node = self._mover, self._graph.drive_node[pin]
        sets = (mover.exceptions.start_sets.of[pin], mover.throughs.of[node], mover.live.of[node])
        rows, combination = distinct_rows(clock, edge, *sets)
        questions = [
            (ArcRule(starts=starts, throughs=throughs, live=live), Tag(Signal.DATA, *launch))
            for *launch, starts, throughs, live in rows
        ]
        whole, bare = (np.broadcast_to(latency, arrival.shape) for latency in latencies)
        for transition in 0, 1:
            moves = [mover.started(rule, tag, transition) for rule, tag in questions]
            owner, entry = expand([*map(len, moves)], combination)
            listed: list[Move] = [move for some in moves for move in some]
            is_bare = np.array([move.tag.is_bare for move in listed], np.bool_)[entry, None]
            allowed = np.array([move.min_max_used for move in listed], np.bool_).reshape(-1, 2)[entry]
            times = arrival[owner, transition] + np.where(
                is_bare, bare[owner, transition], whole[owner, transition]
            )
            times[~allowed] = np.nan
            tokens = ids([2 * self._tags.number(move.tag) + transition for move in listed])[entry]
            kept = ~np.isnan(times).all(axis=1)
            self._starts.append(_Starts(node[owner][kept], tokens[kept], times[kept]))

    def _has_candidate(self, reach: Reach, node: int, token: int) -> bool:
        arcs, after = self._graph.arcs, token & 1
        return any(
            tag == token >> 1
            for arc in range(*np.searchsorted(arcs.target, ids([node, node + 1])))
            for before in reach.sets.members[reach.sets.of[arcs.source[arc]]]
            if self._graph.kinds[arcs.kind[arc]].passes & FROM[before & 1] & TO[after]
            for tag, _ in self._rules.moves(int(self._rules.of_arc[arc]), before, after)
        )
