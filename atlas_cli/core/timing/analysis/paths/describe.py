"""From the arrays of a search to what a report says of each path: its clocks, margins and exceptions."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from atlas_cli.core.timing.analysis.paths.clocks import (
    ClockPoints,
)
from atlas_cli.core.timing.analysis.paths.ends import LaunchAndCapture
from atlas_cli.core.timing.analysis.paths.points import PointArrays, named_points, point_arrays
from atlas_cli.core.timing.analysis.paths.record import CRPR, EDGES, ClockEdge, TimingPath
from atlas_cli.core.timing.analysis.signoff.exceptions import PathPoints
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE, Codes, Reals

_GATING = (CheckKind.CLOCK_GATING_SETUP, CheckKind.CLOCK_GATING_HOLD)


class Description(LaunchAndCapture):
    """Adds to the ends of each path its pins, clock trees, margins and exceptions."""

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
        return self._clock_tree(self.capture_points, self.capture_sides, edges)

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
            return TimingPath(
                check="unconstrained",
                is_setup=not found.hold,
                start=start,
                launch=None,
                points=(),
                capture=None,
                path_delay=None,
                adjustments=(),
                required=-math.inf if found.hold else math.inf,
                slack=math.inf,
                drive_delay=drive_delay,
            )
        kind, time = CheckKind(relations.kind[relation]), float(relations.capture_time[relation])
        arrival, adjustments = float(found.capture_arrival[row]), self._adjustments(row, relation, kind)
        latency = arrival + float(relations.capture_shift[relation]) - time
        return TimingPath(
            check=kind.label,
            is_setup=kind.is_setup,
            start=start,
            launch=self._launch(row, relation),
            points=(),
            capture=self._capture_with_source(row, relation),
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
