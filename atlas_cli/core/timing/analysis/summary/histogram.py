"""Slacks counted in bins with round edges."""

import math

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Array, Reals
from atlas_cli.core.timing.sorted_sets import unique

_MOST_BINS, _FINER_BINS = 10, 6
_MOST_DIVISIONS = 4
_MOST_SHARE = 0.6  # of the slacks that one bin may hold
_CROWD = 20  # a bin with fewer slacks is never divided
_NARROWEST = 1e-4  # ns, the last digit that reports show


@frozen
class Bin:
    """The slacks from `from_ns` up to, but without, `to_ns`."""

    from_ns: float
    to_ns: float
    count: int


def histogram(slacks: Reals, repeats: NDArray[np.int64] | None = None) -> tuple[Bin, ...]:
    """Zero is always an edge, so no bin mixes slacks that fail with slacks that pass.

    Where a few far slacks would leave most of the others in one bin, that bin is divided again.
    """
    finite = np.isfinite(slacks)
    slacks, weights = slacks[finite], None if repeats is None else repeats[finite]
    if not len(slacks):
        return ()
    edges, bins = _divided(slacks, _MOST_BINS)
    counts = np.bincount(bins, weights, len(edges) - 1)
    for _ in range(_MOST_DIVISIONS):
        fullest = int(counts.argmax())
        if counts[fullest] < _CROWD or counts[fullest] <= _MOST_SHARE * counts.sum():
            break
        crowd = bins == fullest
        finer, within = _divided(slacks[crowd], _FINER_BINS)
        # Clipping keeps a slack that rounds onto an edge in the bin that it had.
        low, high = edges[fullest : fullest + 2]
        merged = unique(np.concatenate([edges, finer.clip(low, high)]))
        bins = np.searchsorted(merged, edges[:-1])[bins]
        bins[crowd] = np.searchsorted(merged, finer.clip(low, merged[merged < high][-1]))[within]
        edges, counts = _without_gaps(merged, np.bincount(bins, weights, len(merged) - 1))
        bins = (np.searchsorted(edges, merged[:-1], "right") - 1)[bins]
    return tuple(map(Bin, edges.tolist(), edges[1:].tolist(), counts.astype(np.int64).tolist()))


def _divided(slacks: Reals, most: int) -> tuple[Reals, NDArray[np.intp]]:
    """The edges of up to `most` bins of one round width, and the bin of each slack."""
    share = most - 1  # the two ends may each take part of a bin
    finest = max(_NARROWEST, abs(slacks[0]) * 1e-12)  # so that the bins' numbers are exact, however far out
    width = _round_up(max(slacks.max() / share - slacks.min() / share, finest))
    numbers = np.floor(slacks / width)
    first = numbers.min()
    edges = [round(float(first + step) * width, 9) + 0.0 for step in range(int(numbers.max() - first) + 2)]
    return np.array(edges), (numbers - first).astype(np.intp)


def _without_gaps(edges: Reals, counts: Array) -> tuple[Reals, Array]:
    """Empty bins in a row become one, and those at the ends go."""
    is_used = np.concatenate([[False], counts > 0, [False]])
    used = np.flatnonzero(counts)
    kept = np.flatnonzero(is_used[:-1] | is_used[1:] | (edges == 0))
    kept = kept[(used[0] <= kept) & (kept <= used[-1] + 1)]
    return edges[kept], counts[kept[:-1]]


def _round_up(value: float) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 5, 10, 20) if step * decade >= value)
