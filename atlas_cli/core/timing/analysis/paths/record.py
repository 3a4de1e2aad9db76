"""A timing path as reports show it. Times are in ns and loads in pF."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Codes, Ints, Reals

EDGES = ("rise", "fall")  # by transition
CRPR = "pessimism removed"  # its name among the adjustments, since the first release


class Start(StrEnum):
    """What launches a path."""

    REGISTER = "register"  # its first point is the clock pin
    INPUT = "input"
    LATCH = "borrowing latch"  # its first point is the data pin of a latch that is open
    CLOCK = "clock"  # a clock used as data; its first point is where the clock is defined


@frozen
class ClockEdge:
    clock: str
    edge: str  # "rise" or "fall"
    time: float
    latency: float  # source latency and network delay together
    source_latency: float | None = field(default=None, compare=False)  # None for the clock of a port delay
    is_propagated: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class PathPoint:
    pin: str
    cell: str | None  # None for a port
    edge: str  # "rise" or "fall"
    slew: float
    load: float | None  # of a pin that drives
    delay: float  # since the point before; for the first, the input delay or the time borrowed
    arrival: float
    net: str | None = None  # of a pin that drives, if nets were asked for
    fanout: int | None = None  # likewise


@frozen
class TimingPath:
    """`required` is the capture edge's time (or `path_delay`), plus its latency, plus `adjustments`.

    The clock trees are there if they were asked for, and are empty for an ideal clock.
    """

    check: str  # "setup", "removal", "latch setup" and so on
    is_setup: bool
    start: Start
    launch: ClockEdge | None
    points: tuple[PathPoint, ...]
    capture: ClockEdge | None
    path_delay: float | None  # from set_max_delay or set_min_delay
    adjustments: tuple[tuple[str, float], ...]  # such as ("clock uncertainty", -0.1)
    required: float
    slack: float
    exceptions: tuple[str, ...] = ()  # those that applied, each with its file and line
    group: str | None = None  # from group_path
    drive_delay: float = 0.0  # of the cell that drives an input; it is part of the second point's delay
    common_pin: str | None = None  # the last that both clock paths pass, where CRPR is measured
    launch_clock_points: tuple[PathPoint, ...] = ()
    capture_clock_points: tuple[PathPoint, ...] = ()

    @property
    def startpoint(self) -> str:
        return self.points[0].pin

    @property
    def endpoint(self) -> str:
        return self.points[-1].pin

    @property
    def arrival(self) -> float:
        return self.points[-1].arrival


@frozen(eq=False)
class PathArrays:
    """n paths, worst first. Path i has the entries `offset[i]` up to `offset[i + 1]` of the last three."""

    slack: Reals  # [n]
    offset: NDArray[np.int64]  # [n+1]
    pin: Ints  # rows of `PinArrays`, from the startpoint to the endpoint
    edge: Codes  # 0 for rise and 1 for fall
    arrival: Reals
