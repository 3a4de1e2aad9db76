"""Index arithmetic on offset arrays."""

import numpy as np

from atlas_cli.core.timing.arrays import Array, Ints


def offsets_of(counts: Array) -> Ints:
    """[n] counts as [n+1] offsets."""
    offsets = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def spanned(begin: Array, counts: Array) -> Ints:
    """The indices from each `begin` on, `counts` of them, joined."""
    offsets = offsets_of(counts)
    return np.repeat((begin - offsets[:-1]).astype(np.int32), counts) + np.arange(offsets[-1], dtype=np.int32)
