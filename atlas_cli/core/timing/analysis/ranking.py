"""Picking the worst few of millions."""

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.timing.arrays import Reals


def least(values: Reals, count: int) -> NDArray[np.intp]:
    """The indices of the `count` least finite values, in order. A tie goes to the lower index."""
    bound = np.finfo(np.float64).max
    if 0 < count < len(values):
        bound = np.fmin(np.partition(values, count - 1)[count - 1], bound)
    rows = np.flatnonzero(values <= bound) if count else np.empty(0, np.intp)
    return rows[np.argsort(values[rows], kind="stable")[:count]]
