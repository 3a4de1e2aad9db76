"""The load on each net, and what lowering needs to know of its wires."""

from dataclasses import field

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals, no_ids
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.wires.nets import RoutedNets


@frozen(eq=False)
class Wiring:
    total_load: Reals  # [nets, 2, 2] all the capacitance on each net, however much of it the driver feels
    nets: RoutedNets | None = None  # None if every wire is ideal
    is_rc: bool = False  # wires have delays, and hide capacitance from their drivers
    sink_pins: Ints = field(default_factory=no_ids)  # those at the end of an RC wire, which need a node


def ideal_wiring(design: Design, constraints: Constraints) -> Wiring:
    """The capacitance of all pins on each net, the drivers' included, and what `set_load` adds."""
    capacitance = design.cell_pin_capacitance().reshape(-1, 4)
    load: Reals = np.zeros((design.net_count + 1, 4))  # unconnected pins fall in the last row
    _native.add_quads(load, design.pin_net, capacitance, design.pin_cell_pin)
    load = load.reshape(-1, 2, 2)
    for ports in constraints.port_pin_loads, constraints.port_wire_loads:
        np.add.at(load, design.pin_net[ports.ids], np.nan_to_num(ports.value))
    load = load[:-1]
    load[constraints.net_loads.ids] += np.nan_to_num(constraints.net_loads.value)
    totals = constraints.net_total_loads
    load[totals.ids] = np.where(np.isnan(totals.value), load[totals.ids], totals.value)
    return Wiring(load)
