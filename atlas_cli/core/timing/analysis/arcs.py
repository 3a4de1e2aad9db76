"""The delay of every arc: by the problem's arcs for exports such as SDF, and by pins for optimisers."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.details import Details
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, DesignLayout
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.native import native_arrays
from atlas_cli.core.timing.problem.record import NO_MAP, Graph, LutBank, Problem
from atlas_cli.core.timing.spans import spanned

WIRE, GATE, CLOCK_TO_OUTPUT, THROUGH_LATCH = range(4)  # the values of `ArcArrays.kind`
MOST_WIRES = 100_000_000


@frozen(eq=False)
class ArcArrays:
    """The arcs of cells, and then a wire from each driver to each of its sinks. Pins are rows of `PinArrays`.

    Two pins can have several arcs between them, such as one for each `when` of the library.
    """

    from_pin: Ints
    to_pin: Ints
    kind: Codes  # 0 a wire, 1 a gate, 2 a register's clock to its output, 3 a latch's data to its output
    delay: Reals  # [arcs, input rise/fall, output rise/fall, min/max], derated; NaN where the arc has none
    is_blocked: Flags  # a constant or a false path lets no arrival pass


def arc_delays(problem: Problem, slew: Reals) -> Reals:
    """[arcs, input transition, output transition, min/max], derates included, at every node's `slew`.

    NaN stands where the arc does not join the two transitions, or its source has no slew.
    """
    return _native.arc_delays(native_arrays(problem) | {"slew": slew}).reshape(-1, 2, 2, 2)


def arc_arrays(problem: Problem, layout: DesignLayout, details: Details, slew: Reals) -> ArcArrays:
    graph, delay = problem.graph, arc_delays(problem, slew)
    is_blocked = np.zeros(len(delay), np.bool_)
    if maps := graph.maps:
        is_blocked = (maps.arc_map != NO_MAP) & np.append(np.diff(maps.map_start) == 0, False)[maps.arc_map]
    cells = np.flatnonzero(layout.arc_pin != NONE)
    source, target = layout.arc_pin[cells], np.repeat(layout.node_pin, np.diff(graph.arc_start))[cells]
    kind = np.full(len(layout.pin_node), GATE, np.int8)
    kind[details.launch_pins], kind[details.latch_pins] = CLOCK_TO_OUTPUT, THROUGH_LATCH
    parts = [ArcArrays(source, target, kind[source], delay[cells], is_blocked[cells])]
    parts += _wires(graph, layout, details, delay, is_blocked)
    return ArcArrays(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _wires(
    graph: Graph, layout: DesignLayout, details: Details, delay: Reals, is_blocked: Flags
) -> list[ArcArrays]:
    """A wire is no arc of the problem if it is ideal, and several where drivers meet or thresholds differ.

    So each sink goes back from its node, adding up delays, until it finds another pin's.
    """
    sink = np.flatnonzero(details.nets.receives(np.arange(len(layout.pin_node)))).astype(np.int32)
    node, blocked = layout.pin_node[sink], np.zeros(len(sink), np.bool_)
    total = np.broadcast_to(np.where(np.eye(2)[:, :, None], np.zeros(2), np.nan), (len(sink), 2, 2, 2))
    is_wiring, found = (layout.arc_pin == NONE) & (layout.arc_role == ArcRole.PLAIN), []
    while len(sink):
        driver = layout.node_pin[node]
        ends = (driver != NONE) & (driver != sink)
        kinds = np.full(np.count_nonzero(ends), WIRE, np.int8)
        found.append(ArcArrays(driver[ends], sink[ends], kinds, total[ends], blocked[ends]))
        onward = np.flatnonzero(~ends)
        counts = graph.arc_start[node[onward] + 1] - graph.arc_start[node[onward]]
        if counts.sum(dtype=np.int64) > MOST_WIRES:
            message = f"nets with many drivers have more than the limit of {MOST_WIRES:,} driver-sink pairs"
            raise AtlasError(OVERSIZED, message, "use set_disable_timing on the drivers that need no timing")
        arcs, onward = spanned(graph.arc_start[node[onward]], counts), np.repeat(onward, counts)
        arcs, onward = arcs[is_wiring[arcs]], onward[is_wiring[arcs]]
        sink, node = sink[onward], graph.arc_source[arcs]
        total, blocked = total[onward] + delay[arcs], blocked[onward] | is_blocked[arcs]
    return found


def open_tables(bank: LutBank) -> _native.Tables:
    """The look-up of the propagation, for arrays of table numbers and arguments."""
    return _native.Tables(
        bank.table_shape.ravel(), bank.table_argument.ravel(), bank.table_start, bank.table_data
    )
