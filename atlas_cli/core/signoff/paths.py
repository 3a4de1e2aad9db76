"""The worst path to each of the worst endpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from atlas_cli import _native
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.signoff.checker import open_checker
from atlas_cli.core.signoff.record import NONE, ArcRole, CheckKind, Signoff
from atlas_cli.core.timing.problem import EARLY, LATE, RISE, Flags, Problem
from atlas_cli.core.timing.values import Values


class Start(StrEnum):
    """What launches a path."""

    REGISTER = "register"  # its first point is the clock pin
    INPUT = "input"
    LATCH = "borrowing latch"  # its first point is the data pin of a latch that is open
    CLOCK = "clock"  # a clock used as data; its first point is where the clock is defined


@dataclass(frozen=True)
class ClockEdge:
    clock: str
    edge: str  # "rise" or "fall"
    time: float
    latency: float  # source latency and network delay together


@dataclass(frozen=True)
class PathPoint:
    pin: str
    cell: str | None  # None for a port
    edge: str  # "rise" or "fall"
    slew: float
    load: float | None  # of a pin that drives
    delay: float  # since the point before; for the first, the input delay or the time borrowed
    arrival: float


@dataclass(frozen=True)
class TimingPath:
    """Times are in ns and loads in pF.

    `required` is the capture edge's time (or `path_delay`), plus its latency, plus `adjustments`.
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

    @property
    def startpoint(self) -> str:
        return self.points[0].pin

    @property
    def endpoint(self) -> str:
        return self.points[-1].pin

    @property
    def arrival(self) -> float:
        return self.points[-1].arrival


_EDGES = ("rise", "fall")
_STARTS = {ArcRole.LAUNCH: Start.REGISTER, ArcRole.LATCH: Start.LATCH}


def worst_paths(
    signoff: Signoff,
    problem: Problem,
    values: Values,
    count: int,
    *,
    setup: bool = True,
    starts: Sequence[str] = (),
    ends: Sequence[str] = (),
) -> tuple[TimingPath, ...]:
    """The worst path to each of the `count` worst endpoints, from the values of every node.

    `starts` and `ends` are patterns for ports, pins, instances or clocks; one that names nothing is refused.
    """
    checks, relations = signoff.checks, signoff.relations
    wanted = (relations.kind & 1 != setup)[checks.relation]
    if ends:
        pins, clocks = _named(signoff, ends)
        wanted &= (
            pins[signoff.endpoint_pin][checks.endpoint] | clocks[relations.capture_clock][checks.relation]
        )
    checker = open_checker(signoff, problem, values)
    if starts:
        pins, clocks = _named(signoff, starts)
        layout = signoff.layout
        checker.start_only_at(pins[layout.node_pin], pins[layout.arc_pin], clocks[relations.launch_clock])
    found, slack = checker.worst_checks(wanted)
    found = found[np.argsort(slack, kind="stable")]
    _, firsts = np.unique(checks.endpoint[found], return_index=True)
    tracer = _Tracer(signoff, problem, values, LATE if setup else EARLY)
    return tuple(
        tracer.path(check, checker.trace(check)) for check in found[np.sort(firsts)[:count]].tolist()
    )


def _named(signoff: Signoff, patterns: Sequence[str]) -> tuple[Flags, Flags]:
    """The pins and the clocks that match, each with a last entry for NONE."""
    pins = np.zeros(len(signoff.names) + 1, np.bool_)
    clocks = np.zeros(len(signoff.clocks.names) + 1, np.bool_)
    for pattern in patterns:
        some_pins, some_clocks = signoff.names.match(pattern), signoff.clocks.names.match(pattern)
        if not (some_pins.any() or len(some_clocks)):
            message = f"{pattern!r} names no port, pin, instance or clock of {signoff.names.top[0]}"
            raise AtlasError(codes.USAGE, message, "give the full path; * and ? match within one level")
        pins[:-1] |= some_pins
        clocks[some_clocks] = True
    return pins, clocks


@dataclass(frozen=True)
class _Stop:
    pin: int
    node: int
    transition: int
    arrival: float
    drives: bool


