"""The two ends of each found path: what launches it, and the clock edges that launch and capture it."""

import math
from functools import cached_property

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.paths.clocks import (
    ClockPoints,
    ClockTraces,
    capture_points,
    latch_checks,
    trace_clocks,
)
from atlas_cli.core.timing.analysis.paths.record import EDGES, ClockEdge, Start
from atlas_cli.core.timing.analysis.paths.search import FoundPaths
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, CheckKind
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Ints, Reals
from atlas_cli.core.timing.problem.values import Values

_STARTS: dict[int, Start] = {ArcRole.LAUNCH: Start.REGISTER, ArcRole.LATCH: Start.LATCH}


@frozen
class LatchWindow:
    """When the latch at the end of a path is open."""

    opens: ClockEdge
    closes: ClockEdge | None  # None where set_max_time_borrow takes the closing edge's place
    setup: float  # the library's, against the closing edge
    max_borrow: float  # before CRPR


class LaunchAndCapture:
    """Each part is worked out for all the paths when it is first asked for."""

    def __init__(
        self, compiled: CompiledDesign, values: Values, checker: _native.Checker, found: FoundPaths
    ) -> None:
        assert compiled.signoff
        self.found = found
        self._compiled, self._signoff = compiled, compiled.signoff
        self._values, self._checker = values, checker
        self._min_max = int(not found.hold)

    @cached_property
    def starts(self) -> list[Start]:
        layout, arcs = self._signoff.layout, self.found.first_arc
        roles = _or(
            ArcRole.PLAIN, layout.arc_role, np.where(_or(NONE, layout.arc_pin, arcs) == NONE, NONE, arcs)
        )
        is_clock = _or(False, self._signoff.relations.data_is_clock, self.found.relation)
        return [
            Start.CLOCK if by_clock else _STARTS.get(role, Start.INPUT)
            for by_clock, role in zip(is_clock.tolist(), roles.tolist(), strict=True)
        ]

    @cached_property
    def launches(self) -> list[ClockEdge | None]:
        found, clocks, relations = self.found, self._signoff.clocks, self._signoff.relations
        clock = _or(NONE, relations.launch_clock, found.relation)
        rows = np.flatnonzero(clock != NONE)
        clock, edge = clock[rows], relations.launch_edge[found.relation[rows]]
        time = clocks.edges[clock, edge]
        # An input has a launch point only if its clock's latency is traced.
        is_traced = self.launch_points.node[rows] != NONE
        latency = np.where(
            is_traced, found.departure[rows] - time, clocks.latency[clock, edge, self._min_max]
        )
        for place, row in enumerate(rows.tolist()):
            if self.starts[row] is Start.LATCH and self._opening_checks[row] != NONE:
                latency[place] = self._checker.check_terms(int(self._opening_checks[row]))[0] - time[place]
            elif self.starts[row] is Start.CLOCK:
                latency[place] = found.pins.arrival[found.pins.offset[row]] - time[place]
        traces = self._traces(self.launch_points, self._min_max)
        return self._edges(rows, clock, edge, time + found.launch_shift[rows], latency, traces)

    @cached_property
    def captures(self) -> list[ClockEdge | None]:
        found, relations = self.found, self._signoff.relations
        rows = np.flatnonzero(_or(NONE, relations.capture_clock, found.relation) != NONE)
        relation = found.relation[rows]
        clock, edge = relations.capture_clock[relation], relations.capture_edge[relation]
        time, latency = self._capture_times(relation, found.capture_arrival[rows])
        traces = self._traces(self.capture_points, self.capture_sides)
        return self._edges(rows, clock, edge, time, latency, traces)

    @cached_property
    def launch_points(self) -> ClockPoints:
        """For a path that starts at a borrowing latch, the latch's enable pin."""
        found, layout = self.found, self._signoff.layout
        points = capture_points(self._signoff, self._values, self._opening_checks)
        rows = np.flatnonzero(found.first_arc != NONE)
        rows = rows[layout.arc_role[found.first_arc[rows]] == ArcRole.LAUNCH]
        points.node[rows], points.tag[rows] = found.from_node[rows], found.from_tag[rows]
        points.transition[rows] = found.from_transition[rows]
        points.pin[rows] = layout.arc_pin[found.first_arc[rows]]
        return points

    @cached_property
    def capture_points(self) -> ClockPoints:
        return capture_points(self._signoff, self._values, self.found.check)

    def latch_window(self, row: int) -> LatchWindow | None:
        """None unless that path ends at a latch."""
        relations, own = self._signoff.relations, int(self.found.relation[row])
        if own == NONE or relations.kind[own] != CheckKind.LATCH_SETUP:
            return None
        same = (relations.kind, relations.data_tag, relations.data_transition, relations.capture_clock)
        sides: dict[bool, list[tuple[float, float, ClockEdge, int]]] = {False: [], True: []}
        for check, relation in latch_checks(self._signoff, int(self.found.endpoint_pin[row])):
            arrival, margin = self._checker.check_terms(check)
            is_alike = all(column[relation] == column[own] for column in same) and not math.isnan(arrival)
            if is_alike and (edge := self._capture(relation, arrival)):
                due = edge.time + edge.latency - margin
                sides[bool(relations.borrows[relation])].append((due, margin, edge, relation))
        if not (sides[True] and sides[False]):
            return None
        (opened, _, opens, _), (due, setup, closes, relation) = (
            min(sides[borrows], key=lambda side: side[0]) for borrows in (True, False)
        )
        if closes == opens:
            return LatchWindow(opens, None, 0.0, due - opened)
        return LatchWindow(opens, closes, setup, due - opened)

    @cached_property
    def _opening_checks(self) -> Ints:
        """For a path from a borrowing latch, the check of its data pin against the edge that opened it."""
        relations, checks = self._signoff.relations, np.full(len(self.found), NONE, np.int32)
        pins = self.found.startpoint_pin
        for row, own in enumerate(self.found.relation.tolist()):
            if self.starts[row] is Start.LATCH and own != NONE:
                opener = relations.launch_clock[own], relations.launch_edge[own]
                for check, each in latch_checks(self._signoff, int(pins[row])):
                    if (
                        relations.borrows[each]
                        and (relations.capture_clock[each], relations.capture_edge[each]) == opener
                        and not math.isnan(self._checker.check_terms(check)[0])
                    ):
                        checks[row] = check
                        break
        return checks

    @cached_property
    def capture_sides(self) -> Codes:
        """Whether each path's capturing clock is read at min or at max."""
        is_same = _or(False, self._signoff.relations.same_min_max, self.found.relation)
        return np.where(is_same, self._min_max, 1 - self._min_max).astype(np.int8)

    def _traces(self, points: ClockPoints, min_max: int | Codes, *, with_pins: bool = False) -> ClockTraces:
        return trace_clocks(self._checker, points, min_max, with_pins=with_pins)

    def _capture_times(self, relation: int | Ints, arrival: float | Reals) -> tuple[Reals, Reals]:
        """The capturing edge's time, which under a path delay is 0, and its latency."""
        relations = self._signoff.relations
        time = relations.capture_time[relation]
        latency = arrival + relations.capture_shift[relation] - time
        return np.where(relations.is_path_delay[relation], 0.0, time), latency

    def _capture(self, relation: int, arrival: float) -> ClockEdge | None:
        relations = self._signoff.relations
        if (clock := int(relations.capture_clock[relation])) == NONE:
            return None
        time, latency = map(float, self._capture_times(relation, arrival))
        return ClockEdge(
            self._signoff.clocks.names[clock], EDGES[relations.capture_edge[relation]], time, latency
        )

    def _edges(
        self, rows: Array, clock: Ints, edge: Codes, time: Reals, latency: Reals, traces: ClockTraces
    ) -> list[ClockEdge | None]:
        """For all the paths. Only those `rows` have an edge, and the next four arrays are theirs."""
        clocks = self._signoff.clocks
        source = traces.source_arrival[rows] - clocks.edges[clock, edge]
        has_source = ~np.isnan(source)
        edges = np.full(len(self.found), None)
        edges[rows] = [
            *map(
                ClockEdge,
                clocks.names.take(clock).tolist(),
                map(EDGES.__getitem__, edge.tolist()),
                time.tolist(),
                latency.tolist(),
                np.where(has_source, source, np.array(None)).tolist(),
                (traces.is_propagated[rows] & has_source).tolist(),
            )
        ]
        return list(edges)


def _or(absent: int, column: Array, rows: Ints) -> Array:
    """`column[rows]`, with `absent` for a row that is NONE."""
    values = np.full(len(rows), absent, column.dtype)
    values[rows != NONE] = column[rows[rows != NONE]]
    return values
