"""How the outputs of a block respond to the load that the top puts on them."""

from functools import cache
from itertools import islice

import numpy as np

from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Variable
from atlas_cli.core.timing.exports.cell_arcs import delay_arcs
from atlas_cli.core.timing.exports.model.record import Drive
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.connecting.cells import cell_timing
from atlas_cli.core.timing.lowering.connecting.kinds import pairs_in
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.problem.record import FALL, LATE, RISE


def output_drives(timed: Timed, outputs: Ints, own_load: Reals) -> dict[int, tuple[Drive, Drive]]:
    """As in OpenSTA, the first arc into the driver stands for them all. `own_load` is by port."""
    design, bank = timed.design, Bank()
    slew = np.nan_to_num(timed.values.slew[:, :, LATE], posinf=0.0, neginf=0.0)
    pin_node = timed.lowered.structure.graph.pin_node
    drivers = where(design.drives() & (design.pin_instance != NONE) & (design.pin_net >= 0))[::-1]
    of_net = np.full(design.net_count + 1, NONE, np.int32)
    of_net[design.pin_net[drivers]] = drivers
    arcs_of = cache(lambda cell: delay_arcs(cell, cell_timing(cell, {})))

    @cache
    def first_arc(cell: int, pin: int, after: int) -> tuple[int, int, int, int, tuple[float, ...]] | None:
        """Its source, the transition there, the delay and slew tables, and their loads."""
        for arc, kind in arcs_of(design.cells[cell]):
            befores = [before for before, to in pairs_in(kind.edges) if to == after]
            table = kind.delay[2 * after + LATE]
            if arc.target == pin and befores and table and Variable.LOAD in table.variables:
                loads = tuple(table.axes[table.variables.index(Variable.LOAD)].tolist())
                before = after if after in befores else befores[0]
                return arc.source, before, bank.table(table), bank.table(arc.slew[after]), loads
        return None

    axes: list[tuple[float, ...]] = []
    rows: list[tuple[float, float, float]] = []  # the two tables and the input slew
    for output, driver in zip(outputs.tolist(), of_net[design.pin_net[outputs]].tolist(), strict=True):
        instance = design.pin_instance.item(driver)
        first, cell = design.pin_start.item(instance), design.instance_cell[instance:][:1]
        for after in RISE, FALL:
            if driver != NONE and (found := first_arc(cell.item(), driver - first, after)):
                source, before, delay_table, slew_table, loads = found
                rows.append((delay_table, slew_table, slew.item(pin_node.item(first + source), before)))
                axes.append(loads)
            else:
                rows.append((NONE, NONE, slew.item(pin_node.item(output), after)))
                axes.append(())

    tables, columns = open_tables(bank.packed()), np.array(rows).reshape(-1, 3)
    delay_tables, slew_tables, input_slew = ids(columns[:, 0]), ids(columns[:, 1]), columns[:, 2].copy()
    own, owner = np.repeat(own_load[outputs], 2), np.repeat(np.arange(len(axes)), ids([*map(len, axes)]))
    load = np.array([point for loads in axes for point in loads], np.float64)
    delays = tables.look_up(delay_tables[owner], input_slew[owner], load, load)
    extras = iter((delays - tables.look_up(delay_tables, input_slew, own, own)[owner]).tolist())
    slews = iter(np.maximum(tables.look_up(slew_tables[owner], input_slew[owner], load, load), 0.0).tolist())
    drives = [
        Drive(loads, tuple(islice(extras, len(loads))), tuple(islice(slews, len(loads))))
        if loads
        else Drive((), (0.0,), (fixed_slew,))
        for loads, (_, _, fixed_slew) in zip(axes, rows, strict=True)
    ]
    return dict(zip(outputs.tolist(), zip(drives[::2], drives[1::2], strict=True), strict=True))
