"""Which edge of the capturing clock a launching edge is checked against."""

from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

MOST_CYCLES = 1000  # of the launching clock, in which to find the closest pair of edges
_SAME = 1e-6  # of a period: edges this close coincide, as 6.6666667 * 15 and 25 * 4 are meant to


class Edge(NamedTuple):
    period: float
    time: float
    opposite_time: float

    @property
    def width(self) -> float:
        """Until the next opposite edge."""
        return (self.opposite_time - self.time) % self.period


class Pairing(Enum):
    SETUP = auto()  # the first edge after the launch
    HOLD = auto()  # the last edge at or before it
    LATCH = auto()  # the edge that opens the first pulse to close after it
    # The edge that ends the last pulse to begin at or before it. OpenSTA takes both from the same period of
    # the waveform, and so checks a pulse that spans two periods one period early. This does the same.
    GATING_HOLD = auto()
    DATA_SETUP = auto()  # a data check takes no cycle: the same edges as HOLD
    DATA_HOLD = auto()  # likewise, against the data of the next launch


class Cycles(NamedTuple):
    launch_shift: float  # a whole number of the launching clock's periods
    capture_time: float


def common_cycles(launch_period: float, capture_period: float) -> int | None:
    """After how many launch periods the two clocks repeat, if they do within the limit."""
    ratio = launch_period / capture_period
    nearest = Fraction(ratio).limit_denominator(MOST_CYCLES)
    return nearest.denominator if abs(nearest - ratio) <= _SAME * ratio else None


@lru_cache(maxsize=1 << 16)
def closest(launch: Edge, capture: Edge, pairing: Pairing) -> Cycles:
    """The pair of edges that makes the check hardest."""
    shifts = launch.period * np.arange(common_cycles(launch.period, capture.period) or MOST_CYCLES)
    launches = shifts + launch.time
    leads = {Pairing.LATCH: capture.width, Pairing.GATING_HOLD: capture.opposite_time - capture.time}
    lead = leads.get(pairing, 0.0)
    noise = _SAME * np.maximum(np.abs(launches), min(launch.period, capture.period))
    cycles = np.floor((launches + noise - (capture.time + lead)) / capture.period)
    is_setup = pairing in (Pairing.SETUP, Pairing.LATCH)
    captures = capture.time + (cycles + is_setup) * capture.period
    gaps = captures - launches if is_setup else launches - captures
    best = int(np.argmax(gaps <= gaps.min() + noise))
    return Cycles(float(shifts[best]) + launch.period * (pairing is Pairing.DATA_HOLD), float(captures[best]))
