"""What a propagation yields."""

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Array, Ints, Reals

NO_PREDECESSOR = np.uint32(2**32 - 1)


@frozen(eq=False)
class Values:
    """Slews of n nodes and their P (node, tag) rows. After a full read-back `nodes[v]` is `v`."""

    nodes: Ints  # [n], increasing
    slew: Reals  # [n, 2, 2]
    row_start: Ints  # [n+1]: the rows of nodes[i] are row_start[i] up to row_start[i+1]
    row_tag: Ints  # [P], increasing within a node
    arrival: Reals  # [P, 2, 2]
    predecessor: NDArray[np.uint32]  # [P, 2, 2]: 2 * node + transition, all ones where there is none

    @property
    def row_node(self) -> Ints:
        return np.repeat(self.nodes, np.diff(self.row_start))

    @property
    def from_node(self) -> Ints:
        """The predecessor's node; -1 for a start value or an absent one."""
        return np.where(self._has_predecessor, (self.predecessor >> 1).view(np.int32), np.int32(-1))

    @property
    def from_transition(self) -> NDArray[np.int8]:
        """The predecessor's transition; -1 for a start value or an absent one."""
        return np.where(self._has_predecessor, (self.predecessor & 1).astype(np.int8), np.int8(-1))

    @property
    def _has_predecessor(self) -> NDArray[np.bool_]:
        return self.predecessor < NO_PREDECESSOR


def rows_of(values: Values, nodes: Ints, tags: Array) -> Ints:
    """The row of each tag at its node, or NONE. `values` must cover every node."""
    low, end = values.row_start[nodes], values.row_start[nodes + 1]
    high = end.copy()
    while len(open_ := np.flatnonzero(low < high)):
        middle = (low[open_] + high[open_]) // 2
        is_below = values.row_tag[middle] < tags[open_]
        low[open_[is_below]], high[open_[~is_below]] = middle[is_below] + 1, middle[~is_below]
    is_found = low < end
    is_found[is_found] = values.row_tag[low[is_found]] == tags[is_found]
    return np.where(is_found, low, NONE).astype(np.int32)


def differing_nodes(before: Values, after: Values) -> Ints:
    """The nodes at which two read-backs of the same rows differ."""
    differs = np.zeros(len(after.nodes), bool)
    differs[np.flatnonzero(before.slew != after.slew) // 4] = True
    rows = np.flatnonzero((before.arrival != after.arrival) | (before.predecessor != after.predecessor)) // 4
    differs[np.searchsorted(after.row_start, rows, side="right") - 1] = True
    return after.nodes[differs]


@frozen
class Propagation:
    """The work that one propagation did."""

    levels: int
    nodes_evaluated: int
    nodes_changed: int
    launches: int
    passes: int
    upload_seconds: float
    compute_seconds: float
    read_back_seconds: float
    values: Values | None  # what `read=` asked for
