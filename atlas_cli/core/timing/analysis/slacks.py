"""The slack of every endpoint, and of every clock's share of them."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.checker import ValueSource, checker_for_slacks
from atlas_cli.core.timing.analysis.ranking import least_of_each
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.totals import ClockSummary, Totals
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.record import Problem


@frozen(eq=False)
class EndpointSlacks:
    """Setup or hold, for each of `DesignSlacks.pins`."""

    slack: Reals  # NaN where there is none
    kind: Codes  # a CheckKind, or NONE
    clock: Ints  # the clock that captures the worst path, or NONE


@frozen(eq=False)
class DesignSlacks:
    pins: Ints  # the endpoints that have a slack, increasing; `Signoff.names.take` names them
    setup: EndpointSlacks
    hold: EndpointSlacks
    clocks: tuple[ClockSummary, ...]  # every clock, in the order of definition


def find_slacks(signoff: Signoff, problem: Problem, source: ValueSource) -> DesignSlacks:
    """Slacks with CRPR. `problem` must include the session's patches."""
    checks, slack = checker_for_slacks(signoff, problem, source).worst_checks()
    endpoint, relation = signoff.checks.endpoint[checks], signoff.checks.relation[checks]
    kind, clock = signoff.relations.kind[relation], signoff.relations.capture_clock[relation]
    is_setup = kind & 1 == 0
    is_first = np.diff(endpoint, prepend=np.int32(-1)) != 0
    row = np.cumsum(is_first, dtype=np.int32) - 1
    pins = signoff.endpoint_pin[endpoint[is_first]]
    setup, hold = (
        _worst_per_endpoint(len(pins), row[side], slack[side], kind[side], clock[side])
        for side in (is_setup, ~is_setup)
    )
    return DesignSlacks(pins, setup, hold, _per_clock(signoff, slack, clock, is_setup))


def _worst_per_endpoint(count: int, row: Ints, slack: Reals, kind: Codes, clock: Ints) -> EndpointSlacks:
    worst = EndpointSlacks(
        np.full(count, np.nan), np.full(count, NONE, np.int8), np.full(count, NONE, np.int32)
    )
    if np.any(row[1:] == row[:-1]):  # several clocks capture at some endpoint
        order = least_of_each(row, slack)
        row, slack, kind, clock = row[order], slack[order], kind[order], clock[order]
    worst.slack[row], worst.kind[row], worst.clock[row] = slack, kind, clock
    return worst


def _per_clock(signoff: Signoff, slack: Reals, clock: Ints, is_setup: Flags) -> tuple[ClockSummary, ...]:
    names: list[str | None] = [*signoff.clocks.names.tolist(), None]
    periods = [*signoff.clocks.period.tolist(), None]
    group = 2 * (clock % len(names)) + ~is_setup
    order = np.argsort(group.astype(np.min_scalar_type(2 * len(names))), kind="stable")
    ends = np.bincount(group, minlength=2 * len(names)).cumsum()
    totals = [Totals.of(part) for part in np.split(slack[order], ends[:-1])]
    rows = tuple(map(ClockSummary, names, periods, totals[::2], totals[1::2]))
    return rows if np.any(clock == NONE) else rows[:-1]
