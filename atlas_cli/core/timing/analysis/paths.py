"""The worst path to each of the worst endpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from atlas_cli import _native
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, CheckKind, Signoff
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.problem.record import EARLY, LATE, Problem
from atlas_cli.core.timing.problem.values import Values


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


@dataclass(frozen=True, slots=True)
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
        plain = pattern.replace("\\", "")  # as copied from a netlist or a constraint file
        some_pins, some_clocks = signoff.names.match(plain), signoff.clocks.names.match(plain)
        if not (some_pins.any() or len(some_clocks)):
            message = f"{pattern!r} names no port, pin, leaf instance or clock of {signoff.names.top[0]}"
            hint = "give the full path; * and ? match within one level, so 'BLOCK/*' is the cells of a block"
            raise AtlasError(codes.USAGE, message, hint)
        pins[:-1] |= some_pins
        clocks[some_clocks] = True
    return pins, clocks


@dataclass(frozen=True, eq=False)
class _Stops:
    """[n] along a path."""

    pin: Ints
    node: Ints
    transition: Ints
    arrival: Reals
    owns_node: Flags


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
        launch = self._launch(relation, start, stops, trace)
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

    def _stops(self, check: int, trace: _native.Trace) -> _Stops:
        """The pins along the traced nodes, with the sinks that share their driver's node."""
        layout, endpoint = self.signoff.layout, self.signoff.endpoint_pin[self.signoff.checks.endpoint[check]]
        arcs, nodes, transitions = (
            np.array(ids, np.int32) for ids in (trace.arcs, trace.nodes, trace.transitions)
        )
        # Each node's own pin, and then the pin by which the path leaves it.
        pins = np.stack([layout.node_pin[nodes], np.append(layout.arc_pin[arcs], endpoint)], axis=1).ravel()
        if len(arcs) and layout.arc_role[arcs[0]] in _STARTS:
            pins[0] = NONE  # the path begins at the register's pin, not at what drives it
        named = np.flatnonzero(pins != NONE)
        is_new, owns_node = np.diff(pins[named], prepend=NONE) != 0, named % 2 == 0
        # A port that a cell drives has two nodes, and the second has its slew.
        kept = named[is_new]
        np.maximum.at(kept, (np.cumsum(is_new) - 1)[owns_node], named[owns_node])
        step = kept // 2
        return _Stops(
            pins[kept], nodes[step], transitions[step], np.array(trace.arrivals)[step], kept % 2 == 0
        )

    def _start(self, relation: int, trace: _native.Trace) -> Start:
        layout, first = self.signoff.layout, trace.arcs[:1]
        if self.signoff.relations.data_is_clock[relation]:
            return Start.CLOCK
        if first and layout.arc_pin[first[0]] != NONE:
            return _STARTS.get(ArcRole(layout.arc_role[first[0]]), Start.INPUT)
        return Start.INPUT

    def _launch(self, relation: int, start: Start, stops: _Stops, trace: _native.Trace) -> ClockEdge | None:
        clocks, relations = self.signoff.clocks, self.signoff.relations
        clock, edge = int(relations.launch_clock[relation]), int(relations.launch_edge[relation])
        if clock == NONE:
            return None
        arrival: float | None = float(stops.arrival[0])
        if start is Start.LATCH:
            arrival = self._opening(int(stops.pin[0]), clock, edge)
        elif start is Start.INPUT:  # it follows an arc from the clock only if that clock's latency is traced
            is_traced = trace.arcs and self.signoff.layout.arc_role[trace.arcs[0]] == ArcRole.LAUNCH
            arrival = trace.arrivals[0] if is_traced else None
        time = float(clocks.edges[clock, edge])
        latency = float(clocks.latency[clock, edge, self.analysis]) if arrival is None else arrival - time
        shift = float(relations.launch_shift[relation])
        return ClockEdge(clocks.names[clock], _EDGES[edge], time + shift, latency)

    def _opening(self, data_pin: int, clock: int, edge: int) -> float | None:
        """When that edge reaches a latch, as the check of its data pin reads it."""
        signoff, values = self.signoff, self.values
        checks, relations = signoff.checks, signoff.relations
        endpoints = np.searchsorted(
            signoff.endpoint_pin, np.array([data_pin, data_pin + 1], np.int32)
        ).astype(np.int32)
        for check in range(*np.searchsorted(checks.endpoint, endpoints)):
            node, relation = checks.capture_node[check], checks.relation[check]
            captures = relations.capture_clock[relation], relations.capture_edge[relation]
            if relations.borrows[relation] and captures == (clock, edge):
                first, last = values.row_start[node : node + 2]
                row = first + np.searchsorted(values.row_tag[first:last], relations.capture_tag[relation])
                return float(values.arrival[row, relations.capture_transition[relation], EARLY])
        return None

    def _points(self, stops: _Stops, shift: float, before: float) -> tuple[PathPoint, ...]:
        names, arrival = self.signoff.names, stops.arrival + shift
        loads = self.problem.state.load[stops.node]
        load = loads[np.arange(len(loads)), stops.transition, self.analysis].astype(object)
        load[~(stops.owns_node & loads.any(axis=(1, 2)))] = None
        return tuple(
            map(
                PathPoint,
                names.take(stops.pin).tolist(),
                names.cells_of(stops.pin),
                map(_EDGES.__getitem__, stops.transition.tolist()),
                self.values.slew[stops.node, stops.transition, self.analysis].tolist(),
                load.tolist(),
                np.diff(arrival, prepend=before).tolist(),
                arrival.tolist(),
            )
        )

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
