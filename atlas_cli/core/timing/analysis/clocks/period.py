"""The shortest period at which each clock would meet its checks, with every edge of its waveform scaled."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.timing.analysis.ranking import least_of_each
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals

_SAME_EDGE = 1e-9  # ns between two edges that count as one, so that no period changes their check


def check_spans(signoff: Signoff) -> Reals:
    """[relations] the time between the two clock edges that counts towards the slack; 0 if none does.

    That is a period for most setup checks, half of one between opposite edges, and several for a multicycle
    path. A hold check has one where the capturing edge comes before the launching one.
    """
    relations = signoff.relations
    rows = np.flatnonzero((relations.launch_clock != NONE) & (relations.capture_clock != NONE))
    launch = signoff.clocks.edges[relations.launch_clock[rows], relations.launch_edge[rows]]
    spans = np.zeros(len(relations.kind))
    spans[rows] = relations.capture_time[rows] - (launch + relations.launch_shift[rows])
    spans[relations.kind % 2 == 1] *= -1
    return np.where((spans > _SAME_EDGE) & ~relations.is_path_delay & ~relations.borrows, spans, 0.0)


def families(master: Ints) -> Flags:
    """[clock, other clock] whether the other is that clock, or is generated from it, directly or not."""
    clocks = np.arange(len(master))
    member, ancestor = np.zeros((len(master), len(master)), np.bool_), clocks
    for _ in clocks:
        member[ancestor, clocks] = True
        ancestor = np.where(master[ancestor] == NONE, ancestor, master[ancestor])
    return member


def min_periods(signoff: Signoff, members: Flags, slacks: Reals) -> Sequence[tuple[float, int] | None]:
    """For each clock, the period and the endpoint that sets it. `slacks` is [checks].

    A clock answers for the paths within its family, whose periods all follow its own.
    """
    checks, relations, count = signoff.checks, signoff.relations, len(members)
    span = check_spans(signoff)[checks.relation]
    rows = np.flatnonzero((span > 0) & np.isfinite(slacks))
    scale, relation = 1 - slacks[rows] / span[rows], checks.relation[rows]
    pair = relations.launch_clock[relation].astype(np.int64) * count + relations.capture_clock[relation]
    worst = least_of_each(pair, -scale)
    launch, capture = np.divmod(pair[worst], count)
    periods: list[tuple[float, int] | None] = []
    for family, period in zip(members, signoff.clocks.period.tolist(), strict=True):
        if len(own := worst[family[launch] & family[capture]]):
            row = own[scale[own].argmax()]
            pin = int(signoff.endpoint_pin[checks.endpoint[rows[row]]])
            periods.append((max(period * float(scale[row]), 0.0), pin))
        else:
            periods.append(None)
    return periods
