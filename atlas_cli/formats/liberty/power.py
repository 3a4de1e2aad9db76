"""Liberty's power groups, which are read in a second pass over the file, and only for the cells in use."""

import math
from collections.abc import Iterator, Sequence

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.liberty.power import CellPower, InternalPower, Leakage
from atlas_cli.core.timing.exports import codes
from atlas_cli.formats.liberty.cells import read_storage
from atlas_cli.formats.liberty.groups import Group, scan
from atlas_cli.formats.liberty.pinout import Pinout
from atlas_cli.formats.liberty.tables import TableReader

_GROUPS = ("power_lut_template", "internal_power", "rise_power", "fall_power", "power", "test_cell")
_MOST_VOLTAGE = 1e12  # in any unit


def read_power(text: bytes | bytearray, library: Library, cells: Sequence[Cell]) -> list[CellPower]:
    """`text` is that of the file from which `library` and its `cells` were read."""
    whole = scan(text, library.file, _GROUPS, [cell.name for cell in cells])
    groups = [group for group in whole.all("library") if group.name == library.name]
    if not groups:
        raise library_changed(library)
    return [*map(_Reader(groups[0], library).cell_power, cells)]


def library_changed(library: Library) -> AtlasError:
    message = f"{library.file}: its power tables are needed, but it is no longer the file that was read"
    return AtlasError(codes.LIBRARY_CHANGED, message, "read the design again, from files and not from pipes")


def _rail_voltage(statement: Group) -> float:
    try:
        voltage = float(statement.arguments[-1])
    except ValueError:
        voltage = math.nan
    if not abs(voltage) < _MOST_VOLTAGE:
        raise statement.error("voltage_map needs a name and a voltage")
    return voltage


class _Reader:
    def __init__(self, group: Group, library: Library) -> None:
        self._group, self._library, units = group, library, library.units
        self._tables = TableReader(
            group, units, "power_lut_template", units.capacitance_pf * units.voltage_volts**2
        )
        self._bus_types = {each.name: each for each in group.all("type")}
        self._cells = group.by_name("cell")
        self._rails = {
            each.name: _rail_voltage(each) * units.voltage_volts for each in group.all("voltage_map")
        }

    def cell_power(self, cell: Cell) -> CellPower:
        group = self._cells[cell.name]() if cell.name in self._cells else None
        if group is None or group.line != cell.line:
            raise library_changed(self._library)
        pinout = self._pinout(group)
        if pinout.names != [pin.name for pin in cell.pins[: len(pinout.names)]]:
            raise library_changed(self._library)
        supplies = {name: pin for pin in group.all("pg_pin") for name in pin.arguments}
        voltages = [self._voltage(each.giving("related_power_pin"), supplies) for each in pinout.declared]
        test = group.last("test_cell")
        test_pins = test.all("pin") if test else []
        return CellPower(
            voltages=(*voltages, *[0.0] * (len(cell.pins) - len(voltages))),
            internal=tuple(self._internal(pinout)),
            bus_power_line=next(
                (each.line for each in group.all("bus", "bundle") if "internal_power" in each), None
            ),
            leakage=tuple(self._leakage(group, pinout, supplies)),
            cell_leakage=group.number("cell_leakage_power", self._library.units.leakage_watts),
            is_pad=group.flag("pad_cell") or group.flag("is_pad"),
            test_storage=tuple(read_storage(test, pinout)) if test else (),
            test_functions={
                pin.name: function
                for pin in test_pins
                if (function := pinout.function(pin, "function", None))
            },
        )

    def _pinout(self, cell: Group) -> Pinout:
        return Pinout(cell, self._bus_types, self._group.text("bus_naming_style") or "%s[%d]")

    def _voltage(self, pin: Group, supplies: dict[str, Group]) -> float:
        supply = supplies.get(pin.text("related_power_pin") or "")
        rail = supply.text("voltage_name") if supply else None
        if rail is not None and rail in self._rails:
            return self._rails[rail]
        return (self._library.conditions or self._library.nominal).voltage or 0.0

    def _internal(self, pinout: Pinout) -> Iterator[InternalPower]:
        for owner, pins in pinout.owners:
            for group in owner.all("internal_power") if owner.keyword == "pin" else ():
                both = self._tables.read(group.last("power"))
                rise = both or self._tables.read(group.last("rise_power"))
                fall = both or self._tables.read(group.last("fall_power"))
                named = [pinout.pins_named(name, group) for name in (group.text("related_pin") or "").split()]
                supply = group.text("related_pg_pin")
                for position, pin in enumerate(pins):
                    when = pinout.function(group, "when", pinout.declared[pin].position)
                    related: list[int | None] = [
                        each
                        for bits in named
                        for each in ([bits[position]] if len(bits) == len(pins) else bits)
                    ]
                    pinout.require_room(len(related) * position // 10)
                    for each in related or [None]:
                        yield InternalPower(pin, each, supply, when, (rise, fall))

    def _leakage(self, cell: Group, pinout: Pinout, supplies: dict[str, Group]) -> Iterator[Leakage]:
        """Only that of the primary supplies, since a ground's group would count the same current again."""
        for group in cell.all("leakage_power"):
            supply = group.text("related_pg_pin")
            if (
                supply is not None
                and supply in supplies
                and supplies[supply].text("pg_type") != "primary_power"
            ):
                continue
            power = group.number("value", self._library.units.leakage_watts)
            if power is None:
                raise group.error("leakage_power needs a value")
            yield Leakage(supply if supply in supplies else None, pinout.function(group, "when", None), power)
