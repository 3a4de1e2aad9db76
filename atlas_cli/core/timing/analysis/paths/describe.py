"""From the arrays of a search to what a report says of each path: its clocks, margins and exceptions."""

import math
from functools import cache, cached_property
from typing import Any

import numpy as np

from atlas_cli.core.timing.analysis.paths.clocks import (
    ClockPoints,
)
from atlas_cli.core.timing.analysis.paths.ends import LaunchAndCapture
from atlas_cli.core.timing.analysis.paths.points import PointArrays, named_points, point_arrays
from atlas_cli.core.timing.analysis.paths.record import CRPR, EDGES, ClockEdge, Start, TimingPath
from atlas_cli.core.timing.analysis.signoff.exceptions import PathPoints
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE, Codes, Reals


@cache
def _labels(check_kind: int, has_table: bool) -> tuple[str, str]:
    """What a report calls a check, and its margin."""
    kind = CheckKind(check_kind)
    if has_table or kind.is_gating or "data" in kind.label:
        return kind.label, f"{kind.label} time"
    return kind.label, "borrow limit" if kind == CheckKind.LATCH_SETUP else "output delay"


class Description(LaunchAndCapture):
    """Adds to the ends of each path its pins, clock trees, margins and exceptions."""

    def paths(self, *, clock_trees: bool = False, nets: bool = False) -> tuple[TimingPath, ...]:
        heads, compiled = self.heads, self._compiled
        launched = [head.launch.time + head.launch.latency if head.launch else 0.0 for head in heads]
        relations = self.found.relation.tolist()
        parts: dict[str, list[Any]] = {
            "points": named_points(compiled, self.data, launched, nets=nets),
            "exceptions": [*map(self._exceptions, range(len(relations)), relations)],
            "group": [*map(self._group, relations)],
            "common_pin": self._common_pins(),
            "drive_delay": self.found.drive_delay.tolist(),
        }
        if clock_trees:
            for name, points, edges in (
                ("launch_clock_points", self.launch_clock, self.launches),
                ("capture_clock_points", self.capture_clock, self.captures),
            ):
                times = [edge.time if edge else 0.0 for edge in edges]
                parts[name] = named_points(compiled, points, times, nets=nets)
        return tuple(
            TimingPath(**vars(head) | {name: part[row] for name, part in parts.items()})
            for row, head in enumerate(heads)
        )

    @cached_property
    def heads(self) -> list[TimingPath]:
        """The paths with their clock edges and their sums, but without pins, exceptions and groups."""
        found = self.found
        columns = found.relation, found.capture_arrival, found.crpr, found.margin, found.borrowed, found.slack
        return [
            *map(self._head, self.starts, self.launches, self.captures, *(each.tolist() for each in columns))
        ]

    @cached_property
    def data(self) -> PointArrays:
        return point_arrays(
            self._compiled, self._values, self.found.pins, self._min_max, self.found.launch_shift
        )

    @cached_property
    def launch_clock(self) -> PointArrays:
        """From where the clock is defined to the register's clock pin; empty for an ideal clock."""
        sides = np.full(len(self.found), self._min_max, np.int8)
        return self._clock_tree(self.launch_points, sides, self.launches)

    @cached_property
    def capture_clock(self) -> PointArrays:
        return self._clock_tree(self.capture_points, self.capture_sides, self.captures)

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

    def _head(
        self,
        start: Start,
        launch: ClockEdge | None,
        capture: ClockEdge | None,
        relation: int,
        capture_arrival: float,
        crpr: float,
        margin: float,
        borrowed: float,
        slack: float,
    ) -> TimingPath:
        is_setup = not self.found.hold
        if relation == NONE:
            required = math.inf if is_setup else -math.inf
            return TimingPath("unconstrained", is_setup, start, None, (), None, None, (), required, math.inf)
        relations, sign = self._signoff.relations, 1 if is_setup else -1
        check, margin_name = _labels(relations.kind.item(relation), relations.table.item(relation) != NONE)
        terms = (
            ("clock uncertainty", -sign * relations.uncertainty.item(relation)),
            (CRPR, sign * crpr),
            (margin_name, -sign * margin),
            ("time borrowed", borrowed),
        )
        adjustments = tuple([term for term in terms if term[1]])
        time = relations.capture_time.item(relation)
        latency = capture_arrival + relations.capture_shift.item(relation) - time
        required = time + latency + sum([value for _, value in adjustments])
        path_delay = time if relations.is_path_delay.item(relation) else None
        return TimingPath(
            check, is_setup, start, launch, (), capture, path_delay, adjustments, required, slack
        )

    def _common_pins(self) -> list[str | None]:
        nodes = self.found.common_node
        pins = np.where(nodes == NONE, NONE, self._signoff.layout.node_pin[nodes])
        names = np.full(len(pins), None)
        names[pins != NONE] = self._signoff.names.take(pins[pins != NONE]).tolist()
        return list(names)

    def _group(self, relation: int) -> str | None:
        table = self._signoff.exceptions
        group = int(table.relation_group[relation]) if table and relation != NONE else NONE
        return table.group_names[group] if table and group != NONE else None

    def _exceptions(self, row: int, relation: int) -> tuple[str, ...]:
        table, relations, pins = self._signoff.exceptions, self._signoff.relations, self.found.pins
        if table is None or relation == NONE or table.relation_effects[relation].max() == NONE:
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
