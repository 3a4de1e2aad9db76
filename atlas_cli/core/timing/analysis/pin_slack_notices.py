"""The warnings that go with the slacks of all pins, wherever one is not that of the worst path through it."""

from collections.abc import Iterator

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.analysis import codes
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, Signoff
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.words import listed

_ROUNDING = 1e-9  # ns
_HINT = "--through PIN gives the slack of a pin's worst path"


def bounded_slacks(pins: str) -> Notice:
    cause = "too many clock branches meet to give each its CRPR"
    return codes.SLACKS_BOUNDED.notice(f"the slacks of {pins} may be too small: {cause}", _HINT)


def pin_slack_notices(inspection: Inspection) -> Iterator[Notice]:
    signoff = inspection.signoff

    def named(pins: Array) -> str:
        return listed(pins.tolist(), 4, signoff.names.__getitem__)

    if len(pins := np.flatnonzero(~inspection.pin_slacks().is_exact)):
        yield bounded_slacks(named(pins))
    if len(pins := _borrowing_pins(inspection, signoff)):
        message = (
            f"time is borrowed at {named(pins)}; as in OpenSTA, a pin on an earlier path to such a latch "
            "has its lead on the latest data as slack, although that path's own slack may be 0"
        )
        yield codes.SLACKS_DIFFER.notice(message, _HINT)
    if len(pins := _shifted_clock_pins(inspection, signoff)):
        message = (
            f"the slacks of {named(pins)}, and of the ideal clock network before them, are not those of "
            "their paths: as in OpenSTA, they count the network's delays in place of the clock's latency"
        )
        yield codes.SLACKS_DIFFER.notice(message, "the registers' outputs have the slacks of those paths")


def _borrowing_pins(inspection: Inspection, signoff: Signoff) -> Array:
    """The data pins of the latches at which data does not wait for the opening edge."""
    lends = signoff.relations.borrows[signoff.checks.relation]
    if not lends.any():
        return np.empty(0, np.int32)
    return np.unique(
        signoff.endpoint_pin[signoff.checks.endpoint[inspection.check_slacks(wanted=lends) == 0]]
    )


def _shifted_clock_pins(inspection: Inspection, signoff: Signoff) -> Array:
    """The clock pins with a slack whose own arrival is not the one that their register sees."""
    layout, arrivals = signoff.layout, inspection.arrivals_at
    arcs = np.flatnonzero((layout.arc_role == ArcRole.LAUNCH) & (layout.arc_pin != NONE))
    pins, seen_at = layout.arc_pin[arcs], inspection.problem.graph.arc_source[arcs]
    is_ideal = layout.pin_node[pins] != seen_at
    pins, seen_at = pins[is_ideal], seen_at[is_ideal]
    differs = ~np.isclose(arrivals(layout.pin_node[pins]), arrivals(seen_at), rtol=0, atol=_ROUNDING)
    return np.unique(pins[(differs & (inspection.pin_slacks().slack[pins] < np.inf)).any(axis=(1, 2))])
