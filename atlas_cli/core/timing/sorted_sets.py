"""Sets of numbers as increasing arrays.

numpy's own functions for these import its masked arrays, which takes a thirtieth of a small design's run.
"""

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.timing.arrays import Array


def unique(values: ArrayLike) -> Array:
    ordered = np.sort(values, axis=None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def union(first: Array, second: Array) -> Array:
    return unique(np.concatenate([first, second]))


def intersection(first: Array, second: Array) -> Array:
    return np.intersect1d(unique(first), unique(second), assume_unique=True)


def difference(first: Array, second: Array) -> Array:
    return np.setdiff1d(unique(first), unique(second), assume_unique=True)
