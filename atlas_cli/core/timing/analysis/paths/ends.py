"""The two ends of each found path: what launches it, and the clock edges that launch and capture it."""

import math
from dataclasses import replace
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
from atlas_cli.core.timing.arrays import NONE, Codes, Ints
from atlas_cli.core.timing.problem.values import Values

_STARTS = {ArcRole.LAUNCH: Start.REGISTER, ArcRole.LATCH: Start.LATCH}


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
        layout, relations = self._signoff.layout, self._signoff.relations
        return [
            Start.CLOCK
            if relation != NONE and relations.data_is_clock[relation]
            else _STARTS.get(layout.arc_role[arc], Start.INPUT)
            if arc != NONE and layout.arc_pin[arc] != NONE
            else Start.INPUT
            for relation, arc in zip(self.found.relation.tolist(), self.found.first_arc.tolist(), strict=True)
        ]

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
        is_same = np.append(self._signoff.relations.same_min_max, False)[self.found.relation]
        return np.where(is_same, self._min_max, 1 - self._min_max).astype(np.int8)

    def _traces(self, points: ClockPoints, min_max: int | Codes, *, with_pins: bool = False) -> ClockTraces:
        return trace_clocks(self._checker, points, min_max, with_pins=with_pins)

    @cached_property
    def _launch_traces(self) -> ClockTraces:
        return self._traces(self.launch_points, self._min_max)

    @cached_property
    def _capture_traces(self) -> ClockTraces:
        return self._traces(self.capture_points, self.capture_sides)

    def _edge_time(self, clock: int, edge: int) -> float:
        return float(self._signoff.clocks.edges[clock, edge])

    def _capture(self, relation: int, arrival: float) -> ClockEdge | None:
        relations = self._signoff.relations
        if (clock := int(relations.capture_clock[relation])) == NONE:
            return None
        time = float(relations.capture_time[relation])
        return ClockEdge(
            self._signoff.clocks.names[clock],
            EDGES[relations.capture_edge[relation]],
            0.0 if relations.is_path_delay[relation] else time,
            arrival + float(relations.capture_shift[relation]) - time,
        )

    def _capture_with_source(self, row: int, relation: int) -> ClockEdge | None:
        relations = self._signoff.relations
        if (capture := self._capture(relation, float(self.found.capture_arrival[row]))) is None:
            return None
        edge_time = self._edge_time(relations.capture_clock[relation], relations.capture_edge[relation])
        return _with_source(capture, edge_time, self._capture_traces, row)

    def _launch(self, row: int, relation: int) -> ClockEdge | None:
        found, clocks, relations = self.found, self._signoff.clocks, self._signoff.relations
        clock, edge = int(relations.launch_clock[relation]), int(relations.launch_edge[relation])
        if clock == NONE:
            return None
        time, start = self._edge_time(clock, edge), self.starts[row]
        if start is Start.LATCH and self._opening_checks[row] != NONE:
            latency = self._checker.check_terms(int(self._opening_checks[row]))[0] - time
        elif start is Start.CLOCK:
            latency = float(found.pins.arrival[found.pins.offset[row]]) - time
        elif self.launch_points.node[row] != NONE:  # an input has one only if its clock's latency is traced
            latency = float(found.departure[row]) - time
        else:
            latency = float(clocks.latency[clock, edge, self._min_max])
        launch = ClockEdge(clocks.names[clock], EDGES[edge], time + float(found.launch_shift[row]), latency)
        return _with_source(launch, time, self._launch_traces, row)


def _with_source(edge: ClockEdge, edge_time: float, traces: ClockTraces, row: int) -> ClockEdge:
    source = float(traces.source_arrival[row]) - edge_time
    if math.isnan(source):
        return edge
    return replace(edge, source_latency=source, is_propagated=bool(traces.is_propagated[row]))
