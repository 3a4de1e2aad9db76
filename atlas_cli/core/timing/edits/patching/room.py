"""Spare nodes for the cells that edits add.

Nodes are numbered level by level, and a buffer must come after its driver and before its sinks. So a few
narrow levels of spare nodes, called blocks, follow each level. To a backend it is an ordinary problem.

The nodes of a block are handed out in order, and share its arcs and rows: the first free node holds all that
are left, the arcs with a class that passes nothing and the rows with tags that no arrival has.
"""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from atlas_cli.core.timing.arrays import Array, Ints, aligned_zeros
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.problem.record import Graph
from atlas_cli.core.timing.spans import offsets_of, spanned

BLOCKS_PER_LEVEL = 8
UNUSED_TAG = 1 << 30  # and those after it

_NODES_PER_SPARE = 64  # of a level, for each node of each of its blocks
_NARROWEST, _WIDEST = 8, 256
_MOST_LEVELS = 2_000  # beyond these, only some levels get blocks


@dataclass(eq=False)
class Block:
    first: int
    end: int
    free: int  # its first free node


class Room:
    """The new number of each node and arc of `graph`. Without `is_wanted`, they stay as they are."""

    def __init__(self, graph: Graph, rows_per_node: int, is_wanted: bool) -> None:
        widths, stride = np.diff(graph.level_start), -(-graph.level_count // _MOST_LEVELS) or 1
        count = np.where(np.arange(len(widths)) % stride == 0, BLOCKS_PER_LEVEL * is_wanted, 0)
        spares = np.clip(widths // _NODES_PER_SPARE, _NARROWEST, _WIDEST)
        own_level = offsets_of(1 + count)[:-1]
        sizes = np.repeat(spares, 1 + count)
        sizes[own_level] = widths
        self.level_start = offsets_of(sizes)
        self.nodes = spanned(self.level_start[own_level], widths)
        self.node_count = int(self.level_start[-1])
        firsts, block_sizes = np.delete(self.level_start[:-1], own_level), np.delete(sizes, own_level)
        arc_counts = self.spread(np.diff(graph.arc_start), 0)
        arc_counts[firsts] = 2 * block_sizes + 16
        self.arc_start = offsets_of(arc_counts)
        self.arcs = spanned(self.arc_start[self.nodes], np.diff(graph.arc_start)) if is_wanted else None
        self.spare_nodes = spanned(firsts, block_sizes)
        rows = rows_per_node * block_sizes
        self.row_node, self.row_tag = np.repeat(firsts, rows), spanned(np.full(len(rows), UNUSED_TAG), rows)
        self._firsts: list[int] = firsts.tolist()
        self._blocks = [
            Block(first, first + size, first)
            for first, size in zip(self._firsts, block_sizes.tolist(), strict=True)
        ]

    def spread(self, by_node: Array, spare: object) -> Array:
        """A copy of an array by node, with this value for the spare nodes."""
        return _scattered(
            by_node, self.nodes if self.node_count > len(by_node) else None, self.node_count, spare
        )

    def spread_arcs(self, by_arc: Array, spare: object) -> Array:
        return _scattered(by_arc, self.arcs, int(self.arc_start[-1]), spare)

    def renumbered(self, nodes: Ints) -> Ints:
        """NONE stays NONE."""
        return ids(np.where(nodes < 0, nodes, self.nodes[nodes])) if self._blocks else nodes.copy()

    def renumbered_arcs(self, arcs: Ints) -> Ints:
        return arcs if self.arcs is None else self.arcs[arcs]

    def blocks_between(self, after: int, before: int) -> list[Block]:
        """The first few that lie wholly between two nodes."""
        first = bisect_right(self._firsts, after)
        return [block for block in self._blocks[first : first + 2 * BLOCKS_PER_LEVEL] if block.end <= before]

    def block_of(self, node: int) -> Block | None:
        index = bisect_right(self._firsts, node) - 1
        return self._blocks[index] if index >= 0 and node < self._blocks[index].end else None


def _scattered(values: Array, places: Ints | None, count: int, rest: object) -> Array:
    spread = aligned_zeros((count, *values.shape[1:]), values.dtype.type)
    if places is None:
        spread[...] = values
    else:
        spread[...] = rest
        spread[places] = values
    return spread
