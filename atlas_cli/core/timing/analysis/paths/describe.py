"""From the arrays of a search to what a report says of each path: its clocks, margins and exceptions."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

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
from atlas_cli.core.timing.analysis.paths.points import PointArrays, named_points, point_arrays
from atlas_cli.core.timing.analysis.paths.record import CRPR, EDGES, ClockEdge, Start, TimingPath
from atlas_cli.core.timing.analysis.paths.search import FoundPaths
from atlas_cli.core.timing.analysis.signoff.exceptions import PathPoints
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, CheckKind
from atlas_cli.core.timing.arrays import NONE, Codes, Ints, Reals
from atlas_cli.core.timing.problem.values import Values

_STARTS = {ArcRole.LAUNCH: Start.REGISTER, ArcRole.LATCH: Start.LATCH}
_GATING = (CheckKind.CLOCK_GATING_SETUP, CheckKind.CLOCK_GATING_HOLD)


@frozen
class LatchWindow:
    """When the latch at the end of a path is open."""

    opens: ClockEdge
    closes: ClockEdge | None  # None where set_max_time_borrow takes the closing edge's place
    setup: float  # the library's, against the closing edge
    max_borrow: float  # before CRPR


class Description:
    """Each part is worked out for all the paths when it is first asked for."""

    def __init__(
        self, compiled: CompiledDesign, values: Values, checker: _native.Checker, found: FoundPaths
    ) -> None:
        assert compiled.signoff
        self.found = found
        self._compiled, self._signoff, self._values, self._checker = (
            compiled,
            compiled.signoff,
            values,
            checker,
        )
        self._min_max = int(not found.hold)

    def paths(self, *, clock_trees: bool = False, nets: bool = False) -> tuple[TimingPath, ...]:
        heads, compiled = self.heads, self._compiled
        launched = [head.launch.time + head.launch.latency if head.launch else 0.0 for head in heads]
        parts: dict[str, list[Any]] = {"points": named_points(compiled, self.data, launched, nets=nets)}
        if clock_trees:
            for name, points, edges in (
                ("launch_clock_points", self.launch_clock, [head.launch for head in heads]),
                ("capture_clock_points", self.capture_clock, [head.capture for head in heads]),
            ):
                times = [edge.time if edge else 0.0 for edge in edges]
                parts[name] = named_points(compiled, points, times, nets=nets)
        return tuple(
            TimingPath(**vars(head) | {name: part[row] for name, part in parts.items()})
            for row, head in enumerate(heads)
        )

    @cached_property
    def heads(self) -> list[TimingPath]:
        """The paths without any points."""
        return [*map(self._head, range(len(self.found)))]

    @cached_property
    def data(self) -> PointArrays:
        return point_arrays(
            self._compiled, self._values, self.found.pins, self._min_max, self.found.launch_shift
        )

    @cached_property
    def launch_clock(self) -> PointArrays:
        """From where the clock is defined to the register's clock pin; empty for an ideal clock."""
        edges = [head.launch for head in self.heads]
        return self._clock_tree(self.launch_points, np.full(len(edges), self._min_max, np.int8), edges)

    @cached_property
    def capture_clock(self) -> PointArrays:
        edges = [head.capture for head in self.heads]
        return self._clock_tree(self.capture_points, self._capture_sides, edges)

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
    def _capture_sides(self) -> Codes:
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
        return self._traces(self.capture_points, self._capture_sides)

    def _clock_tree(self, points: ClockPoints, min_max: Codes, edges: list[ClockEdge | None]) -> PointArrays:
        """Arrivals move by whole cycles, to the edge that the check uses."""
        pins, clocks = self._traces(points, min_max, with_pins=True).pins, self._signoff.clocks
        number = {name: number for number, name in enumerate(clocks.names.tolist())}
        shifts = [
            edge.time - clocks.edges[number[edge.clock], EDGES.index(edge.edge)] if edge else 0.0
            for edge in edges
        ]
        shift: Reals = np.array(shifts)
        return point_arrays(self._compiled, self._values, pins, pins.spread(min_max), shift)

    def _head(self, row: int) -> TimingPath:
        found, relations, relation = self.found, self._signoff.relations, int(self.found.relation[row])
        start, drive_delay = self.starts[row], float(found.drive_delay[row])
        if relation == NONE:
            is_setup, unbounded = not found.hold, -math.inf if found.hold else math.inf
            return TimingPath(
                "unconstrained",
                is_setup,
                start,
                None,
                (),
                None,
                None,
                (),
                unbounded,
                math.inf,
                (),
                None,
                drive_delay,
            )
        kind, time = CheckKind(relations.kind[relation]), float(relations.capture_time[relation])
        arrival, adjustments = float(found.capture_arrival[row]), self._adjustments(row, relation, kind)
        latency = arrival + float(relations.capture_shift[relation]) - time
        capture = self._capture(relation, arrival)
        if capture:
            edge_time = self._edge_time(relations.capture_clock[relation], relations.capture_edge[relation])
            capture = _with_source(capture, edge_time, self._capture_traces, row)
        return TimingPath(
            check=kind.label,
            is_setup=kind.is_setup,
            start=start,
            launch=self._launch(row, relation),
            points=(),
            capture=capture,
            path_delay=time if relations.is_path_delay[relation] else None,
            adjustments=adjustments,
            required=time + latency + sum(value for _, value in adjustments),
            slack=float(found.slack[row]),
            exceptions=self._exceptions(row, relation),
            group=self._group(relation),
            drive_delay=drive_delay,
            common_pin=self._common_pins[row],
        )

    @cached_property
    def _common_pins(self) -> list[str | None]:
        nodes = self.found.common_node
        pins = np.where(nodes == NONE, NONE, self._signoff.layout.node_pin[nodes])
        names = np.full(len(pins), None)
        names[pins != NONE] = self._signoff.names.take(pins[pins != NONE]).tolist()
        return list(names)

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

    def _adjustments(self, row: int, relation: int, kind: CheckKind) -> tuple[tuple[str, float], ...]:
        found, relations, sign = self.found, self._signoff.relations, 1 if kind.is_setup else -1
        margin = f"{kind.label} time"
        if relations.table[relation] == NONE and kind not in _GATING and "data" not in kind.label:
            margin = "borrow limit" if kind == CheckKind.LATCH_SETUP else "output delay"
        terms = {
            "clock uncertainty": -sign * float(relations.uncertainty[relation]),
            CRPR: sign * float(found.crpr[row]),
            margin: -sign * float(found.margin[row]),
            "time borrowed": float(found.borrowed[row]),
        }
        return tuple((name, value) for name, value in terms.items() if value)

    def _group(self, relation: int) -> str | None:
        table = self._signoff.exceptions
        group = int(table.relation_group[relation]) if table else NONE
        return table.group_names[group] if table and group != NONE else None

    def _exceptions(self, row: int, relation: int) -> tuple[str, ...]:
        table, relations, pins = self._signoff.exceptions, self._signoff.relations, self.found.pins
        if table is None or table.relation_effects[relation].max() == NONE:
            return ()
        span = slice(*pins.offset[row : row + 2])
        ends = (
            relations.launch_clock,
            relations.launch_edge,
            relations.capture_clock,
            relations.capture_edge,
        )
        path = PathPoints(
            pins.pin[span], pins.transition[span].tolist(), *(int(column[relation]) for column in ends)
        )
        return tuple(each.label for each in table.applied(relation, path))


def _with_source(edge: ClockEdge, edge_time: float, traces: ClockTraces, row: int) -> ClockEdge:
    source = float(traces.source_arrival[row]) - edge_time
    if math.isnan(source):
        return edge
    return replace(edge, source_latency=source, is_propagated=bool(traces.is_propagated[row]))
