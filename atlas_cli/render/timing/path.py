"""One path as an engineer reads it: launch clock, pins, capture clock, required time and slack."""

from collections.abc import Iterator

from atlas_cli.core.timing.analysis.paths.record import ClockEdge, Start, TimingPath
from atlas_cli.render.layout import BAD, DIM, GOOD, Block, Cell, Column, Styled, facts, heading, styled, table
from atlas_cli.render.timing.numbers import fixed, slack

Row = tuple[Cell, ...]

_COLUMNS = [
    *(Column(title, number=True) for title in ("slew", "load", "delay", "time")),
    Column("edge"),
    Column("pin (cell)", wrap=True),
]
_FIRST_DELAY = {Start.INPUT: "input delay", Start.LATCH: "time borrowed"}


def path_blocks(number: int, path: TimingPath) -> Iterator[Block]:
    yield heading(f"Path {number}", f"{path.check}; times in ns, loads in pF")
    start = f"{path.startpoint} ({path.start}, {_clock_name(path.launch)})"
    yield facts([("from", start), ("to", f"{path.endpoint} ({_clock_name(path.capture)})")])
    yield ""
    yield table(_COLUMNS, [*_launch_rows(path), ("",) * len(_COLUMNS), *_capture_rows(path)])


def _clock_name(edge: ClockEdge | None) -> str:
    return f"clock {edge.clock}" if edge else "no clock"


def _step(label: Cell, delay: float | None, time: float, edge: str = "") -> Row:
    return "", "", fixed(delay), fixed(time), edge, label


def _launch_rows(path: TimingPath) -> Iterator[Row]:
    if launch := path.launch:
        yield _step(f"launch clock {launch.clock}", launch.time, launch.time, launch.edge)
        yield _step("clock latency", launch.latency, launch.time + launch.latency)
    for index, point in enumerate(path.points):
        delay = point.delay
        if index == 0 and delay and path.start in _FIRST_DELAY:
            yield _step(_FIRST_DELAY[path.start], delay, point.arrival)
            delay = 0.0
        name = Styled(point.pin, (f" ({point.cell or 'port'})", DIM))
        yield fixed(point.slew), fixed(point.load), fixed(delay), fixed(point.arrival), point.edge, name
    yield _step(styled("arrival time", "bold"), None, path.arrival)


def _capture_rows(path: TimingPath) -> Iterator[Row]:
    capture, steps = path.capture, []
    if path.path_delay is not None:
        steps.append((f"{'max' if path.is_setup else 'min'} delay", path.path_delay, ""))
    if capture:
        steps.append((f"capture clock {capture.clock}", capture.time, capture.edge))
        steps.append(("clock latency", capture.latency, ""))
    time = 0.0
    for label, delay, edge in [*steps, *((label, delay, "") for label, delay in path.adjustments)]:
        time += delay
        yield _step(label, delay, time, edge)
    yield _step(styled("required time", "bold"), None, path.required)
    verdict = styled("slack, violated", BAD) if path.slack < 0 else styled("slack, met", f"bold {GOOD}")
    yield "", "", "", slack(path.slack), "", verdict
