"""The packed graph: a problem rearranged as the kernels of either backend read it.

kernels/timing/layout.hpp describes its records.
"""

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import ALIGNMENT, NONE, Array, Flags, Ints, Reals, aligned_zeros, no_ids
from atlas_cli.core.timing.problem import codes
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.problem.native import field_order, native_arrays, struct_type
from atlas_cli.core.timing.problem.record import ABSENT, ZERO_TABLE, LutBank, Problem, State, TagMaps
from atlas_cli.core.timing.spans import offsets_of, spanned

FIRST_ARC, FIRST_ROW = map(field_order("Node").index, ("first_arc", "first_row"))  # columns of `nodes`
START, ROUTED = map(field_order("Node").index, ("start", "routed"))
ARC_CLASS = field_order("Arc").index("arc_class")  # a column of `arcs`
RECORD = field_order("Candidate").index("record")  # of the three numbers of each candidate arrival
LAYOUT_FIELDS = field_order("Layout")

SPARE_ROUTES, SPARE_CANDIDATES = 256, 2048  # in a patchable graph, for netlist edits

_MOST_TWIN_POINTS = 64  # on both axes together; far more than a library's tables have
_BYTES_PER_ROW = 64  # its arrival, predecessor and tag, rounded up


@frozen(eq=False)
class PackedGraph:
    """The arrays that kernels read. Patches write to `load`, `starts` and the classes in `arcs`."""

    problem: Problem  # as it was when it was packed
    inputs: dict[str, Array]  # by their names in LAYOUT_FIELDS; the wire arrays may be empty
    row_tag: Ints  # [P]

    @property
    def row_start(self) -> Ints:
        return self.inputs["nodes"][:, FIRST_ROW]

    @property
    def start_of(self) -> Ints:
        """Per node, where in `starts` its slew is, followed by a launch arrival per row; or NONE."""
        return self.inputs["nodes"][:-1, START]

    def outputs(self, real: type[np.generic]) -> dict[str, tuple[tuple[int, ...], type[np.generic]]]:
        """The shapes and types of the arrays that kernels write."""
        nodes, rows = self.problem.graph.node_count, len(self.row_tag)
        return {
            "slew": ((nodes, 2, 2), real),
            "arrival": ((rows, 2, 2), real),
            "predecessor": ((rows, 2, 2), np.uint32),
            "stamp": ((nodes,), np.uint32),
        }

    def row_counts(self, nodes: Array) -> Ints:
        return np.asarray(self.row_start[nodes + 1] - self.row_start[nodes], np.int32)

    def rows_of(self, nodes: Array) -> Ints:
        return spanned(self.row_start[nodes], self.row_counts(nodes))

    def launch_places(self, nodes: Array) -> Ints:
        """Where in `starts` the launch arrivals of these start nodes are, in the order of `rows_of`."""
        return spanned(self.start_of[nodes] + 1, self.row_counts(nodes))

    def find_rows(self, nodes: Array, tags: Array) -> Ints:
        """The row of each (node, tag), or NONE."""
        low, end = self.row_start[nodes], self.row_start[nodes + 1]
        if not len(self.row_tag):
            return np.full(len(nodes), NONE, np.int32)
        left = end - low
        while (half := left // 2).any():  # bisects every node's rows at once
            low += half * (self.row_tag.take(low + half, mode="clip") <= tags)
            left -= half
        return np.where((low < end) & (self.row_tag.take(low, mode="clip") == tags), low, NONE)

    def find_launch_places(self, nodes: Array, tags: Array) -> Ints:
        """Where in `starts` the launch arrival of each (node, tag) is, or NONE if it has no place yet."""
        rows, start = self.find_rows(nodes, tags), self.start_of[nodes]
        return np.where((rows != NONE) & (start != NONE), start + 1 + rows - self.row_start[nodes], NONE)

    def with_room_for(self, nodes: Array, launch_nodes: Array, launch_tags: Array) -> "PackedGraph":
        """The patched problem packed again, with absent start rows added for these nodes and launches."""
        graph, starts = self.problem.graph, self.inputs["starts"]
        old = np.setdiff1d(np.flatnonzero(self.start_of != NONE), feedback_nodes(self.problem))
        old_keys = pair_keys(np.repeat(old, self.row_counts(old)), self.row_tag[self.rows_of(old)])
        start_node, start_slew = _with_absent(old, starts[self.start_of[old]], nodes)
        keys, arrival = _with_absent(
            old_keys, starts[self.launch_places(old)], pair_keys(launch_nodes, launch_tags)
        )
        launch_node, launch_tag = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        state = State(
            self.inputs["load"], start_node.astype(np.int32), start_slew, launch_node, launch_tag, arrival
        )
        graph = replace(graph, arc_class=self.inputs["arcs"][:, ARC_CLASS].copy())
        return pack_graph(Problem(graph, self.problem.lut_bank, state), patchable=True)


def feedback_nodes(problem: Problem) -> Ints:
    feedback = problem.graph.feedback
    return feedback.feedback_node if feedback else no_ids()


def host_addresses(arrays: Iterable[Array]) -> bytes:
    """A struct of pointers to these arrays, null for an empty one. The caller keeps the arrays alive."""
    return np.array([array.ctypes.data if array.size else 0 for array in arrays], np.uintp).tobytes()


def pack_graph(problem: Problem, *, patchable: bool) -> PackedGraph:
    """Arrange a validated problem. Unless it is `patchable`, its loads may stay the problem's own."""
    graph, bank, state = problem.graph, problem.lut_bank, problem.state
    nodes = aligned_zeros((graph.node_count + 1, 4), np.int32)
    arcs = aligned_zeros((len(graph.arc_source), 4), np.int32)
    row_tag, route_start, candidates = _plan_rows(problem, nodes, arcs)
    records = _take_records(graph.maps, candidates) if graph.maps else np.zeros(0)
    if patchable:
        route_start = np.pad(route_start, (0, SPARE_ROUTES), "edge")
        candidates = np.pad(
            candidates, (0, SPARE_CANDIDATES * len(field_order("Candidate"))), constant_values=NONE
        )
    no_wires = np.zeros((0, 2, 2))
    inputs = {
        "level_start": graph.level_start,
        "nodes": nodes,
        "arcs": arcs,
        "route_start": route_start,
        "candidates": candidates,
        "records": aligned(records),
        "classes": aligned(class_records(problem)),
        "table_shape": bank.table_shape,
        "table_argument": bank.table_argument,
        "table_start": bank.table_start,
        "table_data": bank.table_data,
        "wire_delay": aligned(graph.wires.wire_delay if graph.wires else no_wires),
        "wire_slew": aligned(graph.wires.wire_slew if graph.wires else no_wires),
        "load": aligned(state.load, writeable=patchable),
    }
    packed = PackedGraph(problem, inputs, row_tag)
    _place_starts(packed)
    return packed


def aligned(array: Array, *, writeable: bool = False) -> Array:
    """The array itself where it will do, as those read from a problem file do, and otherwise a copy."""
    if not writeable and array.flags.c_contiguous and not array.ctypes.data % ALIGNMENT:
        return array
    copy = aligned_zeros(array.shape, array.dtype.type)
    copy[...] = array
    return copy


def _with_absent(keys: Array, quads: Reals, added: Array) -> tuple[Array, Reals]:
    merged = np.union1d(keys, added)
    values = np.tile(ABSENT, (len(merged), 1, 1))
    values[np.searchsorted(merged, keys)] = quads
    return merged, values


def _plan_rows(problem: Problem, nodes: Array, arcs: Array) -> tuple[Ints, Ints, Ints]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = min(memory // _BYTES_PER_ROW, 2**31 - 1 - problem.graph.node_count)
    try:
        return _native.plan_rows(native_arrays(problem), nodes, arcs, limit)
    except ValueError as failure:
        message = f"more than {limit:,} (node, tag) pairs can be reached, which is all that fits this machine"
        raise AtlasError(codes.TOO_MANY_ROWS, message, "use fewer tags, or more memory") from failure


def _place_starts(packed: PackedGraph) -> None:
    state = packed.problem.state
    has_start = np.zeros(packed.problem.graph.node_count, bool)
    for nodes in (state.start_node, state.launch_node, feedback_nodes(packed.problem)):
        has_start[nodes] = True
    owners = np.flatnonzero(has_start)
    offsets = offsets_of(1 + packed.row_counts(owners))
    packed.start_of[owners] = offsets[:-1]
    starts = packed.inputs["starts"] = aligned_zeros((offsets[-1], 2, 2), np.float64)
    starts[:] = ABSENT
    starts[packed.start_of[state.start_node]] = state.start_slew
    starts[packed.find_launch_places(state.launch_node, state.launch_tag)] = state.launch_arrival


def _take_records(maps: TagMaps, candidates: Ints) -> Reals:
    """Candidates whose record only changes the tag are left with none."""
    kept = kept_records(maps)
    renumbered = np.full(len(maps.map_shift) + 1, NONE, np.int32)  # the last stands for no record
    renumbered[kept] = np.arange(len(kept))
    candidates[RECORD::3] = renumbered[candidates[RECORD::3]]
    return map_records(maps, kept)


def kept_records(maps: TagMaps) -> Array:
    """Those of the maps that have a row in `records`, in its order."""
    is_bounded = (maps.map_open != -np.inf) | np.isfinite(maps.map_close) | (maps.map_limit != np.inf)
    return np.flatnonzero(is_bounded.any(axis=1) | (maps.map_shift != 0))


def map_records(maps: TagMaps, kept: Array) -> Reals:
    """[K, field, rise/fall, min/max]"""
    columns = [getattr(maps, f"map_{name}")[kept] for name in field_order("MapRecord")]
    fields = [column if column.ndim == 2 else np.stack([column] * 2, axis=1) for column in columns]
    return np.stack([np.stack(fields, axis=1)] * 2, axis=2)


def class_records(problem: Problem, first: int = 0) -> Ints:
    """[C, 24]: the fields of ArcClass, for the classes from `first` on."""
    bank, maps = problem.lut_bank, problem.graph.maps
    edges = bank.class_edges[first:]
    rise, fall = (edges[:, edge].repeat(2, axis=1) for edge in (0, 1))  # [C, lane]
    first_input = np.where(rise, 0, np.where(fall, 1, NONE))
    second_input = np.where(rise & fall, 1, NONE)
    steps = edges.sum(axis=1).max(axis=1)
    setup = maps.class_setup[first:] if maps else np.full((len(steps), 2), ZERO_TABLE)
    tables = bank.class_delay[first:].reshape(-1, 4), bank.class_slew[first:].reshape(-1, 4)
    classes = np.zeros(len(steps), struct_type("ArcClass"))
    classes["input"] = np.column_stack([first_input, second_input])
    classes["delay"], classes["slew"], classes["twins"] = *tables, _are_twins(bank, *tables)
    classes["setup"], classes["steps"], classes["wire"] = setup, steps, bank.class_wire[first:]
    return classes.view(np.int32).reshape(len(steps), classes.itemsize // 4)


def _are_twins(bank: LutBank, delay: Ints, slew: Ints) -> Flags:
    twins = (delay >= 0) & (slew >= 0)
    if not twins.any():  # as with RC wires, whose classes have no slew tables
        return twins
    first, second = delay[twins], slew[twins]
    shape, start = bank.table_shape, bank.table_start
    by_slew = bank.table_argument[:, :2] == 0  # an arc's other two arguments are both its load
    count = shape[first].sum(axis=1)
    same = (shape[first, 1] > 0) & (shape[first, 2] == 0) & (count <= _MOST_TWIN_POINTS)
    same &= (shape[first] == shape[second]).all(axis=1)
    same &= (by_slew[first] == by_slew[second]).all(axis=1)
    rows = np.flatnonzero(same)
    points = np.minimum(np.arange(count[rows].max(initial=0)), count[rows, None] - 1)
    axes = (bank.table_data[start[tables[rows], None] + points] for tables in (first, second))
    same[rows] = np.equal(*axes).all(axis=1)
    twins[twins.copy()] = same
    return twins
