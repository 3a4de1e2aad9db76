"""What the paths from a block's inputs become: checks against its clocks, and arcs to its outputs."""

from collections.abc import Iterator

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE, Array, Ints, Reals
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.exports.model.arrivals import arrivals_at
from atlas_cli.core.timing.exports.model.record import ModelArc
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.connecting.kinds import NEGATIVE, POSITIVE
from atlas_cli.core.timing.lowering.numbering import distinct, ids, where
from atlas_cli.core.timing.problem.native import native_arrays
from atlas_cli.core.timing.problem.record import EARLY, LATE
from atlas_cli.core.timing.problem.values import rows_of

_SENSES = {POSITIVE: Sense.POSITIVE, NEGATIVE: Sense.NEGATIVE}


def input_checks(timed: Timed) -> Iterator[tuple[int, int, str, list[float | None]]]:
    """An input, a clock, a `timing_type`, and the margins of a rise and a fall at the clock's source."""
    clock, edge, min_max, point, margin = _margins(timed)
    for side, word in (EARLY, "hold"), (LATE, "setup"):
        chosen = min_max == side
        group, port, transition, length = _paths(
            timed, (2 * clock + edge)[chosen], point[chosen], margin[chosen], side
        )
        firsts, times = greatest_times(length, transition, port, group)
        for at, clock_edge, pair in zip(port[firsts].tolist(), group[firsts].tolist(), times, strict=True):
            yield at, clock_edge // 2, f"{word}_{'falling' if clock_edge % 2 else 'rising'}", pair


def through_arcs(timed: Timed, outputs: Ints) -> Iterator[tuple[int, ModelArc]]:
    """An output, and an arc to it from an input."""
    output, after, port, before, length = _through_paths(timed, outputs, LATE)
    firsts, times = greatest_times(length, after, output, port)
    edges = np.zeros(len(firsts), np.int32)
    np.bitwise_or.at(edges, distinct(output, port)[1], 1 << 2 * before + after)
    for to, start, pair, ways in zip(
        output[firsts].tolist(), port[firsts].tolist(), times, edges.tolist(), strict=True
    ):
        if to != start:
            yield to, ModelArc("combinational", start, pair, _SENSES.get(ways, Sense.NON_UNATE))


def through_spreads(timed: Timed, outputs: Ints) -> tuple[Array, Reals]:
    """For each delay of those arcs, its output, and by how much the shortest path is shorter."""
    sides = [_through_paths(timed, outputs, side) for side in (EARLY, LATE)]
    output, after, port, _, length = map(np.concatenate, zip(*sides, strict=True))
    side = np.repeat([EARLY, LATE], [len(each[0]) for each in sides])
    firsts, combination = distinct(output, after, port)
    greatest = np.full((len(firsts), 2), -np.inf)
    np.maximum.at(greatest, (combination, side), length)  # an early length is negated
    return output[firsts], greatest.sum(axis=1)


def _through_paths(timed: Timed, outputs: Ints, min_max: int) -> tuple[Array, Array, Array, Array, Array]:
    """Of each worst path: its output and that transition, its input and that one, and its length."""
    launching = len(timed.constraints.clocks) - 1
    ends = arrivals_at(timed, outputs, lambda tag: tag.clock == launching)
    group, port, before, length = _paths(
        timed,
        2 * ends.pin + ends.transition,
        2 * ends.row + ends.transition,
        np.zeros(len(ends.pin)),
        min_max,
    )
    return group // 2, group % 2, port, before, length


def greatest_times(times: Reals, transition: Array, *keys: Array) -> tuple[Ints, list[list[float | None]]]:
    """The first row with each combination of keys, and its greatest time for a rise and for a fall."""
    firsts, combination = distinct(*keys)
    greatest = np.full((len(firsts), 2), -np.inf)
    np.maximum.at(greatest, (combination, transition), times)
    return firsts, np.where(np.isfinite(greatest), greatest, np.array(None)).tolist()


def _paths(
    timed: Timed, group: Array, point: Array, extra: Reals, min_max: int
) -> tuple[Ints, Ints, Ints, Reals]:
    """For each input's transition and each group of ends that it reaches, the length of the worst path."""
    values, inputs = timed.values, timed.constraints.input_delays.pin
    node_input = np.full(len(values.nodes), NONE, np.int32)
    node_input[timed.lowered.structure.graph.drive_node[inputs]] = inputs
    arrays = native_arrays(timed.lowered.problem) | {"node_input": node_input}
    arrays |= {name: getattr(values, name) for name in ("row_start", "row_tag", "slew", "arrival")}
    order = np.argsort(group, kind="stable")
    found = _native.input_paths(arrays, ids(group[order]), ids(point[order]), extra[order], min_max)
    return found["group"], found["input"], found["transition"], found["length"]


def _margins(timed: Timed) -> tuple[Array, Array, Array, Array, Reals]:
    """Of each check on an input's path: its clock, edge, min/max, point, and margin at the clock's source.

    A latch's setup time is taken before its opening edge, so that the model lends no time.
    """
    signoff, values = timed.lowered.signoff, timed.values
    checks, relations = signoff.checks, signoff.relations
    launching = len(timed.constraints.clocks) - 1
    rows = where(((relations.launch_clock == launching) & (relations.capture_clock != NONE))[checks.relation])
    opens = relations.borrows[checks.relation[rows]]
    latest_opening = np.maximum.accumulate(np.where(opens, rows, 0))[~opens]
    rows = rows[~opens]
    relation = checks.relation[rows]
    is_latch = (relations.kind[relation] == CheckKind.LATCH_SETUP) & (
        checks.endpoint[latest_opening] == checks.endpoint[rows]
    )
    capture = checks.relation[np.where(is_latch, latest_opening, rows)]

    min_max = np.where(relations.kind[relation] % 2 == 0, LATE, EARLY)
    node, transition = signoff.endpoint_node[checks.endpoint[rows]], relations.data_transition[relation]
    clock_node = np.maximum(checks.capture_node[rows], 0)
    clock_row = rows_of(values, clock_node, relations.capture_tag[capture])
    latency = relations.capture_shift[capture] - relations.capture_time[capture]
    arrival_side = np.where(relations.same_min_max[capture], min_max, 1 - min_max)
    slew_side = np.where(relations.same_min_max_slew[relation], min_max, 1 - min_max)
    arrival = values.arrival[clock_row, relations.capture_transition[capture], arrival_side]
    latency += np.where(
        relations.capture_tag[capture] == NONE, 0.0, np.where(clock_row == NONE, np.nan, arrival)
    )
    margin = relations.margin[relation] + open_tables(timed.lowered.problem.lut_bank).look_up(
        relations.table[relation],
        values.slew[clock_node, relations.capture_transition[relation], slew_side],
        values.slew[node, transition, min_max],
        timed.node_load[checks.load_node[rows], transition, min_max],
    )
    margin += np.where(min_max == LATE, -latency, latency)
    row = rows_of(values, node, relations.data_tag[relation])
    kept = np.isfinite(margin) & (row != NONE)
    clock, edge = relations.capture_clock[capture], relations.capture_edge[capture]
    return clock[kept], edge[kept], min_max[kept], (2 * row + transition)[kept], margin[kept]
