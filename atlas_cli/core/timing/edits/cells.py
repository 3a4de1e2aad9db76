"""Putting another library cell in an instance's place."""

from dataclasses import replace
from functools import lru_cache

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell
from atlas_cli.core.timing.design.liberty.library import find_cell
from atlas_cli.core.timing.design.liberty.logic import Function
from atlas_cli.core.timing.design.netlist.design import Design

ArcPairs = tuple[tuple[Arc, Arc], ...]


def with_cell(design: Design, instance: int, name: str) -> Design:
    """Every pin keeps its id, so constraints and wires still apply."""
    old, new = design.cell_of(instance), find_cell(design.libraries, name)
    if new is None:
        raise AtlasError(codes.USAGE, f"no library has a cell {name!r}")
    pins = [{pin.name: pin.direction for pin in cell.pins} for cell in (old, new)]
    if old.is_black_box or pins[0] != pins[1]:
        message = f"{design.instance_names[instance]} is a {old.name}, whose pins are not those of {name}"
        has = "is in no library" if old.is_black_box else f"has {' '.join(pins[0])}"
        raise AtlasError(codes.USAGE, message, f"{old.name} {has}, and {name} has {' '.join(pins[1])}")
    cells = design.cells
    known = (k for k, cell in enumerate(cells) if cell.name == name and cell.pin_index == old.pin_index)
    number = next(known, len(cells))
    if number == len(cells):
        cells = (*cells, _in_pin_order(new, old))
    instance_cell = design.instance_cell.copy()
    instance_cell[instance] = number
    return replace(design, cells=cells, instance_cell=instance_cell)


def _in_pin_order(cell: Cell, model: Cell) -> Cell:
    if cell.pin_index == model.pin_index:
        return cell
    moved = [model.pin_index[pin.name] for pin in cell.pins]

    def renumbered(arc: Arc) -> Arc:
        output = None if arc.related_output is None else moved[arc.related_output]
        return replace(arc, source=moved[arc.source], target=moved[arc.target], related_output=output)

    return replace(
        cell,
        pins=tuple(cell.pins[cell.pin_index[pin.name]] for pin in model.pins),
        arcs=tuple(map(renumbered, cell.arcs)),
        buses={name: tuple(moved[pin] for pin in bits) for name, bits in cell.buses.items()},
    )


@lru_cache(maxsize=256)
def matching_arcs(old: Cell, new: Cell) -> ArcPairs | None:
    """Each arc with its counterpart, if the cells differ in nothing but their numbers."""
    arcs = [sorted(cell.arcs, key=_form) for cell in (old, new)]
    if _logic(old) != _logic(new) or list(map(_form, arcs[0])) != list(map(_form, arcs[1])):
        return None
    return tuple(zip(*arcs, strict=True))


def _logic(cell: Cell) -> object:
    pins = [
        (_text(pin.function), _text(pin.three_state), pin.is_clock, pin.clock_gate_role) for pin in cell.pins
    ]
    return pins, cell.storage, cell.state_table, cell.modes, cell.clock_gating, cell.thresholds


def _form(arc: Arc) -> str:
    has_tables = [table is not None for table in (*arc.delay, *arc.slew, *arc.constraint)]
    return repr(
        (
            arc.source,
            arc.target,
            arc.kind,
            arc.sense,
            _text(arc.when),
            arc.mode,
            arc.related_output,
            has_tables,
        )
    )


def _text(function: Function | None) -> object:
    return function and (function.variables, function.steps)
