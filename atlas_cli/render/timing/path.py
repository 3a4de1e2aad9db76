"""One path as an engineer reads it: launch clock, pins, capture clock, required time and slack."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from atlas_cli.core.timing.analysis.paths.record import ClockEdge, PathPoint, Start, TimingPath
from atlas_cli.render.layout import BAD, GOOD, Block, Cell, Column, facts, heading, styled
from atlas_cli.render.timing.cells import LongName, fixed, number_columns, slack
from atlas_cli.render.timing.path_table import PinCell, PointTable

Row = tuple[Cell, ...]

_COLUMNS = [*number_columns("fanout", "slew", "load", "delay", "time"), Column("edge"), Column("pin (cell)")]
_FIRST_DELAY = {Start.INPUT: "input delay", Start.LATCH: "time borrowed"}


def path_blocks(title: str, path: TimingPath) -> Iterator[Block]:
    yield heading(title, f"{path.check}; times in ns, loads in pF")
    lines: list[tuple[str, Cell]] = [
        ("from", LongName(f"{path.startpoint} ({path.start}, {_clock_name(path.launch)})")),
        ("to", LongName(f"{path.endpoint} ({_clock_name(path.capture)})")),
        *(("exception", label) for label in path.exceptions),
    ]
    if path.group:
        lines.append(("group", path.group))
    if path.common_pin and (path.launch_clock_points or path.capture_clock_points):
        lines.append(("common pin", LongName(path.common_pin)))
    yield facts(lines)
    yield ""
    rows = [*_launch_rows(path), ("",) * len(_COLUMNS), *_capture_rows(path)]
    first = 0 if any(row[0] for row in rows) else 1  # fanouts are there only on request
    yield PointTable(_COLUMNS[first:], (row[first:] for row in rows))


def _clock_name(edge: ClockEdge | None) -> str:
    return f"clock {edge.clock}" if edge else "no clock"


def _step(label: Cell, delay: float | None, time: float, edge: str = "") -> Row:
    return "", "", "", fixed(delay), fixed(time), edge, label


def _pin_rows(point: PathPoint, note: str = "") -> Iterator[Row]:
    name = PinCell(point.pin, f" ({point.cell or 'port'}){note}")
    numbers = map(fixed, (point.slew, point.load, point.delay, point.arrival))
    yield "" if point.fanout is None else f"{point.fanout:,}", *numbers, point.edge, name
    if point.net is not None:
        yield *[""] * (len(_COLUMNS) - 1), PinCell(point.net, " (net)", is_net=True)


def _clock_rows(edge: ClockEdge, tree: Sequence[PathPoint], path: TimingPath, time: float) -> Iterator[Row]:
    """What follows the clock's edge at `time`: its latency, or else the pins that make that up."""
    if not tree:
        yield _step("clock latency", edge.latency, time + edge.latency)
        return
    moved = time - edge.time  # a path delay takes the place of the capturing edge
    if tree[0].delay:
        yield _step("source latency", tree[0].delay, tree[0].arrival + moved)
    for index, point in enumerate(tree):
        shown = replace(point, delay=point.delay if index else 0.0, arrival=point.arrival + moved)
        yield from _pin_rows(shown, " common pin" if point.pin == path.common_pin else "")
    if abs(rest := edge.time + edge.latency - tree[-1].arrival) > 1e-9:
        yield _step("clock latency", rest, time + edge.latency)


def _launch_rows(path: TimingPath) -> Iterator[Row]:
    tree, points = path.launch_clock_points, list(path.points)
    if launch := path.launch:
        yield _step(f"launch clock {launch.clock}", launch.time, launch.time, launch.edge)
        yield from _clock_rows(launch, tree, path, launch.time)
    if points[0].delay and path.start in _FIRST_DELAY:
        yield _step(_FIRST_DELAY[path.start], points[0].delay, points[0].arrival)
        points[0] = replace(points[0], delay=0.0)
    if not (tree and tree[-1].pin == path.startpoint):
        yield from _pin_rows(points[0])
    if path.drive_delay and len(points) > 1:
        yield _step("driving cell", path.drive_delay, points[0].arrival + path.drive_delay)
        points[1] = replace(points[1], delay=points[1].delay - path.drive_delay)
    for point in points[1:]:
        yield from _pin_rows(point)
    yield _step(styled("arrival time", "bold"), None, path.arrival)


def _capture_rows(path: TimingPath) -> Iterator[Row]:
    time = 0.0
    if path.path_delay is not None:
        time = path.path_delay
        yield _step(f"{'max' if path.is_setup else 'min'} delay", time, time)
    if capture := path.capture:
        time += capture.time
        yield _step(f"capture clock {capture.clock}", capture.time, time, capture.edge)
        yield from _clock_rows(capture, path.capture_clock_points, path, time)
        time += capture.latency
    for label, delay in path.adjustments:
        time += delay
        yield _step(label, delay, time)
    yield _step(styled("required time", "bold"), None, path.required)
    verdict = styled("slack, violated", BAD) if path.slack < 0 else styled("slack, met", f"bold {GOOD}")
    yield "", "", "", "", slack(path.slack), "", verdict
