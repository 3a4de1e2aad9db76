"""What Liberty says about the power of a cell. Energies are in pJ, powers in W and supplies in V."""

from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.design.liberty.cell import Storage, TablePair
from atlas_cli.core.timing.design.liberty.logic import Function


class InternalPower(NamedTuple):
    """An `internal_power` group, once for each of its related pins."""

    pin: int  # an index into `Cell.pins`
    related_pin: int | None
    supply: str | None  # `related_pg_pin`
    when: Function | None
    energy: TablePair  # of a rise and of a fall of `pin`


class Leakage(NamedTuple):
    """A `leakage_power` group."""

    supply: str | None
    when: Function | None
    power: float


@frozen(eq=False)
class CellPower:
    voltages: tuple[float, ...] = ()  # of each pin's supply
    internal: tuple[InternalPower, ...] = ()
    # Groups that are given for a whole bus or bundle are left out, as in OpenSTA. This is the first such bus.
    bus_power_line: int | None = None
    leakage: tuple[Leakage, ...] = ()
    cell_leakage: float | None = None  # `cell_leakage_power`
    is_pad: bool = False
    # Some scan cells state their logic only in a `test_cell` group.
    test_storage: tuple[Storage, ...] = ()
    test_functions: Mapping[str, Function] = field(default_factory=dict)  # by pin name
