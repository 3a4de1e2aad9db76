"""The full report of a path: the launching clock, the data, the capturing clock and the slack."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.ends import LatchWindow
from atlas_cli.core.timing.analysis.paths.record import CRPR, EDGES, ClockEdge, Start, TimingPath
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.render.timing.sta.borrowing import Borrowing, borrowing_report
from atlas_cli.render.timing.sta.numbers import MARKS, Numbers, verdict
from atlas_cli.render.timing.sta.path_clocks import ClockRows
from atlas_cli.render.timing.sta.path_points import Terminals, clock_as_seen
from atlas_cli.render.timing.sta.path_table import Fields, PathTable
from atlas_cli.workflows.timing.shell.corners import Corner
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds

FULL_FORMATS = ("full", "full_clock", "full_clock_expanded", "short")


@frozen
class PathStyle:
    format: str
    fields: Fields
    numbers: Numbers
    split_lines: bool
    names_corner: bool
    names_mode: bool


def path_reports(ends: PathEnds, style: PathStyle) -> Iterator[str]:
    """The text, in pieces of many paths."""
    tables: dict[Corner, PathTable] = {}

    def writer(batch: Batch, rows: Ints) -> Callable[[int], str]:
        if batch.corner not in tables:
            tables[batch.corner] = PathTable(batch.made, style.fields, style.numbers)
        return _Writer(batch, rows, tables[batch.corner], style).report

    return map("".join, ends.texts(writer))


class _Writer:
    """For some paths of one batch. The rows of their pins are made together, and the others path by path."""

    def __init__(self, batch: Batch, rows: Ints, table: PathTable, style: PathStyle) -> None:
        self._batch, self._table, self._style = batch, table, style
        self._described = described = batch.describe(rows)
        self._paths, found = described.heads, described.found
        self._terminals = Terminals(table.design, split_lines=style.split_lines)
        self._constraints = batch.made.source.constraints
        self._first_pin, self._last_pin = found.startpoint_pin.tolist(), found.endpoint_pin.tolist()
        self._arrival = batch.arrival[rows].tolist()
        self._ignores_clocks = batch.ignores_clock_latency[rows].tolist()
        self._heading = f"Path Group: {batch.group}\nPath Type: {'min' if found.hold else 'max'}\n"
        self._heading += f"Mode: {batch.corner.mode}\n" * style.names_mode
        self._heading += f"Corner: {batch.corner.name}\n" * style.names_corner

        clocks, min_max = {clock.name: clock for clock in self._constraints.clocks}, int(not found.hold)
        self._launch = ClockRows(table, clocks, described.launch_points, min_max)
        self._capture = ClockRows(table, clocks, described.capture_points, 1 - min_max)
        self._expands_clocks = style.format.startswith("full_clock")
        if self._expands_clocks:
            with_masters = style.format == "full_clock_expanded"
            # A path delay takes the place of the capturing edge's time.
            tree = described.capture_clock
            delays = np.repeat([path.path_delay or 0.0 for path in self._paths], np.diff(tree.offset))
            for end, points, edges in (
                (self._launch, described.launch_clock, [path.launch for path in self._paths]),
                (
                    self._capture,
                    replace(tree, arrival=tree.arrival + delays),
                    [p.capture for p in self._paths],
                ),
            ):
                end.expand(points, batch.port_drives(points, end.min_max), edges, with_masters=with_masters)

    def report(self, row: int) -> str:
        path, table, arrival = self._paths[row], self._table, self._arrival[row]
        if path.check == "unconstrained":
            path = replace(path, launch=self._batch.unconstrained_launch(self._described.found, row))
        window = self._described.latch_window(row) if path.check == "latch setup" else None
        capture, seen = path.capture, self._capture.transition[row]
        if window and capture and seen is not None and window.opens.edge != capture.edge:
            # The path fails at the closing edge, but is reported against the opening one.
            capture, seen = replace(window.opens, is_propagated=capture.is_propagated), 1 - seen
        text = self._terminals.startpoint(path, self._first_pin[row], self._launch.transition[row])
        text += self._terminals.endpoint(path, self._last_pin[row], capture, seen) + self._heading + "\n"
        if self._style.format == "short":
            return f"{text}\n"
        text += table.heading + self._launching(row, path) + table.total("data arrival time", arrival)
        if path.check == "unconstrained":
            return f"{text}{table.rule}(Path is unconstrained)\n\n\n"
        capturing, borrowing = self._capturing(row, path, capture, seen, window)
        required = table.total("data required time", path.required)
        return (
            f"{text}\n{capturing}{required}{table.rule}"
            f"{required}{table.negated_total('data arrival time', arrival)}{table.rule}"
            f"{table.total(f'slack {verdict(path.slack)}', path.slack)}{borrowing}\n\n"
        )

    @cached_property
    def _data(self) -> list[tuple[float, str, str]]:
        """Each path's arrival and mark at its first pin, and the rows of its pins."""
        points = self._described.data
        firsts = points.offset[:-1]
        departure, arrival = points.arrival[firsts].tolist(), points.arrival.copy()
        arrival[firsts] += self._described.found.drive_delay
        # A clock tree ends with the row of the register's clock pin.
        skipped = [
            int(path.start is Start.REGISTER and bool(tree) and not ignores)
            for path, tree, ignores in zip(self._paths, self._launch.tree, self._ignores_clocks, strict=True)
        ]
        rows = self._table.pin_rows(points, arrival, skipped, departure)
        return list(zip(departure, map(MARKS.__getitem__, points.edge[firsts].tolist()), rows, strict=True))

    def _launching(self, row: int, path: TimingPath) -> str:
        table, clock, end = self._table, path.launch, self._launch
        departure, mark, pins = self._data[row]
        if clock and path.start is Start.CLOCK:
            return self._clock_as_data(row, clock)
        text, time, seen = "", clock.time + clock.latency if clock else 0.0, end.transition[row]
        if clock is None or self._ignores_clocks[row]:
            pass
        elif path.check == "unconstrained":
            text = end.tree[row]
        elif end.tree[row] and (path.start is not Start.LATCH or end.arrives_at(row, time)):
            text = end.edge_row(clock, seen) + end.tree_rows(row, clock.time)
        elif path.path_delay is None:
            text = end.edge_row(clock, seen) + end.latency_row(clock, seen, clock.time)
        elif clock.latency:
            text = end.latency_row(clock, seen, clock.time)
        if path.start is Start.LATCH:
            text += table.step("time given to startpoint", departure - time, departure)
        elif path.start is Start.INPUT and self._first_pin[row] < table.design.port_count:
            text += table.step("input external delay", departure - time, departure, mark)
        return text + pins

    def _clock_as_data(self, row: int, clock: ClockEdge) -> str:
        table, arrival, (departure, _, pins) = self._table, self._arrival[row], self._data[row]
        is_propagated = self._launch.is_propagated(clock, None)
        text = table.step(f"clock {clock.clock} ({clock.edge} edge)", clock.time, clock.time)
        if self._expands_clocks:
            text = self._launch.edge_row(clock, None)
        if clock.latency or (self._expands_clocks and is_propagated):
            text += table.step("clock source latency", departure - clock.time, departure)
        if self._expands_clocks:
            return text + pins
        points = self._described.data
        last = points.offset[row + 1] - 1
        mark = MARKS[points.edge[last]]
        text += table.step("clock network delay", arrival - departure, arrival)
        return text + table.total(table.labels(points.pin[last : last + 1])[0], arrival, mark)

    def _capturing(
        self,
        row: int,
        path: TimingPath,
        clock: ClockEdge | None,
        seen: int | None,
        window: LatchWindow | None,
    ) -> tuple[str, str]:
        """The rows that lead to the required time, and what a latch adds below the slack."""
        table, end, terms, text, time = self._table, self._capture, dict(path.adjustments), "", 0.0
        if path.path_delay is not None:
            time = path.path_delay
            text = table.step("max_delay" if path.is_setup else "min_delay", time, time)
        uncertainty, crpr = terms.get("clock uncertainty", 0.0), terms.get(CRPR, 0.0)
        if clock and not self._ignores_clocks[row]:
            time += clock.time
            has_tree = bool(end.tree[row]) and seen == end.transition[row]
            if path.path_delay is None or (self._expands_clocks and end.is_propagated(clock, seen)):
                text += end.edge_row(clock, seen, time)
                text += end.tree_rows(row, time) if has_tree else end.latency_row(clock, seen, time)
            elif clock.latency:
                text += end.latency_row(clock, seen, time)
            time += clock.latency
            if uncertainty:
                time += uncertainty
                text += table.step(self._uncertainty_name(path, clock), uncertainty, time)
            time += crpr
            text += table.step("clock reconvergence pessimism", crpr, time)
            if seen is not None and path.path_delay is None and not has_tree:
                text += table.total(end.labels[row], time, MARKS[seen])
        rest = path.required - time
        if not (window and clock and path.path_delay is None):
            return text + table.step(self._margin_name(row, path), rest, path.required), ""
        borrowing = Borrowing(
            window, clock_as_seen(clock, seen)[0], clock.is_propagated, rest, uncertainty, crpr
        )
        text += table.step("time borrowed from endpoint", rest, path.required)
        return text, borrowing_report(borrowing, self._style.numbers)

    def _margin_name(self, row: int, path: TimingPath) -> str:
        if path.check.startswith("output") or self._terminals.is_bare_end(path, self._last_pin[row]):
            return "output external delay"
        if "time borrowed" in dict(path.adjustments):
            return "time borrowed from endpoint"
        if path.check.startswith(("clock gating", "data check")):
            return f"{path.check} time"
        origin = self._batch.made.lowered.check_origin(self._described.found.relation.item(row))
        kind = "non-sequential " if origin and origin.arc.kind.startswith("non_seq") else ""
        return f"library {kind}{path.check.removeprefix('latch ')} time"

    def _uncertainty_name(self, path: TimingPath, capture: ClockEdge) -> str:
        clocks, launch = self._constraints.clocks, path.launch
        for (first, second), values in self._constraints.inter_clock_uncertainties.items():
            if launch and (clocks[first].name, clocks[second].name) == (launch.clock, capture.clock):
                value = values[EDGES.index(launch.edge), EDGES.index(capture.edge), int(path.is_setup)]
                if not np.isnan(value):
                    return "inter-clock uncertainty"
        return "clock uncertainty"
