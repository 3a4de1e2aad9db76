"""The power of every instance: internal, switching and leakage."""

from collections.abc import Iterator, Sequence

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.power import CellPower
from atlas_cli.core.timing.exports import codes
from atlas_cli.core.timing.exports.power.activity import find_activity
from atlas_cli.core.timing.exports.power.clocks import pin_clocks
from atlas_cli.core.timing.exports.power.internal import internal_power
from atlas_cli.core.timing.exports.power.leakage import leakage_power
from atlas_cli.core.timing.exports.power.record import DesignPower, PowerGroup
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.numbering import marked, where
from atlas_cli.core.timing.problem.record import LATE
from atlas_cli.core.words import listed

_WATTS = 1e-3  # of a pJ per ns


def estimate_power(timed: Timed, powers: Sequence[CellPower]) -> DesignPower:
    """`powers` has an entry for each of the design's cells."""
    design, clocks = timed.design, pin_clocks(timed)
    density, duty = find_activity(timed, powers, clocks)
    outputs = where(design.drives() & (design.pin_instance != NONE))
    load = np.zeros(design.pin_count)
    load[outputs] = _loads(timed, outputs)
    voltage = np.array([volts for power in powers for volts in power.voltages])[design.pin_cell_pin[outputs]]
    charging = load[outputs] * voltage**2 * density[outputs] / 2
    parts = (
        internal_power(design, powers, density, duty, load, clocks.slew) * _WATTS,
        np.bincount(design.pin_instance[outputs], charging, design.instance_count) * _WATTS,
        leakage_power(design, powers, duty, timed.lowered.structure.instances.value),
    )
    group = np.array([*map(_group, design.cells, powers)], np.int8)[design.instance_cell]
    drives_data = marked(design.pin_instance[outputs[~clocks.is_clock[outputs]]], design.instance_count)
    group[~drives_data & (group < PowerGroup.CLOCK)] = PowerGroup.CLOCK
    return DesignPower(design, np.stack(parts, axis=1), group, tuple(_warnings(timed, powers)))


def _loads(timed: Timed, outputs: Ints) -> Reals:
    """All the capacitance that each charges, whatever the wire's resistance hides of it."""
    design, net = timed.design, timed.design.pin_net[outputs]
    load = design.cell_pin_capacitance()[design.pin_cell_pin[outputs], :, LATE]
    load[net >= 0] = timed.lowered.wiring.total_load[net[net >= 0], :, LATE]
    return np.maximum(load[:, 0], load[:, 1])


def _group(cell: Cell, power: CellPower) -> PowerGroup:
    if cell.is_macro or cell.is_memory:
        return PowerGroup.MACRO
    if power.is_pad:
        return PowerGroup.PAD
    return PowerGroup.SEQUENTIAL if cell.storage or cell.state_table else PowerGroup.COMBINATIONAL


def _warnings(timed: Timed, powers: Sequence[CellPower]) -> Iterator[Notice]:
    design, given = timed.design, timed.constraints.activities
    in_use = np.bincount(design.instance_cell, minlength=len(powers)) > 0
    cells = [(cell, power) for cell, power, used in zip(design.cells, powers, in_use, strict=True) if used]
    bare = [cell.name for cell, power in cells if cell.arcs and not power.internal]
    bare += [design.cells[box.cell].name for box in design.black_boxes if box.is_connected]
    if bare:
        yield codes.NO_POWER_DATA.notice(
            f"no library gives the internal power of {listed(bare)}, so it counts as 0"
        )
    if buses := [
        f"{cell.name} ({cell.file}:{power.bus_power_line})" for cell, power in cells if power.bus_power_line
    ]:
        message = (
            f"as in OpenSTA, internal power that is given for a whole bus counts as 0, in {listed(buses)}"
        )
        yield codes.NO_POWER_DATA.notice(message, "to count it, move the group into a pin group of the bus")
    if dead := [cell.name for cell, power in cells if cell.arcs and not any(power.voltages)]:
        message = f"no library gives the supply voltage of {listed(dead)}, so the switching power counts as 0"
        yield codes.NO_POWER_DATA.notice(message, "add nom_voltage to the library")
    if not (timed.constraints.clocks or given.everywhere or given.inputs):
        message = "there is no clock, so inputs are taken to switch 0.1 times in the library's unit of time"
        yield codes.NO_CYCLE.notice(message, "use create_clock, or set_power_activity -input -density")
