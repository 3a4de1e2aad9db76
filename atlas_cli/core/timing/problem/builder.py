"""A problem from a graph whose nodes, arcs and start rows come in any order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem import array_checks as checks
from atlas_cli.core.timing.problem.record import NO_MAP, Problem
from atlas_cli.core.timing.problem.schema import copied, problem_from_arrays
from atlas_cli.core.timing.problem.validation import start_slews_at, validated_arrays
from atlas_cli.core.timing.spans import offsets_of

_NODE_LISTS = ("arc_source", "start_node", "launch_node", "feedback_source", "feedback_node")
_PER_ARC = ("arc_source", "arc_class", "arc_map", "wire_delay", "wire_slew")


@frozen
class Table:
    """Values over up to three axes. Axis k is indexed by argument k unless `arguments` says otherwise."""

    values: ArrayLike
    axes: Sequence[ArrayLike] = ()
    arguments: Sequence[int] = (0, 1, 2)


@frozen(eq=False)
class BuiltProblem:
    problem: Problem
    node_of: Ints  # the problem's number for each of the caller's nodes
    arc_of: Ints  # and for each of the caller's arcs


def build_problem(
    *, arc_target: ArrayLike, tables: Sequence[Table] | None = None, **arrays: ArrayLike
) -> BuiltProblem:
    """Level, sort and validate the arrays of `problem.npz`, given in the caller's own numbering.

    `arc_target` stands for `level_start` and `arc_start`, and `tables` may stand for the four table arrays.
    The arcs into a node keep their order, which decides ties.
    """
    own = copied(arrays) | ({} if tables is None else _table_arrays(tables))
    node_count = len(np.atleast_1d(own.get("load", ())))
    unlevelled = own | {"level_start": np.zeros(1, int), "arc_start": np.zeros(node_count + 1, int)}
    own = problem_from_arrays(unlevelled).arrays()
    target = checks.given("arc_target", arc_target, np.int32)
    if len(target) != len(own["arc_source"]):
        raise checks.invalid(
            f"arc_target has {len(target)} entries, but arc_source has {len(own['arc_source'])}"
        )
    node_lists = {name: own[name] for name in _NODE_LISTS if name in own}
    for name, nodes in (node_lists | {"arc_target": target}).items():
        checks.require_range(name, nodes, 0, node_count, "nodes")

    _check_before_sorting(own)

    level = _native.graph_levels(node_count, own["arc_source"], target)
    checks.require(
        "arc_source", own["arc_source"], level[own["arc_source"]] >= 0, "that node is on or after a cycle"
    )
    node_order = np.argsort(level, kind="stable")
    node_of = _inverse(node_order)
    arc_order = np.argsort(node_of[target], kind="stable")
    own |= {name: node_of[nodes] for name, nodes in node_lists.items()}
    own["level_start"] = offsets_of(np.bincount(level))
    own["arc_start"] = offsets_of(np.bincount(node_of[target], minlength=node_count))
    for names, order in (
        (("load",), node_order),
        (_PER_ARC, arc_order),
        (("start_node", "start_slew"), np.argsort(own["start_node"])),
        (
            ("launch_node", "launch_tag", "launch_arrival"),
            np.lexsort((own["launch_tag"], own["launch_node"])),
        ),
    ):
        own |= {name: own[name][order] for name in names if name in own}
    own = {name: np.asarray(array) for name, array in own.items()}
    return BuiltProblem(validated_arrays(own), node_of, _inverse(arc_order))


def _check_before_sorting(own: dict[str, Array]) -> None:
    """So that the index in a message is the caller's own."""
    checks.require_range("arc_class", own["arc_class"], 0, len(own["class_wire"]), "classes")
    if "arc_map" in own:
        checks.require_range("arc_map", own["arc_map"], NO_MAP, len(own["map_start"]) - 1, "maps")
    for name in ("load", "wire_delay", "wire_slew"):
        checks.require_finite(name, own.get(name, np.zeros(0)))
    for name in ("start_slew", "launch_arrival"):
        checks.require_finite_or_absent(name, own[name])
    start, launch, tags = own["start_node"], own["launch_node"], own["launch_tag"]
    checks.require_distinct("start_node", start)
    checks.require_tags("launch_tag", tags)
    checks.require_distinct("launch_tag", tags, checks.pair_keys(launch, tags))
    order = np.argsort(start)
    slews = start_slews_at(launch, start[order], own["start_slew"][order])
    checks.require_slew_for_launch("launch_arrival", own["launch_arrival"], slews)


def _inverse(order: Array) -> Ints:
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    return place


def _table_arrays(tables: Sequence[Table]) -> dict[str, Array]:
    shapes, arguments = np.zeros((2, len(tables), 3), np.int64)
    data = []
    for index, table in enumerate(tables):
        name, count = f"tables[{index}]", len(table.axes)
        if count > min(3, len(table.arguments)):
            raise checks.invalid(
                f"{name} has {count} axes, but may have three at most, each with an argument"
            )
        axes = [checks.given(f"{name}.axes", axis, np.float64) for axis in table.axes]
        shape = tuple(map(len, axes))
        values = checks.given(f"{name}.values", table.values, np.float64, shape or (1,))
        shapes[index, :count], arguments[index, :count] = shape, table.arguments[:count]
        data.append(np.concatenate([*axes, values.ravel()]))
    return {
        "table_shape": shapes,
        "table_argument": arguments,
        "table_start": offsets_of(np.array([len(each) for each in data], np.int32))[:-1],
        "table_data": np.concatenate([np.zeros(0), *data]),
    }
