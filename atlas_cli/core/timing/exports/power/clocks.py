"""What power needs to know of the clock networks: their pins, how fast each switches, and its slew."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Reals
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import LATE


@frozen(eq=False)
class PinClocks:
    is_clock: Flags  # [pins]
    density: Reals  # [pins] transitions per ns of the fastest clock at the pin, or 0
    duty: Reals  # [pins] of that clock, or 0
    slew: Reals  # [pins, rise/fall] the max slew; on an ideal clock, that of `set_clock_transition`


def pin_clocks(timed: Timed) -> PinClocks:
    lowered = timed.lowered
    reach, clocks, node = lowered.structure.clocks, lowered.signoff.clocks, lowered.signoff.layout.pin_node
    activity = np.zeros((len(reach.sets.members), 2))
    ideal_slew = np.full_like(activity, np.nan)
    for number in range(len(activity)):
        tags = [tag for tag, _ in reach.tokens(number) if tag.signal is Signal.CLOCK]
        if tags:
            fastest = min((tag.clock for tag in tags), key=clocks.period.item)
            activity[number] = 2 / clocks.period[fastest], _duty(timed, fastest)
        if ideal := [timed.constraints.clocks[tag.clock].transition[:, LATE] for tag in tags if tag.is_ideal]:
            ideal_slew[number] = np.nan_to_num(ideal).max(axis=0)
    sets = reach.sets.of[node]
    density, duty = activity[:, 0][sets], activity[:, 1][sets]
    slew = np.nan_to_num(timed.values.slew[node, :, LATE], posinf=0.0, neginf=0.0)
    on_ideal = ~np.isnan(ideal_slew[:, 0])[sets]
    slew[on_ideal] = ideal_slew[sets[on_ideal]]
    return PinClocks(density > 0, density, duty, slew)


def _duty(timed: Timed, clock: int) -> float:
    """As in OpenSTA, a generated clock has that of its master."""
    masters, clocks = timed.lowered.masters, timed.lowered.signoff.clocks
    while masters[clock] != NONE:
        clock = masters[clock]
    rise, fall = clocks.edges[clock].tolist()
    return float((fall - rise) / clocks.period[clock] % 1)
