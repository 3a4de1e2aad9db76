"""Looking up constraints that can be set on pins, instances, clocks and the design."""

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import Scoped, Settings
from atlas_cli.core.timing.lowering.numbering import ids


def on_pins(*places: tuple[Settings, Ints]) -> Reals:
    """For each row, the first value that one of the tables has for its object there; else NaN."""
    values = np.full((len(places[0][1]), *places[0][0].value.shape[1:]), np.nan)
    for table, objects in places:
        if len(table.ids):
            rows = np.minimum(np.searchsorted(table.ids, objects), len(table.ids) - 1)
            found = table.ids[rows] == objects
            values[found] = np.where(np.isnan(values[found]), table.value[rows[found]], values[found])
    return values


def on_clock(scoped: Scoped, clock: int) -> Reals:
    """The clock's value, else the design's, else NaN."""
    value = on_pins((scoped.clocks, ids([clock])))[0]
    return np.where(np.isnan(value), scoped.design, value)
