"""The properties and methods of the paths that `find_timing_paths` returns.

A path end has a path, and the path has points. All three handles hold the number of the path end.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from atlas_cli.commands.shell.methods import Method
from atlas_cli.commands.shell.shell import PORT_PIN, Shell
from atlas_cli.commands.shell.table import NULL
from atlas_cli.core.timing.analysis.paths.describe import Description
from atlas_cli.core.timing.analysis.paths.record import EDGES, ClockEdge, Start, TimingPath
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.sdc.words import invalid, quoted, unsupported
from atlas_cli.render.timing.sta.numbers import MARKS, finite, fixed
from atlas_cli.workflows.timing.shell.interpreter import Value
from atlas_cli.workflows.timing.shell.path_ends import Batch
from atlas_cli.workflows.timing.shell.path_handles import END_HANDLE, Search

PREFIX = "path"  # of all three kinds of handle
_POINT_HANDLE = "pathpoint@"
_POINTS_PER_PATH = 10**6  # a point's number is its path's times this, plus its place


class _Path(NamedTuple):
    batch: Batch
    described: Description
    head: TimingPath


def _path(shell: Shell, handle: str) -> _Path:
    ends = shell.path_handles.ends([END_HANDLE + handle.partition("@")[2]])
    ((batch, _),) = ends
    described = batch.describe(ends.row)
    return _Path(batch, described, described.heads[0])


def _pin(shell: Shell, pin: int) -> str:
    return NULL if pin == NONE else f"{PORT_PIN}{pin}" if pin < shell.workspace.port_count else f"pin@{pin}"


def _clock(shell: Shell, edge: ClockEdge | None) -> str:
    clock = shell.workspace.mode.draft.clock_ids.get(edge.clock) if edge else None
    return NULL if clock is None else f"clock@{clock}"


def _time(shell: Shell, ns: float) -> str:
    return fixed(ns / shell.workspace.units.time_ns, 6)


def _of_every_path(shell: Shell, search: Search, name: str, rows: slice) -> list[str]:
    if name == "slack":
        return [_time(shell, slack) for slack in search.ends.take(rows).slack.tolist()]
    pins = search.startpoint if name == "startpoint" else search.endpoint
    return [_pin(shell, pin) for pin in pins[rows].tolist()]


def remember_for_path_pins(
    shell: Shell, pin: int, command: str, question: str, answers: Callable[[Ints], list[str]]
) -> None:
    """A script that asks about one end of the paths will ask about all. `question` has `{}` for the pin."""
    for search in shell.path_handles.searches[-1:]:
        if pin in search.pins and search.made_for is shell.workspace.design:
            pins = np.fromiter(search.pins, np.int32)
            questions = (question.replace("{}", _pin(shell, each)) for each in pins.tolist())
            shell.tcl.remember(command, questions, answers(pins))


def property_of(shell: Shell, handle: str, name: str) -> Value:
    if handle.startswith(_POINT_HANDLE):
        return _point_property(shell, handle, name)
    if name in ("slack", "startpoint", "endpoint", "pin"):
        search, place = shell.path_handles.find(handle.replace("path@", END_HANDLE))
        if handle.startswith(END_HANDLE):
            answers = _of_every_path(shell, search, name, slice(None))
            shell.tcl.remember("get_property", (f"{each} {name}" for each in search.handles), answers)
        return _of_every_path(shell, search, name, slice(place, place + 1))[0]
    _, described, head = _path(shell, handle)
    match name:
        case "startpoint_clock":
            return _clock(shell, head.launch)
        case "endpoint_clock":
            return _clock(shell, head.capture)
        case "endpoint_clock_pin":
            return _pin(shell, int(described.capture_points.pin[0]))
        case "arrival" | "required":
            return _time(shell, float(described.data.arrival[-1]) if name == "arrival" else head.required)
        case "points":
            first = int(handle.partition("@")[2]) * _POINTS_PER_PATH
            places = range(head.start in (Start.REGISTER, Start.LATCH), len(described.data.pin))
            return [f"{_POINT_HANDLE}{first + place}" for place in places]
    raise unsupported(f"the property {quoted(name)} of a path is not supported")


def _point_property(shell: Shell, handle: str, name: str) -> Value:
    digits = handle.removeprefix(_POINT_HANDLE)
    number, place = divmod(int(digits) if digits.isdecimal() and len(digits) < 20 else -1, _POINTS_PER_PATH)
    _, described, head = _path(shell, f"{END_HANDLE}{number}")
    if place >= len(described.data.pin):
        raise invalid(f"{quoted(handle)} is not a point of a path")
    if name == "pin":
        return _pin(shell, int(described.data.pin[place]))
    arrival = float(described.data.arrival[place])
    times = {
        "arrival": arrival,
        "slack": head.slack,
        "required": arrival + head.slack * (1 if head.is_setup else -1),
    }
    if name not in times:
        raise unsupported(f"the property {quoted(name)} of a point is not supported")
    return _time(shell, times[name])


def _seconds(read: Callable[[_Path], float]) -> Method:
    return lambda shell, handle: finite(read(_path(shell, handle)) * 1e-9)


def _is(test: Callable[[TimingPath], bool]) -> Method:
    return lambda shell, handle: int(test(_path(shell, handle).head))


def _margin(path: _Path) -> float:
    window = path.described.latch_window(0)
    return window.setup if window else float(path.described.found.margin[0])


def _ideal_latency(path: _Path) -> float:
    """What `set_clock_latency` gives the launching clock's network: nothing once it is propagated."""
    launch = path.head.launch
    clocks = path.batch.made.source.constraints.clocks
    clock = next((each for each in clocks if launch and each.name == launch.clock), None)
    if launch is None or clock is None or clock.propagated:
        return 0.0
    return float(np.nan_to_num(clock.latency[EDGES.index(launch.edge), int(path.head.is_setup)]))


