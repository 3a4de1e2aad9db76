"""The arrivals at a set of pins, told apart by the clock edge that launched them."""

from collections.abc import Callable

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.numbering import expand, ids
from atlas_cli.core.timing.lowering.tags import Tag
from atlas_cli.core.timing.problem.values import rows_of


@frozen(eq=False)
class Arrivals:
    pin: Ints
    clock: Ints
    edge: Ints
    transition: Ints
    row: Ints  # of the values
    delay: Reals  # [n, min/max] since the clock's edge; infinite where there is none


def arrivals_at(timed: Timed, pins: Ints, wanted: Callable[[Tag], bool]) -> Arrivals:
    lowered = timed.lowered
    node = lowered.structure.graph.pin_node[pins]
    sets, set_of = np.unique(lowered.reach.sets.of[node], return_inverse=True)
    lists = [
        [
            (tag.clock, tag.edge, transition, lowered.tag_numbers[tag])
            for tag, transition in lowered.reach.tokens(number)
            if tag.clock != NONE and not tag.is_bare and wanted(tag)
        ]
        for number in sets.tolist()
    ]
    owner, entry = expand([*map(len, lists)], ids(set_of))
    columns = ids([token for tokens in lists for token in tokens]).reshape(-1, 4)[entry].T
    row = rows_of(timed.values, node[owner], columns[3])
    clock, edge, transition, _ = columns[:, row != NONE]
    pin, row = pins[owner[row != NONE]], row[row != NONE]
    delay = timed.values.arrival[row, transition] - lowered.signoff.clocks.edges[clock, edge][:, None]
    return Arrivals(pin, clock, edge, transition, row, delay)
