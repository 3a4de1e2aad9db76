"""Picking the worst few of millions."""

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.timing.arrays import Array, Reals


def least(values: Reals, count: int) -> NDArray[np.intp]:
    """The indices of the `count` least finite values, in order. A tie goes to the lower index."""
    bound = np.finfo(np.float64).max
    if 0 < count < len(values):
        bound = np.fmin(np.partition(values, count - 1)[count - 1], bound)
    rows = np.flatnonzero(values <= bound) if count else np.empty(0, np.intp)
    return rows[np.argsort(values[rows], kind="stable")[:count]]


def least_of_each(key: Array, values: Reals) -> NDArray[np.intp]:
    """For each key in increasing order, the index of its least value. No key is negative."""
    order = np.lexsort((values, key))
    return order[np.flatnonzero(np.diff(key[order], prepend=-1))]