@dataclass(frozen=True, eq=False)
class _Tracer:
    signoff: Signoff
    problem: Problem
    values: Values
    analysis: int

    def path(self, check: int, trace: _native.Trace) -> TimingPath:
        relations, relation = self.signoff.relations, int(self.signoff.checks.relation[check])
        shift = float(relations.launch_shift[relation])
        stops = self._stops(check, trace)
        start = self._start(relation, trace)
        launch = self._launch(relation, start, stops[0].arrival)
        before = launch.time + launch.latency if launch else 0.0
        kind = CheckKind(relations.kind[relation])
        time = float(relations.capture_time[relation])
        latency = trace.capture_arrival + float(relations.capture_shift[relation]) - time
        adjustments = self._adjustments(kind, relation, trace)
        is_path_delay, capture = bool(relations.is_path_delay[relation]), None
        if (clock := int(relations.capture_clock[relation])) != NONE:
            edge = _EDGES[relations.capture_edge[relation]]
            capture = ClockEdge(
                self.signoff.clocks.names[clock], edge, 0.0 if is_path_delay else time, latency
            )
        return TimingPath(
            check=kind.label,
            is_setup=kind.is_setup,
            start=start,
            launch=launch,
            points=self._points(stops, shift, before),
            capture=capture,
            path_delay=time if is_path_delay else None,
            adjustments=adjustments,
            required=time + latency + sum(value for _, value in adjustments),
            slack=max(trace.slack, 0.0) if relations.borrows[relation] else trace.slack,
        )

    def _stops(self, check: int, trace: _native.Trace) -> list[_Stop]:
        """The pins along the traced nodes, with the sinks that share their driver's node."""
        layout = self.signoff.layout
        arcs, nodes = trace.arcs, trace.nodes
        arc_pins = [
            *layout.arc_pin[arcs].tolist(),
            self.signoff.endpoint_pin[self.signoff.checks.endpoint[check]],
        ]
        node_pins = layout.node_pin[nodes].tolist()
        if arcs and layout.arc_role[arcs[0]] in _STARTS:
            node_pins[0] = NONE  # the path begins at the register's pin, not at what drives it
        stops: list[_Stop] = []
        for node, transition, arrival, *pins in zip(
            nodes, trace.transitions, trace.arrivals, node_pins, arc_pins, strict=True
        ):
            for pin, owns_node in zip(pins, (True, False), strict=True):
                is_repeat = bool(stops) and stops[-1].pin == pin
                if is_repeat and owns_node:
                    stops.pop()  # a port that a cell drives has two nodes, and the second has its slew
                if pin != NONE and (owns_node or not is_repeat):
                    drives = owns_node and bool(self.problem.state.load[node].any())
                    stops.append(_Stop(int(pin), node, transition, arrival, drives))
        return stops

    def _start(self, relation: int, trace: _native.Trace) -> Start:
        layout, first = self.signoff.layout, trace.arcs[:1]
        if self.signoff.relations.data_is_clock[relation]:
            return Start.CLOCK
        if first and layout.arc_pin[first[0]] != NONE:
            return _STARTS.get(ArcRole(layout.arc_role[first[0]]), Start.INPUT)
        return Start.INPUT

    def _launch(self, relation: int, start: Start, arrival: float) -> ClockEdge | None:
        clocks, relations = self.signoff.clocks, self.signoff.relations
        clock, edge = int(relations.launch_clock[relation]), int(relations.launch_edge[relation])
        if clock == NONE:
            return None
        time = float(clocks.edges[clock, edge]) + float(relations.launch_shift[relation])
        latency = float(clocks.latency[clock, edge, self.analysis])
        if start in (Start.REGISTER, Start.CLOCK):
            latency = arrival - float(clocks.edges[clock, edge])
        return ClockEdge(clocks.names[clock], _EDGES[edge], time, latency)

    def _points(self, stops: list[_Stop], shift: float, before: float) -> tuple[PathPoint, ...]:
        names = self.signoff.names
        points = []
        for stop, name in zip(stops, names.take([stop.pin for stop in stops]).tolist(), strict=True):
            corner = (stop.node, stop.transition, self.analysis)
            arrival = stop.arrival + shift
            points.append(
                PathPoint(
                    pin=name,
                    cell=names.cell_name(stop.pin),
                    edge=_EDGES[stop.transition != RISE],
                    slew=float(self.values.slew[corner]),
                    load=float(self.problem.state.load[corner]) if stop.drives else None,
                    delay=arrival - before,
                    arrival=arrival,
                )
            )
            before = arrival
        return tuple(points)

    def _adjustments(
        self, kind: CheckKind, relation: int, trace: _native.Trace
    ) -> tuple[tuple[str, float], ...]:
        relations = self.signoff.relations
        sign = 1 if kind.is_setup else -1
        is_port = self.signoff.relations.table[relation] == NONE and kind not in _GATING
        margin = f"{kind.label} time"
        if is_port:
            margin = "borrow limit" if kind == CheckKind.LATCH_SETUP else "output delay"
        terms = {
            "clock uncertainty": -sign * float(relations.uncertainty[relation]),
            "pessimism removed": sign * trace.credit,
            margin: -sign * trace.margin,
            "time borrowed": max(-trace.slack, 0.0) if relations.borrows[relation] else 0.0,
        }
        return tuple((name, value) for name, value in terms.items() if value)


_GATING = (CheckKind.CLOCK_GATING_SETUP, CheckKind.CLOCK_GATING_HOLD)
