"""Arrivals and slews by pin."""

from dataclasses import dataclass

import numpy as np

from atlas_cli.core.netlist.names import Names
from atlas_cli.core.signoff.record import NONE, Signoff
from atlas_cli.core.timing.problem import ABSENT, EARLY, LATE, Flags, Ints, Reals
from atlas_cli.core.timing.values import Values


@dataclass(frozen=True, eq=False)
class PinValues:
    """Row `row[i]` of the other arrays belongs to `names[i]`; pins on one ideal wire share a row."""

    names: Names  # [n]
    row: Ints  # [n]
    arrival: Reals  # [rows, 2, 2] the earliest and latest over all clocks and exceptions; may be absent
    slew: Reals  # [rows, 2, 2]
    ideal_clock: Flags  # [rows]


def pin_values(signoff: Signoff, values: Values) -> PinValues:
    """Every port and pin, from the values of every node.

    As in OpenSTA, the state variables of registers are listed too, with no arrival and no slew.
    """
    names, layout = signoff.names, signoff.layout
    counts = np.append(len(names.ports), np.diff(names.member_start)[names.instance_cell])
    instance = np.repeat(np.arange(-1, len(names.instances), dtype=np.int32), counts)
    member = (np.arange(len(instance)) - np.repeat(np.cumsum(counts) - counts, counts)).astype(np.int32)
    pin_start = np.append(np.int32(0), names.pin_start)
    pin = pin_start[instance + 1] + member
    is_pin = pin < pin_start[instance + 2]
    row = np.full(len(pin), len(layout.node_pin), np.int32)
    row[is_pin] = layout.pin_node[pin[is_pin]]
    listed = row != NONE
    return PinValues(
        names=names.spell(instance[listed], member[listed]),
        row=row[listed],
        arrival=np.append(node_arrivals(values, layout.hidden_tags), [ABSENT], axis=0),
        slew=np.append(values.slew, np.zeros((1, 2, 2)), axis=0),
        ideal_clock=np.append(layout.node_is_ideal, False),
    )


def numbered_values(values: Values) -> PinValues:
    """Every node under its number, for a problem that has no pins."""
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
    for analysis, better in (EARLY, np.minimum), (LATE, np.maximum):
        arrival[reached, :, analysis] = better.reduceat(rows[..., analysis], values.row_start[:-1][reached])
    return arrival
