"""The load of one net, for an edit that must not cost time in proportion to the design."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints, Settings, unset
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc.overlays import value_of

_PLACE = "set_load()"


def with_net_loads(constraints: Constraints, loads: Mapping[int, float]) -> Constraints:
    """As if the files ended with a `set_load` on each of these nets."""
    if not loads:
        return constraints
    nets = np.array(list(loads), np.int32)
    places = tuple(dict.fromkeys([*constraints.places, _PLACE]))
    old, totals = constraints.net_loads, constraints.net_total_loads
    ids = np.union1d(old.ids, nets)
    value, place = unset(len(ids), 2, 2), np.zeros_like(ids)
    kept, rows = np.searchsorted(ids, old.ids), np.searchsorted(ids, nets)
    value[kept], place[kept] = old.value, old.place
    value[rows], place[rows] = np.reshape(list(loads.values()), (-1, 1, 1)), places.index(_PLACE)
    others = ~np.isin(totals.ids, nets)
    totals = Settings(totals.ids[others], totals.value[others], totals.place[others])
    return replace(constraints, places=places, net_loads=Settings(ids, value, place), net_total_loads=totals)


def ideal_load(design: Design, constraints: Constraints, net: int, pins: Ints) -> Reals:
    """The net's row of `ideal_wiring`, added up in the same order so that it has the same bits."""
    load = np.zeros((2, 2))
    ports, inner = pins[pins < design.port_count], pins[pins >= design.port_count]
    for pin, instance in zip(inner, np.searchsorted(design.pin_start, inner, "right") - 1, strict=True):
        load += design.cell_of(instance).pins[pin - design.pin_start[instance]].capacitance
    for table in constraints.port_pin_loads, constraints.port_wire_loads:
        for port in ports.tolist():
            load += np.nan_to_num(value_of(table, port))
    load += np.nan_to_num(value_of(constraints.net_loads, net))
    total = value_of(constraints.net_total_loads, net)
    return np.where(np.isnan(total), load, total)