def _pins(shell: Shell, handle: str) -> Value:
    """From the endpoint back to where the launching clock is defined, through an ideal clock's cells too."""
    batch, described, _ = _path(shell, handle)
    tree = batch.clock_network(described.launch_points, int(not batch.found.hold))
    pins = dict.fromkeys([*tree.pin.tolist(), *described.data.pin.tolist()])
    return [_pin(shell, pin) for pin in reversed(pins)]


_SLACK = _seconds(lambda path: path.head.slack)
_ARRIVAL = _seconds(lambda path: float(path.described.data.arrival[-1]))
_REQUIRED = _seconds(lambda path: path.head.required)
_OF_BOTH: dict[str, Method] = {
    "slack": _SLACK,
    "pin": lambda shell, handle: property_of(shell, handle.replace(END_HANDLE, "path@"), "pin"),
}
METHODS: dict[str, dict[str, Method]] = {
    "pathend": _OF_BOTH
    | {
        "path": lambda shell, handle: handle.replace(END_HANDLE, "path@"),
        "data_arrival_time": _ARRIVAL,
        "data_required_time": _REQUIRED,
        "margin": _seconds(_margin),
        "target_clk_delay": _seconds(lambda path: path.head.capture.latency if path.head.capture else 0.0),
        "source_clk_latency": _seconds(_ideal_latency),
        "target_clk": lambda shell, handle: property_of(shell, handle, "endpoint_clock"),
        "check_role": lambda shell, handle: _path(shell, handle).head.check,
        "min_max": lambda shell, handle: "max" if _path(shell, handle).head.is_setup else "min",
        "is_unconstrained": _is(lambda head: head.check == "unconstrained"),
        "is_check": _is(
            lambda head: head.check in ("setup", "hold", "recovery", "removal") and not head.path_delay
        ),
        "is_latch_check": _is(lambda head: head.check == "latch setup"),
        "is_output_delay": _is(lambda head: head.check.startswith("output") and head.path_delay is None),
        "is_path_delay": _is(lambda head: head.path_delay is not None),
        "is_gated_clock": _is(lambda head: head.check.startswith("clock gating")),
    },
    "path": _OF_BOTH
    | {
        "arrival": _seconds(lambda path: float(path.described.found.pins.arrival[-1])),
        "required": _seconds(lambda path: path.head.required - float(path.described.found.launch_shift[0])),
        "pins": _pins,
        "edge": lambda shell, handle: MARKS[_path(shell, handle).described.data.edge[-1]],
    },
}
