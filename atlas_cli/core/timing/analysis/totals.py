"""The worst and the total negative slack of some endpoints. Field names are keys of `timing run --json`."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Reals


@frozen
class Totals:
    endpoints: int
    violations: int
    worst_slack_ns: float | None
    tns_ns: float

    @staticmethod
    def of(slacks: Reals) -> "Totals":
        """Of each endpoint's slack, which is NaN where it has none."""
        slacks = slacks[~np.isnan(slacks)]
        negative = slacks[slacks < 0]
        worst = float(slacks.min()) if len(slacks) else None
        return Totals(len(slacks), len(negative), worst, float(negative.sum()))


@frozen
class ClockSummary:
    """The paths that one clock captures. An endpoint counts under each clock that captures there."""

    name: str | None  # None for path delays that end without a clock
    period_ns: float | None
    setup: Totals
    hold: Totals
