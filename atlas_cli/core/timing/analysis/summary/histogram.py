"""Slacks counted in bins of a round width."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.timing.arrays import Reals

_MOST_BINS = 10
_NARROWEST = 1e-4  # ns, the last digit that reports show


@dataclass(frozen=True)
class Bin:
    """The slacks from `from_ns` up to, but without, `to_ns`."""

    from_ns: float
    to_ns: float
    count: int


def histogram(slacks: Reals, repeats: NDArray[np.int64] | None = None) -> tuple[Bin, ...]:
    """Zero is always an edge, so no bin mixes slacks that fail with slacks that pass."""
    finite = np.isfinite(slacks)
    slacks, weights = slacks[finite], None if repeats is None else repeats[finite]
    if not len(slacks):
        return ()
    share = _MOST_BINS - 1  # the two ends may each take part of a bin
    finest = max(_NARROWEST, abs(slacks[0]) * 1e-12)  # so that the bins' numbers are exact, however far out
    width = _round_up(max(slacks.max() / share - slacks.min() / share, finest))
    numbers = np.floor(slacks / width)
    first = numbers.min()
    counts = np.bincount((numbers - first).astype(np.intp), weights).astype(np.int64).tolist()
    edges = [round(float(first + step) * width, 9) + 0.0 for step in range(len(counts) + 1)]
    return tuple(map(Bin, edges, edges[1:], counts))


def _round_up(value: float) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 5, 10, 20) if step * decade >= value)
