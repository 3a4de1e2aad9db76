"""From slacks and values to the few rows that a report shows."""

import numpy as np

from atlas_cli.core.timing.analysis.gaps import Gaps
from atlas_cli.core.timing.analysis.ranking import least
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.analysis.slacks import EndpointSlacks
from atlas_cli.core.timing.analysis.summary.histogram import histogram
from atlas_cli.core.timing.analysis.summary.record import (
    Analysis,
    Endpoint,
    Listed,
    NodeArrival,
    Outcome,
    Untimed,
)
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.problem.record import FALL, LATE, RISE
from atlas_cli.core.timing.problem.values import Values


def node_outcome(values: Values, count: int) -> Outcome:
    """The latest arrivals among the values of every node."""
    rise, fall = values.arrival[:, RISE, LATE], values.arrival[:, FALL, LATE]
    latest = []
    for row in least(-np.maximum(rise, fall), count).tolist():
        node = int(np.searchsorted(values.row_start, np.int32(row), side="right")) - 1
        edge = FALL if fall[row] > rise[row] else RISE
        arrival, slew = float(values.arrival[row, edge, LATE]), float(values.slew[node, edge, LATE])
        latest.append(NodeArrival(node, int(values.row_tag[row]), ("rise", "fall")[edge], arrival, slew))
    return Outcome(latest_arrivals=tuple(latest))


def summarize_side(signoff: Signoff, pins: Ints, side: EndpointSlacks, count: int) -> Analysis:
    """Setup or hold, with the `count` worst endpoints."""
    rows = least(side.slack, count)
    worst = tuple(
        Endpoint(
            pin=name,
            slack_ns=float(side.slack[row]),
            check=CheckKind(side.kind[row]).label,
            clock=None if side.clock[row] == NONE else signoff.clocks.names[int(side.clock[row])],
        )
        for row, name in zip(rows, signoff.names.take(pins[rows]).tolist(), strict=True)
    )
    return Analysis(**vars(Totals.of(side.slack)), worst_endpoints=worst, histogram=histogram(side.slack))


def list_untimed(signoff: Signoff, gaps: Gaps | None, count: int) -> Untimed:
    """Every list is cut to its first `count`."""
    findings, names = signoff.findings, signoff.names

    def pins(listed: Ints) -> Listed:
        return Listed(len(listed), tuple(names.take(listed[:count]).tolist()))

    def texts(listed: Names) -> Listed:
        return Listed(len(listed), tuple(listed[row] for row in range(min(count, len(listed)))))

    cuts = (" to ".join(names.take(cut[cut != NONE]).tolist()) for cut in findings.cut_arcs[:count])
    return Untimed(
        unconstrained_endpoints=pins(findings.unconstrained_pins),
        unclocked_registers=pins(findings.unclocked_pins),
        connected_black_boxes=texts(findings.black_boxes),
        empty_patterns=texts(findings.empty_patterns),
        cut_loops=Listed(len(findings.cut_arcs), tuple(cuts)),
        **{kind: texts(listed) for kind, listed in vars(gaps).items()} if gaps else {},
    )
