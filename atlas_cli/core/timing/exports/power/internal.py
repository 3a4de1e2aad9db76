"""Internal power: the energy of Liberty's tables, times how often each transition happens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from atlas_cli import _native
from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.design.liberty.power import CellPower, InternalPower
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.functions import ALWAYS, HALF_THE_TIME, Functions
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.spans import offsets_of

_DRIVING = (Direction.OUTPUT, Direction.INOUT)


class _Term(NamedTuple):
    pin: int
    related_pin: int  # whose transitions cause it, and whose slew indexes it; `pin` itself for an input
    likelihood: int  # the function that is true while the group applies
    inverts: bool  # `pin` rises when `related_pin` falls
    rise_table: int
    fall_table: int
    is_last: bool  # of the terms of this pin and supply


def internal_power(
    design: Design, powers: Sequence[CellPower], density: Reals, duty: Reals, load: Reals, slew: Reals
) -> Reals:
    """[instances] in pJ per ns. The arrays are by pin."""
    functions, bank = Functions(), Bank()
    terms = [
        [*_terms(cell, power, functions, bank)] for cell, power in zip(design.cells, powers, strict=True)
    ]
    return _native.internal_power(
        functions.native,
        open_tables(bank.packed()),
        offsets_of(ids([*map(len, terms)])),
        ids([term for some in terms for term in some]).ravel(),
        *(design.pin_start, design.instance_cell, density, duty, load, slew.ravel()),
    )


def _terms(cell: Cell, power: CellPower, functions: Functions, bank: Bank) -> Iterator[_Term]:
    """An output's group without a related pin gets no share of its transitions, as in OpenSTA."""
    inverting = {(arc.source, arc.target): arc.sense == Sense.NEGATIVE for arc in reversed(cell.arcs)}
    runs: dict[tuple[int, bool, str | None], list[InternalPower]] = {}
    for group in power.internal:
        direction = cell.pins[group.pin].direction
        if direction in _DRIVING and group.related_pin not in (None, group.pin):
            runs.setdefault((group.pin, True, group.supply), []).append(group)
        elif direction in (Direction.INPUT, Direction.INOUT):
            runs.setdefault((group.pin, False, None), []).append(group)
    for (pin, is_output, _), groups in runs.items():
        for group in groups:
            related = group.related_pin if is_output and group.related_pin is not None else pin
            yield _Term(
                pin,
                related,
                _causes_output(cell, group, related, functions)
                if is_output
                else _applies(cell, group, functions),
                is_output and inverting.get((related, pin), False),
                bank.table(group.energy[0]),
                bank.table(group.energy[1]),
                group is groups[-1],
            )


def _causes_output(cell: Cell, group: InternalPower, related: int, functions: Functions) -> int:
    function, name = cell.pins[group.pin].function, cell.pins[related].name
    if function and name in function.variables:
        return functions.sensitivity(cell, function, name)
    return functions.condition(cell, group.when) if group.when else HALF_THE_TIME


def _applies(cell: Cell, group: InternalPower, functions: Functions) -> int:
    """A condition on an output that the input can change stands, as in OpenSTA, for its changing it."""
    if not group.when:
        return ALWAYS
    pins = (cell.pins[cell.pin_index[name]] for name in group.when.variables if name in cell.pin_index)
    function = next((pin.function for pin in pins if pin.direction in _DRIVING), None)
    name = cell.pins[group.pin].name
    if function and name in function.variables:
        return functions.sensitivity(cell, function, name)
    return functions.condition(cell, group.when)
