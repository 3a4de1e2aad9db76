"""What makes a problem valid. Kernels check nothing: after this, every index that they follow is in range."""

from collections.abc import Callable, Mapping
from weakref import WeakSet

import numpy as np

from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem import array_checks as checks
from atlas_cli.core.timing.problem.array_checks import invalid, require, require_finite, require_range
from atlas_cli.core.timing.problem.record import (
    ABSENT,
    NO_MAP,
    NO_SLEW,
    ZERO_TABLE,
    Feedback,
    Graph,
    LutBank,
    Problem,
    State,
    TagMaps,
)
from atlas_cli.core.timing.problem.schema import Header, copied, problem_from_arrays

_VALID: WeakSet[Problem] = WeakSet()


def validated(problem: Problem, *, copy: bool = True) -> Problem:
    """A checked, read-only copy, so that nothing the caller does later can make it invalid.

    Without `copy`, the caller gives up the problem's own arrays.
    """
    if problem in _VALID:
        return problem
    given = problem.arrays()  # the limit on feedback passes is a plain number
    arrays = copied(given) if copy else {name: np.asarray(array) for name, array in given.items()}
    return validated_arrays(arrays)


def validated_arrays(arrays: Mapping[str, Array], header: Callable[[str], Header] | None = None) -> Problem:
    """The problem in these arrays, which nobody else may write to."""
    problem = problem_from_arrays(arrays, header)
    graph, bank, state = problem.graph, problem.lut_bank, problem.state
    _check_graph(graph, len(bank.class_wire))
    require_finite("load", state.load)
    _check_classes(bank)
    _check_tables(bank)
    _check_starts(state, graph.node_count)
    if graph.maps:
        _check_maps(graph.maps, len(bank.table_start))
    if graph.wires:
        require_finite("wire_delay", graph.wires.wire_delay)
        require_finite("wire_slew", graph.wires.wire_slew)
    if graph.feedback:
        _check_feedback(graph.feedback, graph, state)
    for array in problem.arrays().values():
        if isinstance(array, np.ndarray):
            array.flags.writeable = False
    _VALID.add(problem)
    return problem


def _check_graph(graph: Graph, class_count: int) -> None:
    source = graph.arc_source
    checks.require_offsets("level_start", graph.level_start, graph.node_count, "nodes")
    checks.require_offsets("arc_start", graph.arc_start, len(source), "arcs")
    require_range("arc_source", source, 0, graph.node_count, "nodes")
    level_begin = np.repeat(graph.level_start[:-1], np.diff(graph.arc_start[graph.level_start]))  # [A]
    require("arc_source", source, source < level_begin, "a source must be a node of a lower level")
    require_range("arc_class", graph.arc_class, 0, class_count, "classes")


def _check_classes(bank: LutBank) -> None:
    cell = ~bank.class_wire[:, None, None]
    edges = bank.class_edges
    require("class_edges", edges, cell | ~edges | np.eye(2, dtype=bool), "a wire keeps its transition")
    for name, tables, lowest in (
        ("class_delay", bank.class_delay, ZERO_TABLE),
        ("class_slew", bank.class_slew, NO_SLEW),
    ):
        require_range(name, tables, lowest, len(bank.table_start), "tables")
        require(name, tables, cell | (tables < 0), "a wire class has no tables")


