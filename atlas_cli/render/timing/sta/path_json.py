"""`report_checks -format json`. Its values are in seconds and farads, whatever the script's units."""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from atlas_cli.core.timing.analysis.paths.clocks import ClockPoints
from atlas_cli.core.timing.analysis.paths.describe import Description
from atlas_cli.core.timing.analysis.paths.points import PointArrays, point_arrays
from atlas_cli.core.timing.analysis.paths.record import ClockEdge, Start, TimingPath
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.netlist.crossings import boundaries_above
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.problem.record import EARLY
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds

_Value = str | float | Sequence["_Value"] | Mapping[str, "_Value"]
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
    for place, (batch, row) in enumerate(ends, 1):
        check = _check(batch, row, batch.describe(np.array([row], np.int32)))
        yield _text(check, "") + "," * (place < len(ends))
    yield from ("]", "}")


def _check(batch: Batch, row: int, described: Description) -> dict[str, _Value]:
    design, found, (path,) = batch.made.source.design, described.found, described.heads
    min_max = int(not found.hold)
    check: dict[str, _Value] = {
        "type": _type(path),
        "path_group": batch.group,
        "path_type": "min" if found.hold else "max",
        "startpoint": design.pin_name(batch.startpoint.item(row)),
        "endpoint": design.pin_name(found.endpoint_pin.item(0)),
    }
    if launch := path.launch or batch.unconstrained_launch(found, 0):
        check |= {"source_clock": launch.clock, "source_clock_edge": launch.edge}
        # A latch lends time from its clock's earliest arrival.
        side = EARLY if path.start is Start.LATCH else min_max
        if tree := _clock_path(batch, launch, described.launch_points, side):
            check["source_clock_path"] = tree
    # The data path begins at a register's output, and its arrivals lack the cycles that the check adds.
    data = _points(design, described.data, found.pins.arrival)
    check["source_path"] = data[path.start in (Start.REGISTER, Start.LATCH) :]
    if path.capture:
        check |= {"target_clock": path.capture.clock, "target_clock_edge": path.capture.edge}
        if tree := _clock_path(
            batch, path.capture, described.capture_points, described.capture_sides.item(0)
        ):
            check["target_clock_path"] = tree
    if path.check != "unconstrained":
        window = described.latch_window(0)
        times = {
            "data_arrival_time": batch.arrival.item(row),
            "path_delay": path.path_delay,
            "crpr": found.crpr.item(0) * (-1 if found.hold else 1),
            "margin": window.setup if window else found.margin.item(0),
            "required_time": path.required,
            "slack": path.slack,
        }
        check |= {name: time * _SECONDS for name, time in times.items() if time is not None}
    return check


def _type(path: TimingPath) -> str:
    if path.path_delay is not None:
        return "path_delay"
    return _TYPES.get(path.check.partition(" ")[0], "check")


def _clock_path(batch: Batch, edge: ClockEdge, at: ClockPoints, min_max: int) -> list[_Value]:
    """From where the clock is defined, which for a generated clock leaves out its master's part."""
    pins = batch.clock_network(at, min_max)
    if not len(pins.pin):
        return []
    (clock,) = (each for each in batch.made.source.constraints.clocks if each.name == edge.clock)
    tree = point_arrays(batch.shown, batch.inspection.view(), pins, min_max, np.zeros(1))
    return _points(batch.made.source.design, tree, tree.arrival)[np.isin(tree.pin, clock.pins).argmax() :]


def _points(design: Design, points: PointArrays, arrival: Reals) -> list[_Value]:
    tree, pins = design.hierarchy, points.pin.tolist()
    listed: list[_Value] = []
    for place, pin in enumerate(pins):
        instance, is_port = design.pin_instance.item(pin), pin < design.port_count
        point: dict[str, _Value] = {
            "instance": "" if is_port else design.instance_names[instance],
            "cell": design.name if is_port else design.cell_of(instance).name,
            "verilog_src": "",
            "pin": design.pin_name(pin),
        }
        if not is_port and (segment := tree.pin_segment.item(pin)) != UNCONNECTED:
            point["net"] = tree.segment_names[segment]
            if crossed := boundaries_above(design, pin):
                point["hier_pins"] = [tree.boundary_names[each] for each in crossed]
        point["arrival"] = arrival.item(place) * _SECONDS
        if points.is_driver[place]:
            point["capacitance"] = points.total_load.item(place) * _FARADS
        listed.append(point | {"slew": points.slew.item(place) * _SECONDS})
    return listed


def _text(value: _Value, indent: str) -> str:
    """As `json.dumps` with an indent of 2, but that a number has four digits."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float | int):
        return f"{value + 0.0:.3e}"
    inner = indent + "  "
    if isinstance(value, Mapping):
        brackets, items = "{}", [f'"{name}": {_text(each, inner)}' for name, each in value.items()]
    else:
        brackets, items = "[]", [_text(each, inner) for each in value]
    return f"{brackets[0]}\n" + ",\n".join(inner + item for item in items) + f"\n{indent}{brackets[1]}"
