"""Any number of slacks in bounded memory, with a result that does not depend on the order they came in."""

import math

import numpy as np

from atlas_cli.core.timing.arrays import Reals

MOST_VALUES = 1 << 17


class Distribution:
    """Distinct values and their counts.

    Past MOST_VALUES, values that differ only in their last bits merge into the least of them, and no more
    bits are dropped than needed. That number depends only on the set of values, and so does the outcome.
    """

    def __init__(self) -> None:
        self.values = np.zeros(0)
        self.counts = np.zeros(0, np.int64)
        self.dropped_bits = 0

    def add(self, slacks: Reals) -> None:
        slacks = slacks[np.isfinite(slacks)]
        values = np.concatenate([self.values, slacks])
        order = np.argsort(values, kind="stable")
        values, counts = values[order], np.append(self.counts, np.ones(len(slacks), np.int64))[order]
        while len(firsts := self._firsts(values)) > MOST_VALUES:
            self.dropped_bits += 1
        self.values, self.counts = values[firsts], np.add.reduceat(counts, firsts)

    def quantile(self, per_mille: int) -> float:
        """The least value that this share of the values, or more, do not exceed."""
        reached = self.counts.cumsum()
        return float(self.values[np.searchsorted(reached, -(-int(reached[-1]) * per_mille // 1000))])

    def _firsts(self, values: Reals) -> np.ndarray:
        keys = values.view(np.uint64) >> np.uint64(self.dropped_bits)
        return np.flatnonzero(np.diff(keys, prepend=~keys[:1]))


def wilson_interval(passes: int, samples: int) -> tuple[float, float]:
    """The 95% score interval of a proportion, which stays honest when every sample passes."""
    z_squared = 1.959963984540054**2
    half = math.sqrt(z_squared * (passes * (samples - passes) / samples + z_squared / 4))
    low, high = ((passes + z_squared / 2 + side * half) / (samples + z_squared) for side in (-1, 1))
    return low if passes else 0.0, high if passes < samples else 1.0
