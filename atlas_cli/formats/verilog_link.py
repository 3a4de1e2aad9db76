"""From the modules that were read to a linked `Design`. The flattening is in kernels/verilog."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import MOST_COMBINED, AtlasError, Notice, combined
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Pin
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, Design, Hierarchy
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.design.netlist.review import link_notices
from atlas_cli.formats.faults import coded, to_notice

_NAMED_CONSTANTS = ("zero_", "one_")


def link(
    modules: _native.VerilogReader, libraries: Sequence[Library], top: str | None
) -> tuple[Design, tuple[Notice, ...]]:
    home = {name: library for library in reversed(libraries) for name in library.cells}
    with coded(codes.BAD_VERILOG, codes.UNSUPPORTED_VERILOG):
        used = modules.resolve((top or "").encode(errors="replace").decode(), list(home))
        cells = _built(used, home)
        flat = modules.flatten([_native.LibraryCell(len(cell.pins), _ports(cell)) for cell in cells])
    cells += [_black_box(name, Names(*pins)) for name, pins in flat["black_boxes"]]
    design = _with_named_constants(_design(flat, tuple(libraries), tuple(cells)))
    return design, (*(to_notice(*warning) for warning in flat["warnings"]), *link_notices(design))


def _built(names: Sequence[str], home: Mapping[str, Library]) -> list[Cell]:
    """The library cells. One error tells the faults of them all."""
    cells, refusals = [], []
    for name in names:
        try:
            cells.append(home[name].cells[name])
        except AtlasError as error:
            refusals.append(error)
            if error.cause == OVERSIZED or len(refusals) == MOST_COMBINED:
                break
    if refusals:
        raise combined(refusals)
    return cells


def _ports(cell: Cell) -> list[_native.CellPort]:
    """Each name that a connection may use, its pins, and whether it has a place in the order of ports."""
    bus_at = {pins[0]: name for name, pins in cell.buses.items()}
    in_bus = {pin for pins in cell.buses.values() for pin in pins}
    ports = []
    for index, pin in enumerate(cell.pins):
        if index in bus_at:
            ports.append(_native.CellPort(bus_at[index], cell.buses[bus_at[index]], True))
        has_position = index not in in_bus and pin.direction != Direction.INTERNAL
        ports.append(_native.CellPort(pin.name, [index], has_position))
    return ports + [_native.CellPort(name, [], False) for name in cell.power_pins]


def _with_named_constants(design: Design) -> Design:
    """OpenSTA writes constants as undriven nets with these names, and reads them back as constants."""
    tree, constant = design.hierarchy, design.net_constant.copy()
    for value, name in enumerate(_NAMED_CONSTANTS):
        nets = tree.segment_net[tree.segment_names.match(name, hierarchical=True)]
        if len(nets):
            driven = design.pin_net[design.drives() | (design.pin_direction == Direction.UNKNOWN)]
            constant[nets[(constant[nets] == NOT_CONSTANT) & ~np.isin(nets, driven)]] = value
    return replace(design, net_constant=constant)


def _black_box(name: str, pins: Names) -> Cell:
    return Cell(name, tuple(Pin(pin, Direction.UNKNOWN) for pin in pins.tolist()), is_black_box=True)


def _design(flat: dict[str, Any], libraries: tuple[Library, ...], cells: tuple[Cell, ...]) -> Design:
    values: dict[str, Any] = {
        key: Names(*value) if key.endswith("_names") else value for key, value in flat.items()
    }
    values["module_names"], values["module_files"] = zip(*flat["modules"], strict=True)
    values["hierarchy"] = Hierarchy(**{field.name: values[field.name] for field in fields(Hierarchy)})
    values.update(name=values["module_names"][flat["scope_module"][0]], libraries=libraries, cells=cells)
    return Design(**{field.name: values[field.name] for field in fields(Design)})