def _check_tables(bank: LutBank) -> None:
    shape, start, data = bank.table_shape, bank.table_start, bank.table_data
    require("table_shape", shape, shape >= 0, "an axis cannot have fewer than 0 points")
    used = shape > 0
    require("table_shape", shape, ~used | np.logical_and.accumulate(used, axis=1), "used axes come first")
    argument = bank.table_argument
    require(
        "table_argument", argument, ~used | ((argument >= 0) & (argument < 3)), "arguments are 0, 1 and 2"
    )

    # Floats cannot wrap around, and are exact for any table that is small enough to pass.
    size = shape.sum(axis=1, dtype=float) + np.maximum(shape, 1).prod(axis=1, dtype=float)
    inside = (start >= 0) & (start + size <= len(data))
    require("table_start", start, inside, f"that table then lies outside the {len(data)} of table_data")
    require_finite("table_data", data)

    stalls = np.flatnonzero(data[1:] <= data[:-1]) + 1
    axis_end = start[:, None] + shape.cumsum(axis=1)  # [T, 3]
    first_stall = np.append(stalls, len(data))[np.searchsorted(stalls, axis_end - shape + 1)]
    for table, axis in np.argwhere(first_stall < axis_end)[:1]:
        at = first_stall[table, axis]
        raise invalid(f"table_data[{at}] is {data[at]}, but axis {axis} of table {table} must increase")


def _check_starts(state: State, node_count: int) -> None:
    start, launch = state.start_node, state.launch_node
    require_range("start_node", start, 0, node_count, "nodes")
    require("start_node", start, np.diff(start, prepend=-1) > 0, "start nodes strictly increase")
    checks.require_finite_or_absent("start_slew", state.start_slew)

    require_range("launch_node", launch, 0, node_count, "nodes")
    require("launch_node", launch, np.diff(launch, prepend=0) >= 0, "launches increase by (node, tag)")
    checks.require_tags("launch_tag", state.launch_tag)
    ordered = np.diff(checks.pair_keys(launch, state.launch_tag), prepend=-1) > 0
    require("launch_tag", state.launch_tag, ordered, "launches strictly increase by (node, tag)")
    checks.require_finite_or_absent("launch_arrival", state.launch_arrival)
    slews = start_slews_at(launch, start, state.start_slew)
    checks.require_slew_for_launch("launch_arrival", state.launch_arrival, slews)


def start_slews_at(nodes: Array, start_node: Array, start_slew: Array) -> Array:
    """Absent at the nodes that the increasing `start_node` does not list."""
    place = np.searchsorted(start_node, nodes)
    place[np.append(start_node, np.int32(-1))[place] != nodes] = len(start_node)
    return np.asarray(np.concatenate([start_slew, ABSENT[None]])[place])


def _check_maps(maps: TagMaps, table_count: int) -> None:
    require_range("arc_map", maps.arc_map, NO_MAP, len(maps.map_start) - 1, "maps")
    checks.require_offsets("map_start", maps.map_start, len(maps.map_from), "records")
    checks.require_tags("map_from", maps.map_from)
    checks.require_tags("map_to", maps.map_to)
    require_finite("map_shift", maps.map_shift)
    require("map_open", maps.map_open, ~np.isnan(maps.map_open), "it must be a number or infinite")
    for name, bound in (("map_close", maps.map_close), ("map_limit", maps.map_limit)):
        require(name, bound, bound > -np.inf, "it must be finite or +inf")
    require_finite("map_close_slew", maps.map_close_slew)
    require_range("class_setup", maps.class_setup, ZERO_TABLE, table_count, "tables")


def _check_feedback(feedback: Feedback, graph: Graph, state: State) -> None:
    nodes = feedback.feedback_node
    require_range("feedback_source", feedback.feedback_source, 0, graph.node_count, "nodes")
    require_range("feedback_node", nodes, 0, graph.node_count, "nodes")
    checks.require_distinct("feedback_node", nodes)
    no_arcs = graph.arc_start[nodes] == graph.arc_start[nodes + 1]
    require("feedback_node", nodes, no_arcs, "a feedback node has no arcs")
    starts = np.isin(nodes, state.start_node) | np.isin(nodes, state.launch_node)
    require("feedback_node", nodes, ~starts, "a feedback node has no start row")
    if len(nodes) and feedback.feedback_limit < 1:
        raise invalid(
            f"feedback_limit is {feedback.feedback_limit}, but a propagation takes one pass or more"
        )
