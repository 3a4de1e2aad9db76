"""The endpoints of several corners, matched by name, each with its worst slack so far."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.ranking import least
from atlas_cli.core.timing.analysis.signoff.pin_names import concatenated
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.analysis.slacks import DesignSlacks, EndpointSlacks
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.sweep.record import CornerEndpoint, WorstOfCorners


@frozen(eq=False)
class CornerSlacks:
    """One corner's slacks by name. It holds nothing else of the design, which can then be freed."""

    names: Names  # of the endpoints that have a slack
    has_slack: Flags  # for each of `Signoff.endpoint_pin`
    clocks: tuple[str, ...]
    setup: EndpointSlacks
    hold: EndpointSlacks

    @classmethod
    def of(cls, signoff: Signoff, slacks: DesignSlacks) -> "CornerSlacks":
        names, has_slack = signoff.names.take(slacks.pins), np.isin(signoff.endpoint_pin, slacks.pins)
        return cls(names, has_slack, tuple(signoff.clocks.names.tolist()), slacks.setup, slacks.hold)


class WorstSlacks:
    """Setup or hold, for each of the merged endpoints."""

    def __init__(self) -> None:
        self.slack: Reals = np.zeros(0)  # NaN where no corner has one
        self.kind: Codes = np.zeros(0, np.int8)
        self.clock: Ints = np.zeros(0, np.int32)  # of that corner
        self.corner: Ints = np.zeros(0, np.int32)  # the first of those that tie, or NONE

    def add(self, corner: int, rows: Ints, own: EndpointSlacks, count: int) -> None:
        """`rows` places the corner's endpoints among the merged ones, of which there are now `count`."""
        new = 0, count - len(self.slack)
        self.slack = np.pad(self.slack, new, constant_values=np.nan)
        self.kind = np.pad(self.kind, new, constant_values=NONE)
        self.clock = np.pad(self.clock, new, constant_values=NONE)
        self.corner = np.pad(self.corner, new, constant_values=NONE)
        worse = ~np.isnan(own.slack) & ~(own.slack >= self.slack[rows])
        at = rows[worse]
        self.slack[at], self.kind[at], self.clock[at] = own.slack[worse], own.kind[worse], own.clock[worse]
        self.corner[at] = corner


class MergedEndpoints:
    def __init__(self) -> None:
        self.names = Names.of([])
        self.rows: list[Ints] = []  # per corner, the row of each of its `endpoint_pin`, or NONE
        self.setup, self.hold = WorstSlacks(), WorstSlacks()
        self._clocks: list[tuple[str, ...]] = []

    def add(self, corner: CornerSlacks) -> None:
        names, found = self.names, self.names.find_all(corner.names)
        if len(added := corner.names.take(np.flatnonzero(found == NONE))):
            found[found == NONE] = np.arange(len(names), len(names) + len(added))
            self.names = concatenated(names, added)
        self.setup.add(len(self.rows), found, corner.setup, len(self.names))
        self.hold.add(len(self.rows), found, corner.hold, len(self.names))
        rows = np.full(len(corner.has_slack), NONE, np.int32)
        rows[corner.has_slack] = found
        # The corners of one design usually agree, and then share one array.
        self.rows.append(self.rows[-1] if self.rows and np.array_equal(rows, self.rows[-1]) else rows)
        self._clocks.append(corner.clocks)

    def summarize(self, side: WorstSlacks, corners: Sequence[str], count: int) -> WorstOfCorners:
        def endpoint(row: int) -> CornerEndpoint:
            corner, clock = int(side.corner[row]), int(side.clock[row])
            captured_by = None if clock == NONE else self._clocks[corner][clock]
            check = CheckKind(side.kind[row]).label
            return CornerEndpoint(
                self.names[row], float(side.slack[row]), check, captured_by, corners[corner]
            )

        worst = tuple(map(endpoint, least(side.slack, count).tolist()))
        return WorstOfCorners(**vars(Totals.of(side.slack)), worst_endpoints=worst)
