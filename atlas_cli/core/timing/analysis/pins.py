"""Arrivals and slews by pin."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.problem.record import ABSENT, EARLY, LATE
from atlas_cli.core.timing.problem.values import Values


@frozen(eq=False)
class PinValues:
    """Row `row[i]` of the other arrays belongs to `names[i]`; pins on one ideal wire share a row."""

    names: Names  # [n]
    row: Ints  # [n]
    arrival: Reals  # [rows, 2, 2] the earliest and latest over all clocks and exceptions; may be absent
    slew: Reals  # [rows, 2, 2]
    ideal_clock: Flags  # [rows]


def pin_values(signoff: Signoff | None, values: Values) -> PinValues:
    """Every port and pin, from the values of every node. Without a design, every node under its number."""
    if signoff:
        names, layout = signoff.names.take(np.arange(len(signoff.names))), signoff.layout
        arrival = node_arrivals(values, layout.hidden_tags)
        return PinValues(names, layout.pin_node, arrival, values.slew, layout.node_is_ideal)
    digits = values.nodes.astype(np.bytes_)
    letters = digits.view(np.uint8)
    names = Names(letters[letters != 0], np.append(0, np.strings.str_len(digits).cumsum(dtype=np.int64)))
    arrival = node_arrivals(values, hidden_tags=np.empty(0, np.int32))
    return PinValues(names, values.nodes, arrival, values.slew, np.zeros(len(names), np.bool_))


def node_arrivals(values: Values, hidden_tags: Ints) -> Reals:
    """[nodes of `values`, 2, 2]: the earliest and the latest over all tags."""
    rows = values.arrival
    if len(hidden_tags):
        rows = np.where(np.isin(values.row_tag, hidden_tags)[:, None, None], ABSENT, rows)
    reached = np.diff(values.row_start) > 0
    arrival = np.tile(ABSENT, (len(reached), 1, 1))
    for min_max, better in (EARLY, np.minimum), (LATE, np.maximum):
        arrival[reached, :, min_max] = better.reduceat(rows[..., min_max], values.row_start[:-1][reached])
    return arrival
