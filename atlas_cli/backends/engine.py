"""The little that each backend must do. Everything else about a session is the same on all of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from atlas_cli.backends.packed_graph import PackedGraph
from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows

# Called between levels with the fraction done. It raises to cancel.
Checkpoint = Callable[[float], None]


class Scope(NamedTuple):
    """Which nodes a pass evaluates: those from `first_level` up, or only the cone of `seeds`."""

    first_level: int = 0
    seeds: Ints | None = None


class Epoch(NamedTuple):
    """See kernels/timing/layout.hpp."""

    changed: int
    fresh: bool


class Work(NamedTuple):
    levels: int
    evaluated: int
    changed: int
    launches: int
    first_overflow: int | None  # a node


class Engine(Protocol):
    """One packed graph on one backend. Arrays go by their names in `packed_graph.LAYOUT_FIELDS`."""

    on_host: bool  # whether reading all rows copies nothing

    def run(self, scope: Scope, epoch: Epoch, checkpoint: Checkpoint) -> Work:
        """One pass, with no feedback."""

    def pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks:
        """Slacks from the endpoints back to every node and arc, over the values of the last pass."""

    def prepare_cones(self) -> None:
        """Do now whatever would make the first cone slow."""

    def changed_nodes(self) -> Ints:
        """The nodes that the last pass changed, in increasing order."""

    def read(self, name: str, rows: Array | None) -> Array:
        """Rows of an output, with reals as float64. All rows (None) may share the engine's memory."""

    def write(self, name: str, rows: Array, values: Array) -> None:
        """Replace rows of an array. A write that raises INPUT_REJECTED has changed nothing."""

    def link(self, sources: Ints, targets: Ints) -> None:
        """Arcs now join these nodes, so that a cone must follow them."""

    def extend_tables(self, packed: PackedGraph) -> bool:
        """Take up more classes and tables after the present ones. False if that needs a new engine."""

    def warnings(self) -> Sequence[Notice]: ...

    def close(self) -> None: ...


def portions(level_start: Ints, first: int, most_nodes: int, most_levels: int) -> Iterator[tuple[int, int]]:
    """Runs of whole levels from `first` on, each short enough for a prompt answer to Ctrl-C."""
    level_count = len(level_start) - 1
    while first < level_count:
        node = min(int(level_start[first]) + most_nodes, int(level_start[-1]))
        enough = int(np.searchsorted(level_start, np.int32(node), side="right"))
        last = min(enough, first + most_levels, level_count)
        yield first, last
        first = last
