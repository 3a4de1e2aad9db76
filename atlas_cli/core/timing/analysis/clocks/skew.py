"""The largest skew of each clock between two registers that logic joins, as OpenSTA defines it."""

from dataclasses import replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.clocks.arrivals import RegisterClock, Registers
from atlas_cli.core.timing.analysis.paths.clocks import capture_points, trace_clocks
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values


@frozen
class ClockSkew:
    """For setup, the launch is late and the capture early. For hold it is the other way round."""

    launch: RegisterClock
    capture: RegisterClock
    uncertainty: float  # negative for hold
    crpr: float

    @property
    def skew(self) -> float:
        inner = self.launch.inner_latency - self.capture.inner_latency
        return self.launch.latency + self.uncertainty - self.capture.latency - self.crpr + inner


def clock_skews(
    checker: _native.Checker,
    signoff: Signoff,
    problem: Problem,
    values: Values,
    registers: Registers,
    hold: bool,
    inner_latency: Reals | None = None,
) -> dict[int, ClockSkew]:
    """By clock, the skew that is furthest from 0. A clock that times no path between registers has none.

    `inner_latency` is [pins, transition, min/max]: what lies between a macro's clock pin and its registers.
    """
    min_max, graph, relations, clocks = int(not hold), problem.graph, signoff.relations, registers.clocks
    arcs = registers.arcs[clocks.asked]
    launches = np.flatnonzero(registers.is_active & (clocks.min_max == min_max))
    checks, latency = _captures(signoff, values, hold, registers.at_pins)
    relation = signoff.checks.relation[checks]
    # A setup check that stands in for a missing hold check, or the other way round, brings no uncertainty.
    is_own = relations.kind[relation] % 2 == hold
    uncertainty = np.where(is_own, (-1 if hold else 1) * relations.uncertainty[relation], 0.0) + 0.0  # not -0
    at_launch, at_capture = np.zeros(len(arcs)), np.zeros(len(checks))
    if inner_latency is not None:
        at_launch = inner_latency[registers.pins[clocks.asked], clocks.transition, min_max]
        points = capture_points(signoff, values, checks)
        at_capture = np.where(
            points.pin == NONE, 0.0, inner_latency[points.pin, points.transition, 1 - min_max]
        )
    skews = {}
    for clock in np.unique(relations.capture_clock[relation]).tolist():
        first = launches[clocks.clock[launches] == clock]
        second = np.flatnonzero(relations.capture_clock[relation] == clock)
        launching = {
            "data_node": (np.searchsorted(graph.arc_start, arcs[first], "right") - 1).astype(np.int32),
            "clock_node": graph.arc_source[arcs[first]],
            "tag": clocks.tag[first],
            "transition": clocks.transition[first],
            "term": clocks.latency[first] + at_launch[first],
        }
        capturing = {
            "data_node": signoff.endpoint_node[signoff.checks.endpoint[checks[second]]],
            "clock_node": signoff.checks.capture_node[checks[second]],
            "tag": relations.capture_tag[relation[second]],
            "transition": relations.capture_transition[relation[second]],
            "term": uncertainty[second] - latency[second] - at_capture[second],
        }
        launch, capture, crpr = checker.largest_skew(launching, capturing, min_max)
        if launch != NONE:
            row = second[capture]
            point = capture_points(signoff, values, checks[row : row + 1])
            source = trace_clocks(checker, point, 1 - min_max, with_pins=False).source_arrival[0]
            source -= signoff.clocks.edges[clock, relations.capture_edge[relation[row]]]
            end = RegisterClock(
                int(point.pin[0]),
                int(point.transition[0]),
                float(latency[row]),
                float(source),
                float(at_capture[row]),
            )
            start = replace(registers.at(first[launch]), inner_latency=float(at_launch[first[launch]]))
            skews[clock] = ClockSkew(start, end, float(uncertainty[row]), crpr)
    return skews


def _captures(signoff: Signoff, values: Values, hold: bool, at_pins: bool) -> tuple[Ints, Reals]:
    """The library's checks of a clock's paths against that same clock, and the latency at each."""
    relations = signoff.relations
    is_wanted = (relations.table != NONE) & (relations.capture_tag != NONE)
    is_wanted &= relations.launch_clock == relations.capture_clock
    checks = np.flatnonzero(is_wanted[signoff.checks.relation]).astype(np.int32)
    # A pin that is checked only for setup counts for hold too, and the other way round.
    endpoint = signoff.checks.endpoint[checks]
    is_own = relations.kind[signoff.checks.relation[checks]] % 2 == hold
    checks = checks[is_own | ~np.isin(endpoint, endpoint[is_own])]
    relation = signoff.checks.relation[checks]
    keys = pair_keys(values.row_node, values.row_tag)
    nodes = signoff.checks.capture_node[checks]
    if at_pins:
        pins = capture_points(signoff, values, checks).pin
        nodes = np.where(pins == NONE, nodes, signoff.layout.pin_node[pins])
    wanted = pair_keys(nodes, relations.capture_tag[relation])
    rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    arrival = values.arrival[rows, relations.capture_transition[relation], int(hold)]
    time = signoff.clocks.edges[relations.capture_clock[relation], relations.capture_edge[relation]]
    is_reached = (keys[rows] == wanted) & np.isfinite(arrival)
    return checks[is_reached], (arrival - time)[is_reached]
