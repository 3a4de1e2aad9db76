"""The timing problem, as the arrays of `problem.npz`. docs/problem-format.md defines them.

N nodes, A arcs, C arc classes, T tables. A trailing [2, 2] is [transition, min/max].
"""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints, Reals

RISE, FALL = 0, 1
EARLY, LATE = 0, 1
ABSENT = np.array([[np.inf, -np.inf]] * 2)  # [transition, min/max]
ZERO_TABLE = -1  # in class_delay, class_slew and class_setup
NO_SLEW = -2  # in class_slew
NO_MAP = -1  # in arc_map


@frozen(eq=False)
class TagMaps:
    """M maps of K records, which move arrivals from tag to tag along an arc."""

    arc_map: Ints  # [A]
    map_start: Ints  # [M+1]
    map_from: Ints  # [K]
    map_to: Ints  # [K]
    map_shift: Reals  # [K]
    map_open: Reals  # [K, min/max]
    map_close: Reals  # [K, min/max]
    map_limit: Reals  # [K, min/max]
    map_close_slew: Reals  # [K, min/max]
    class_setup: Ints  # [C, input transition]


@frozen(eq=False)
class Wires:
    """Delay and slew degradation of the wire arcs. Without them wires are ideal."""

    wire_delay: Reals  # [A, 2, 2]
    wire_slew: Reals  # [A, 2, 2]


@frozen(eq=False)
class Feedback:
    """F links that close loops through latches."""

    feedback_source: Ints  # [F]
    feedback_node: Ints  # [F]
    feedback_limit: int


@frozen(eq=False)
class Graph:
    """The nodes in level order and the arcs into each."""

    level_start: Ints  # [L+1]
    arc_start: Ints  # [N+1]
    arc_source: Ints  # [A]
    arc_class: Ints  # [A]
    maps: TagMaps | None = None
    wires: Wires | None = None
    feedback: Feedback | None = None

    @property
    def node_count(self) -> int:
        return len(self.arc_start) - 1

    @property
    def level_count(self) -> int:
        return len(self.level_start) - 1


@frozen(eq=False)
class LutBank:
    """The arc classes and their look-up tables."""

    class_edges: Flags  # [C, input transition, output transition]
    class_wire: Flags  # [C]
    class_delay: Ints  # [C, 2, 2]
    class_slew: Ints  # [C, 2, 2]
    table_shape: Ints  # [T, 3]
    table_argument: Ints  # [T, 3]
    table_start: NDArray[np.int64]  # [T]
    table_data: Reals


@frozen(eq=False)
class State:
    """The loads and the start rows: what changes while the graph stays."""

    load: Reals  # [N, 2, 2]
    start_node: Ints  # [S]
    start_slew: Reals  # [S, 2, 2]
    launch_node: Ints  # [R]
    launch_tag: Ints  # [R]
    launch_arrival: Reals  # [R, 2, 2]


@frozen(eq=False)
class Problem:
    """Everything that a propagation reads."""

    graph: Graph
    lut_bank: LutBank
    state: State

    def arrays(self) -> dict[str, Any]:
        """The arrays under their names in `problem.npz`."""
        graph = self.graph
        records = (graph, graph.maps, graph.wires, graph.feedback, self.lut_bank, self.state)
        return {
            field.name: getattr(record, field.name)
            for record in records
            if record is not None
            for field in fields(record)
            if field.name not in ("maps", "wires", "feedback")
        }
