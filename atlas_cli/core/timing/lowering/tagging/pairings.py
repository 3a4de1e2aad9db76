"""How a launching edge and a capturing edge stand to each other."""

from collections.abc import Iterator

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.lowering import codes, tables
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook
from atlas_cli.core.timing.lowering.clocking.cycles import (
    MOST_CYCLES,
    Cycles,
    Pairing,
    closest,
    common_cycles,
)
from atlas_cli.core.timing.lowering.connecting.kinds import ClockTree
from atlas_cli.core.timing.lowering.differences import Difference
from atlas_cli.core.timing.lowering.tagging.exceptions import Applied, Effect
from atlas_cli.core.timing.lowering.tags import Tag


def latch_pairing(opener: Tag) -> Pairing:
    """A pulsed latch opens on the edge that a flip-flop would capture on."""
    return Pairing.SETUP if opener.is_pulse else Pairing.LATCH


class Pairings:
    def __init__(self, book: ClockBook) -> None:
        self._book = book
        self._unrelated = book.unrelated()
        self._timed: set[tuple[int, int]] = set()
        self._held_early: set[int] = set()
        self._differences: set[tuple[int, Difference]] = set()

    def differ(self, clock: Tag, difference: Difference) -> None:
        self._differences.add((clock.clock, difference))

    def inner_latency(self, clock: Tag, tree: ClockTree, transition: int, min_max: int) -> float:
        """What a macro's clock tree adds to its tables, to be taken out while the clock outside is ideal."""
        table = tree[min_max]
        if table is None or clock.clock == NONE or self._book[clock.clock].propagated:
            return 0.0
        slew = float(np.nan_to_num(self._book[clock.clock].transition[transition, min_max]))
        latency = tables.value_at(table, slew)
        if latency and tables.value_at(table, 0.0) != tables.value_at(table, 1.0):
            self.differ(clock, Difference.CLOCK_TREE)
        return latency

    def are_related(self, launch: Tag, capture: Tag) -> bool:
        return (launch.clock, capture.clock) not in self._unrelated

    def cycles(self, launch: Tag, capture: Tag, pairing: Pairing, applied: Applied) -> Cycles:
        """A setup multiplier moves the hold check along, and a hold multiplier moves it back."""
        self._timed.add((launch.clock, capture.clock))
        first, second = (self._book.edge(tag.clock, tag.edge) for tag in (launch, capture))

        def period(effect: Effect) -> float:
            return second.period if effect.use_end_clock else first.period

        shift, time = closest(first, second, pairing)
        if pairing is Pairing.GATING_HOLD and second.opposite_time > second.time:
            self._held_early.add(capture.clock)
        if setup := applied.setup_cycles:
            time += (setup.value - (pairing is not Pairing.DATA_SETUP)) * period(setup)
        if hold := applied.hold_cycles:
            time -= hold.value * period(hold)
        return Cycles(shift, time)

    def uncertainty(self, launch: Tag, capture: Tag, min_max: int) -> float:
        between = self._book.constraints.inter_clock_uncertainties.get((launch.clock, capture.clock))
        value = np.nan if between is None else between[launch.edge, capture.edge, min_max]
        if not np.isnan(value):
            return float(value)
        own = capture.network.uncertainty if capture.network else self._book[capture.clock].uncertainty
        return float(np.nan_to_num(own[min_max]))

    def notices(self) -> Iterator[Notice]:
        book = self._book
        for clock in sorted(self._held_early):
            yield codes.GATING_HELD_EARLY.notice(
                f"{book[clock].place}: where a gate passes the low phase of {book[clock].name}, the hold of "
                "its enable is checked one period before that phase ends, as in OpenSTA",
                "take one period off those clock gating hold slacks for the strict check",
            )
        for clock, difference in sorted(self._differences):
            yield difference.notice(book[clock])
        for launch, capture in sorted(self._timed):
            if not common_cycles(book.waveforms[launch][0], book.waveforms[capture][0]):
                yield codes.NO_COMMON_PERIOD.notice(
                    f"{book[launch].place}: {book[launch].name} and {book[capture].name} have no common "
                    f"period within {MOST_CYCLES:,} cycles; the closest edges among those are checked",
                    "if the clocks are unrelated, say so with set_clock_groups -asynchronous",
                )
