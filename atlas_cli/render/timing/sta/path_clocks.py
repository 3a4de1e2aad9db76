"""The rows of a path report that take a clock from its edge to a register or a port."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.analysis.paths.clocks import ClockPoints
from atlas_cli.core.timing.analysis.paths.points import PointArrays
from atlas_cli.core.timing.analysis.paths.record import EDGES, ClockEdge
from atlas_cli.core.timing.arrays import NONE, Reals
from atlas_cli.core.timing.design.constraints import Clock
from atlas_cli.render.timing.sta.numbers import NOISE
from atlas_cli.render.timing.sta.path_points import clock_as_seen
from atlas_cli.render.timing.sta.path_table import PathTable


class ClockRows:
    """For one end of each of several paths. `transition` is that at the register's clock pin, if any."""

    def __init__(self, table: PathTable, clocks: dict[str, Clock], at: ClockPoints, min_max: int) -> None:
        self._table, self._clocks, self.min_max = table, clocks, min_max
        self.pin: list[int] = at.pin.tolist()
        self.transition: list[int | None] = [
            None if pin == NONE else each for pin, each in zip(self.pin, at.transition.tolist(), strict=True)
        ]
        self.tree = [""] * len(self.pin)  # the rows of the clock tree, where they are shown
        self._source_arrival = self._last_arrival = [0.0] * len(self.pin)

    @cached_property
    def labels(self) -> list[str]:
        """Of the registers' clock pins."""
        return self._table.labels(np.maximum(self.pin, 0).astype(np.int32))

    def expand(
        self, tree: PointArrays, drives: Reals, edges: Sequence[ClockEdge | None], *, with_masters: bool
    ) -> None:
        """Show the clock trees. A generated clock's begins at its master's source, or else at its own."""
        if not len(tree.pin):
            return
        firsts, sizes = tree.offset[:-1], np.diff(tree.offset)
        skipped = [0] * len(edges)
        for row, edge in enumerate(() if with_masters else edges):
            if edge and sizes[row] and self._clocks[edge.clock].generation:
                pins = tree.pin[firsts[row] : firsts[row] + sizes[row]]
                skipped[row] = int(np.isin(pins, self._clocks[edge.clock].pins).argmax())
        self._source_arrival = tree.arrival.take(firsts + skipped, mode="clip").tolist()
        self._last_arrival = tree.arrival[tree.offset[1:] - 1].tolist()
        self.tree = self._table.pin_rows(tree, tree.arrival + drives, skipped, self._source_arrival)

    def arrives_at(self, row: int, time: float) -> bool:
        """A latch lends time from its clock's earliest arrival, which its traced tree may not end with."""
        return abs(self._last_arrival[row] - time) < NOISE

    def is_propagated(self, clock: ClockEdge, seen: int | None) -> bool:
        return clock.is_propagated if seen is not None else self._clocks[clock.clock].propagated

    def edge_row(self, clock: ClockEdge, seen: int | None, time: float | None = None) -> str:
        """`time` is where the row stands if a path delay has taken the edge's place."""
        name, edge = clock_as_seen(clock, seen)
        slew = None
        if not self.is_propagated(clock, seen):
            slew = self._clocks[clock.clock].transition.item(EDGES.index(edge), self.min_max)
            slew = 0.0 if math.isnan(slew) else slew
        what = f"clock {name} ({edge} edge)"
        return self._table.step(what, clock.time, clock.time if time is None else time, " ", slew)

    def tree_rows(self, row: int, time: float) -> str:
        source = self._source_arrival[row]
        return self._table.step("clock source latency", source - time, source) + self.tree[row]

    def latency_row(self, clock: ClockEdge, seen: int | None, time: float) -> str:
        kind = "propagated" if self.is_propagated(clock, seen) else "ideal"
        return self._table.step(f"clock network delay ({kind})", clock.latency, time + clock.latency)
