"""The clocks at the two ends of paths: where they are read, and the way that they take there."""

from collections.abc import Iterator

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.search import PinLists
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.values import Values
from atlas_cli.core.timing.spans import spanned


@frozen(eq=False)
class ClockPoints:
    """[n] where a clock edge reaches a register. The node is NONE where a port delay stands in for that."""

    node: Ints
    tag: Ints
    transition: Codes
    pin: Ints  # the register's clock pin, or NONE


@frozen(eq=False)
class ClockTraces:
    source_arrival: Reals  # [n] where the clock is defined; NaN without a node
    is_propagated: Flags  # [n]
    pins: PinLists  # empty for an ideal clock


def trace_clocks(
    checker: _native.Checker, at: ClockPoints, min_max: int | Codes, *, with_pins: bool
) -> ClockTraces:
    sides = np.full(len(at.node), min_max, np.int8)
    found = checker.clock_paths(at.node, at.tag, at.transition, at.pin, sides, with_pins)
    return ClockTraces(found["source_arrival"], found["is_propagated"].view(np.bool_), PinLists.of(found))


def capture_points(signoff: Signoff, values: Values, checks: Ints) -> ClockPoints:
    """Those of some checks, among which NONE may be."""
    none = np.full_like(checks, NONE)
    points = ClockPoints(none, none.copy(), np.zeros(len(checks), np.int8), none.copy())
    rows = np.flatnonzero(checks != NONE)
    relation = signoff.checks.relation[checks[rows]]
    points.node[rows] = signoff.checks.capture_node[checks[rows]]
    points.tag[rows] = signoff.relations.capture_tag[relation]
    points.transition[rows] = signoff.relations.capture_transition[relation]
    rows = np.flatnonzero(points.node != NONE)
    endpoints = signoff.endpoint_pin[signoff.checks.endpoint[checks[rows]]]
    points.pin[rows] = _clock_pins(signoff, values, endpoints, points.node[rows], points.tag[rows])
    return points


def latch_checks(signoff: Signoff, data_pin: int) -> Iterator[tuple[int, int]]:
    """The checks at a latch's data pin, each with its relation."""
    endpoints = np.searchsorted(signoff.endpoint_pin, np.array([data_pin, data_pin + 1], np.int32))
    first, last = np.searchsorted(signoff.checks.endpoint, endpoints.astype(np.int32)).tolist()
    return zip(range(first, last), signoff.checks.relation[first:last].tolist(), strict=True)


def _clock_pins(signoff: Signoff, values: Values, endpoints: Ints, nodes: Ints, tags: Ints) -> Ints:
    """A check names a node, which all registers on a net or on an ideal clock share.

    The pin is the one of the endpoint's own instance that is on that node, or else an input on that clock.
    """
    names, layout = signoff.names, signoff.layout
    instance = names.instance_of(endpoints)
    counts = np.where(instance >= 0, names.pin_start[instance + 1] - names.pin_start[instance], 0)
    pins, owner = spanned(names.pin_start[instance], counts), np.repeat(np.arange(len(counts)), counts)
    node = layout.pin_node[pins]
    ideal = np.flatnonzero(layout.node_is_ideal[node])
    first = values.row_start[node[ideal]]
    rows = values.row_start[node[ideal] + 1] - values.row_start[node[ideal]]
    at = np.repeat(ideal, rows)
    on_clock = at[values.row_tag[spanned(first, rows)] == tags[owner[at]]]
    found = np.full_like(endpoints, NONE)
    # Later assignments win, so the least likely pins come first.
    inputs = on_clock[layout.node_pin[node[on_clock]] != pins[on_clock]]
    for chosen in on_clock, inputs, np.flatnonzero(node == nodes[owner]):
        chosen = chosen[pins[chosen] != endpoints[owner[chosen]]][::-1]
        found[owner[chosen]] = pins[chosen]
    return found
