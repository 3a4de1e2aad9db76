"""`report_checks -format json`. Its values are in seconds and farads, whatever the script's units."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from atlas_cli.core.timing.analysis.paths.clocks import ClockPoints
from atlas_cli.core.timing.analysis.paths.points import PointArrays, point_arrays
from atlas_cli.core.timing.analysis.paths.record import ClockEdge, Start, TimingPath
from atlas_cli.core.timing.arrays import Codes, Ints
from atlas_cli.core.timing.design.netlist.crossings import boundaries_above
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_SECONDS, _FARADS = 1e-9, 1e-12  # of a ns and of a pF
_TYPES = {  # by the first word of the check's name
    "unconstrained": "unconstrained",
    "output": "output_delay",
    "latch": "latch_check",
    "clock": "gated_clk",
    "data": "data_check",
}


def paths_json(ends: PathEnds) -> Iterator[str]:
    yield '{"checks": ['
    left = len(ends)
    for texts in ends.texts(lambda batch, rows: _Writer(batch, rows).check):
        left -= len(texts)
        yield ",\n".join(texts) + ("," if left else "")
    yield from ("]", "}")


class _Writer:
    """For some paths of one batch."""

    def __init__(self, batch: Batch, rows: Ints) -> None:
        self._batch, self._rows, self._design = batch, rows, batch.made.source.design
        self._described = described = batch.describe(rows)
        self._sources = {clock.name: clock.pins for clock in batch.made.source.constraints.clocks}
        self._about = cache(partial(_about, self._design))
        # A latch lends time from its clock's earliest arrival.
        is_late = [not (described.found.hold or start is Start.LATCH) for start in described.starts]
        self._launch = self._network(described.launch_points, np.array(is_late, np.int8))
        self._capture = self._network(described.capture_points, described.capture_sides)
        # The arrivals lack the cycles that the check adds.
        self._data = replace(described.data, arrival=described.found.pins.arrival)

    def check(self, row: int) -> str:
        batch, found, path = self._batch, self._described.found, self._described.heads[row]
        members = _names(
            type=_type(path),
            path_group=batch.group,
            path_type="min" if found.hold else "max",
            startpoint=self._design.pin_name(batch.startpoint.item(self._rows[row])),
            endpoint=self._design.pin_name(found.endpoint_pin.item(row)),
        )
        members += self._clock(
            "source", path.launch or batch.unconstrained_launch(found, row), self._launch, row
        )
        # The data path begins at a register's output.
        members += self._points("source_path", self._data, row, path.start in (Start.REGISTER, Start.LATCH))
        members += self._clock("target", path.capture, self._capture, row)
        if path.check != "unconstrained":
            window = self._described.latch_window(row)
            times = {
                "data_arrival_time": batch.arrival.item(self._rows[row]),
                "path_delay": path.path_delay,
                "crpr": found.crpr.item(row) * (-1 if found.hold else 1),
                "margin": window.setup if window else found.margin.item(row),
                "required_time": path.required,
                "slack": path.slack,
            }
            members += (_number(name, time * _SECONDS) for name, time in times.items() if time is not None)
        return _block("{", members, "}", depth=0)

    def _network(self, at: ClockPoints, min_max: Codes) -> PointArrays:
        batch, pins = self._batch, self._batch.clock_network(at, min_max)
        return point_arrays(
            batch.shown, batch.inspection.view(), pins, pins.spread(min_max), np.zeros(len(min_max))
        )

    def _clock(self, end: str, edge: ClockEdge | None, network: PointArrays, row: int) -> list[str]:
        """Its path begins where it is defined, which for a generated clock leaves out its master's part."""
        if edge is None:
            return []
        pins = network.pin[network.offset[row] : network.offset[row + 1]].tolist()
        skipped = next((place for place, pin in enumerate(pins) if pin in self._sources[edge.clock]), 0)
        names = _names(**{f"{end}_clock": edge.clock, f"{end}_clock_edge": edge.edge})
        return names + self._points(f"{end}_clock_path", network, row, skipped)

    def _points(self, name: str, points: PointArrays, row: int, skipped: int) -> list[str]:
        span = slice(points.offset[row] + skipped, points.offset[row + 1])
        columns = points.pin, points.is_driver, points.arrival, points.total_load, points.slew
        texts = []
        for pin, drives, arrival, load, slew in zip(*(each[span].tolist() for each in columns), strict=True):
            members = [*self._about(pin), _number("arrival", arrival * _SECONDS)]
            if drives:
                members.append(_number("capacitance", load * _FARADS))
            texts.append(_block("{", [*members, _number("slew", slew * _SECONDS)], "}", depth=2))
        return [_block(f'"{name}": [', texts, "]", depth=1)] if texts else []


def _type(path: TimingPath) -> str:
    if path.path_delay is not None:
        return "path_delay"
    return _TYPES.get(path.check.partition(" ")[0], "check")


def _about(design: Design, pin: int) -> list[str]:
    """The members of a point that are the same in every path."""
    if pin < design.port_count:
        return _names(instance="", cell=design.name, verilog_src="", pin=design.pin_name(pin))
    tree, instance = design.hierarchy, design.pin_instance.item(pin)
    owner, cell = design.instance_names[instance], design.cell_of(instance).name
    members = _names(instance=owner, cell=cell, verilog_src="", pin=design.pin_name(pin))
    if (segment := tree.pin_segment.item(pin)) != UNCONNECTED:
        members += _names(net=tree.segment_names[segment])
        if crossed := [_quoted(tree.boundary_names[each]) for each in boundaries_above(design, pin)]:
            members.append(_block('"hier_pins": [', crossed, "]", depth=3))
    return members


def _names(**texts: str) -> list[str]:
    return [f'"{name}": {_quoted(text)}' for name, text in texts.items()]


def _number(name: str, value: float) -> str:
    return f'"{name}": {value + 0.0:.3e}'


def _block(opening: str, members: list[str], closing: str, *, depth: int) -> str:
    """A member to a line, as `json.dumps` has them. That cannot give a number OpenSTA's four digits."""
    indent = "\n" + "  " * depth
    return f"{opening}{indent}  {f',{indent}  '.join(members)}{indent}{closing}"
