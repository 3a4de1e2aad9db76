"""The endpoints of several corners, matched by name, each with its worst slack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from atlas_cli.core.timing.analysis.ranking import least
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.analysis.slacks import Slacks, Totals
from atlas_cli.core.timing.arrays import NONE, Codes, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.sweep.record import CornerEndpoint, WorstOfCorners


@dataclass(frozen=True, eq=False)
class WorstSlacks:
    """Setup or hold, for each of the merged endpoints."""

    slack: Reals  # NaN where no corner has one
    kind: Codes
    clock: Ints  # of that corner
    corner: Ints  # the first of those that tie, or NONE


@dataclass(frozen=True, eq=False)
class MergedEndpoints:
    names: Names
    rows: tuple[Ints, ...]  # per corner, the row of each of its `endpoint_pin`, or NONE if it has no slack
    setup: WorstSlacks
    hold: WorstSlacks


def merge_endpoints(signoffs: Sequence[Signoff], slacks: Sequence[Slacks]) -> MergedEndpoints:
    names, timed_rows, rows = Names.of([]), [], []
    for signoff, corner in zip(signoffs, slacks, strict=True):
        own = signoff.names.take(corner.pins)
        found = names.find_all(own)
        added = own.take(np.flatnonzero(found == NONE))
        found[found == NONE] = np.arange(len(names), len(names) + len(added))
        names = Names(
            np.append(names.blob, added.blob), np.append(names.start, names.start[-1] + added.start[1:])
        )
        timed_rows.append(found)
        rows.append(np.full(len(signoff.endpoint_pin), NONE, np.int32))
        rows[-1][np.isin(signoff.endpoint_pin, corner.pins)] = found
    setup, hold = (_worst(len(names), timed_rows, slacks, side) for side in ("setup", "hold"))
    return MergedEndpoints(names, tuple(rows), setup, hold)


def summarize(
    names: Names, side: WorstSlacks, signoffs: Sequence[Signoff], corners: Sequence[str], count: int
) -> WorstOfCorners:
    def endpoint(row: int) -> CornerEndpoint:
        corner, clock = int(side.corner[row]), int(side.clock[row])
        captured_by = None if clock == NONE else signoffs[corner].clocks.names[clock]
        return CornerEndpoint(
            names[row], float(side.slack[row]), CheckKind(side.kind[row]).label, captured_by, corners[corner]
        )

    totals = Totals.of(side.slack)
    worst = tuple(map(endpoint, least(side.slack, count).tolist()))
    return WorstOfCorners(totals.endpoints, totals.violations, totals.worst_slack, totals.tns, worst)


def _worst(count: int, rows: Sequence[Ints], slacks: Sequence[Slacks], side: str) -> WorstSlacks:
    none = np.full(count, NONE, np.int32)
    worst = WorstSlacks(np.full(count, np.nan), none.astype(np.int8), none.copy(), none)
    for corner, (own_rows, own) in enumerate(
        zip(rows, (getattr(each, side) for each in slacks), strict=True)
    ):
        worse = ~np.isnan(own.slack) & ~(own.slack >= worst.slack[own_rows])
        at = own_rows[worse]
        worst.slack[at], worst.kind[at], worst.clock[at] = own.slack[worse], own.kind[worse], own.clock[worse]
        worst.corner[at] = corner
    return worst
