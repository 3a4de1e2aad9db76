"""The timing problem, as the arrays of `problem.npz`. docs/problem-format.md defines them.

N nodes, A arcs, C arc classes, T tables. A trailing [2, 2] is [transition, min/max].
`schema` holds a problem's arrays to these types and shapes.
"""

from dataclasses import fields
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints, Longs, Reals

RISE, FALL = 0, 1
EARLY, LATE = 0, 1
ABSENT = np.array([[np.inf, -np.inf]] * 2)  # [transition, min/max]
ZERO_TABLE = -1  # in class_delay, class_slew and class_setup
NO_SLEW = -2  # in class_slew
NO_MAP = -1  # in arc_map


@frozen(eq=False)
class TagMaps:
    """M maps of K records, which move arrivals from tag to tag along an arc."""

    arc_map: Annotated[Ints, "[A]"]
    map_start: Annotated[Ints, "[M+1]"]
    map_from: Annotated[Ints, "[K]"]
    map_to: Annotated[Ints, "[K]"]
    map_shift: Annotated[Reals, "[K]"]
    map_open: Annotated[Reals, "[K, 2]"]  # by min/max
    map_close: Annotated[Reals, "[K, 2]"]  # by min/max
    map_limit: Annotated[Reals, "[K, 2]"]  # by min/max
    map_close_slew: Annotated[Reals, "[K, 2]"]  # by min/max
    class_setup: Annotated[Ints, "[C, 2]"]  # by input transition


@frozen(eq=False)
class Wires:
    """Delay and slew degradation of the wire arcs. Without them wires are ideal."""

    wire_delay: Annotated[Reals, "[A, 2, 2]"]
    wire_slew: Annotated[Reals, "[A, 2, 2]"]


@frozen(eq=False)
class Feedback:
    """F links that close loops through latches."""

    feedback_source: Annotated[Ints, "[F]"]
    feedback_node: Annotated[Ints, "[F]"]
    feedback_limit: Annotated[int, "[]"]


@frozen(eq=False)
class Graph:
    """The nodes in level order and the arcs into each."""

    level_start: Annotated[Ints, "[L+1]"]
    arc_start: Annotated[Ints, "[N+1]"]
    arc_source: Annotated[Ints, "[A]"]
    arc_class: Annotated[Ints, "[A]"]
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

    class_edges: Annotated[Flags, "[C, 2, 2]"]  # by input transition and output transition
    class_wire: Annotated[Flags, "[C]"]
    class_delay: Annotated[Ints, "[C, 2, 2]"]
    class_slew: Annotated[Ints, "[C, 2, 2]"]
    table_shape: Annotated[Ints, "[T, 3]"]
    table_argument: Annotated[Ints, "[T, 3]"]
    table_start: Annotated[Longs, "[T]"]
    table_data: Annotated[Reals, "[D]"]


@frozen(eq=False)
class State:
    """The loads and the start rows: what changes while the graph stays."""

    load: Annotated[Reals, "[N, 2, 2]"]
    start_node: Annotated[Ints, "[S]"]
    start_slew: Annotated[Reals, "[S, 2, 2]"]
    launch_node: Annotated[Ints, "[R]"]
    launch_tag: Annotated[Ints, "[R]"]
    launch_arrival: Annotated[Reals, "[R, 2, 2]"]


@frozen(eq=False)
class Problem:
    """Everything that a propagation reads."""

    graph: Graph
    lut_bank: LutBank
    state: State

    def arrays(self) -> dict[str, Any]:
        """The arrays under their names in `problem.npz`."""
        graph = self.graph
        groups = {Graph: graph, TagMaps: graph.maps, Wires: graph.wires, Feedback: graph.feedback}
        records = groups | {LutBank: self.lut_bank, State: self.state}
        return {name: getattr(each, name) for kind, each in records.items() if each for name in ARRAYS[kind]}


# For each record, the type and the shape of its own arrays, by name.
ARRAYS: dict[type, dict[str, tuple[Any, ...]]] = {
    kind: {each.name: get_args(each.type) for each in fields(kind) if get_origin(each.type) is Annotated}
    for kind in (Graph, LutBank, State, TagMaps, Wires, Feedback)
}
