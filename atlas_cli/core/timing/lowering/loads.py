"""The load on each net, and the delays of its wires."""

from dataclasses import dataclass, field

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints, no_ids
from atlas_cli.core.timing.design.netlist.design import Design

# A wire record can only slow an edge, but a gate's modelled waveform may be a little faster than its
# table. Such a wire begins at this fraction of the driver's slew, and its record makes up the rest.
SHARPENING = 0.875


@dataclass(frozen=True, eq=False)
class Wiring:
    """Every driver of a net sees its one load. A sink that is not listed has an ideal wire."""

    net_load: Reals  # [nets, 2, 2]
    sink_pins: Ints = field(default_factory=no_ids)  # [n], each once
    wire_delay: Reals = field(default_factory=lambda: np.empty((0, 2, 2)))  # [n, 2, 2]
    wire_slew: Reals = field(default_factory=lambda: np.empty((0, 2, 2)))  # [n, 2, 2]
    sharpened_pins: Ints = field(default_factory=no_ids)  # sinks whose wire begins at SHARPENING
    unshielded_load: Reals | None = None  # [nets, 2, 2] where `net_load` is only what a driver feels of it

    @property
    def total_load(self) -> Reals:
        """All the capacitance on each net, which is what a limit on capacitance means."""
        return self.net_load if self.unshielded_load is None else self.unshielded_load


def ideal_wiring(design: Design, constraints: Constraints) -> Wiring:
    """The capacitance of all pins on each net, the drivers' included, and what `set_load` adds."""
    capacitance = design.cell_pin_capacitance().reshape(-1, 4)
    bins = design.pin_net.astype(np.intp) + 1  # unconnected pins fall in the first
    load: Reals = np.empty((design.net_count + 1, 4))
    columns, column_of_corner = np.unique(capacitance, axis=1, return_inverse=True)
    for index, column in enumerate(columns.T):
        total = np.bincount(bins, column.take(design.pin_cell_pin), design.net_count + 1)
        load[:, column_of_corner.ravel() == index] = total[:, None]
    load = load.reshape(-1, 2, 2)
    for ports in constraints.port_pin_loads, constraints.port_wire_loads:
        np.add.at(load, bins[ports.ids], np.nan_to_num(ports.value))
    load = load[1:]
    load[constraints.net_loads.ids] += np.nan_to_num(constraints.net_loads.value)
    totals = constraints.net_total_loads
    load[totals.ids] = np.where(np.isnan(totals.value), load[totals.ids], totals.value)
    return Wiring(load)
