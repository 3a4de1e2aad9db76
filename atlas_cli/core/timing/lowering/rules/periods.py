"""The clock pins whose library sets a least period, as a memory's does."""

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import Periods
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.instances import constants_by_name
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import distinct, expand, ids, where
from atlas_cli.core.timing.lowering.rules.pulses import by_opening_slew
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import RISE

_KIND = "minimum_period"


def find_periods(design: Design, constraints: Constraints, lowered: Lowered) -> Periods | None:
    """Adds the library's tables of periods to `lowered.bank`."""
    subject = design.marked_pins(_limited_pins)
    if not subject.any():
        return None
    subject[constraints.disabled_pins] = False
    pins, instances = where(subject), lowered.structure.instances
    node, instance = lowered.clock_node[pins], design.pin_instance[pins]
    firsts, way = distinct(
        lowered.reach.sets.of[node], design.pin_cell_pin[pins], instances.pattern[instance]
    )
    lists = []
    for row in firsts.tolist():
        clocks = [tag.clock for tag, _ in lowered.reach.at(int(node[row])) if tag.signal is Signal.CLOCK]
        cell, start = design.cell_of(int(instance[row])), design.pin_start[instance[row]]
        constants = constants_by_name(cell, instances.value[start : start + len(cell.pins)].tolist())
        limits = _limits(cell, int(pins[row] - start), constants, lowered.bank) if clocks else []
        lists.append([(lowered.signoff.clocks.period[clocks].min(), *limit) for limit in limits])
    owner, entry = expand([*map(len, lists)], way)
    if not len(owner):
        return None
    period, transition, table, limit = np.array([row for some in lists for row in some])[entry].T.copy()
    return Periods(pins[owner], node[owner], transition.astype(np.int8), period, ids(table), limit)


def _limited_pins(cell: Cell) -> set[int]:
    plain = {index for index, pin in enumerate(cell.pins) if pin.limits.min_period is not None}
    return plain | {arc.target for arc in cell.arcs if arc.kind == _KIND}


def _limits(cell: Cell, index: int, constants: dict[str, bool], bank: Bank) -> list[tuple[int, int, float]]:
    """The transition, table and constant of each. A timing group replaces the pin's plain attribute."""
    tabled = [
        (transition, bank.table(by_opening_slew(table)), 0.0)
        for arc in cell.arcs
        if (arc.kind, arc.target) == (_KIND, index) and not (arc.when and arc.when.value(constants) is False)
        for transition, table in enumerate(arc.constraint)
        if table
    ]
    plain = cell.pins[index].limits.min_period
    return tabled or ([] if plain is None else [(RISE, NONE, plain)])
