"""A linked design under the libraries of another corner.

Its pins keep their numbers, so that one set of constraints and of Tcl handles serves every corner.
"""

from collections.abc import Sequence
from dataclasses import replace

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.library import Library, find_cell
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.workflows.timing.shell import codes


def with_libraries(design: Design, libraries: Sequence[Library], corner: str) -> Design:
    if tuple(libraries) == design.libraries:
        return design
    cells = tuple(
        cell if cell.is_black_box else counterpart(cell, libraries, corner) for cell in design.cells
    )
    return replace(design, libraries=tuple(libraries), cells=cells)


def counterpart(cell: Cell, libraries: Sequence[Library], corner: str) -> Cell:
    """The cell of the same name in `libraries`, with its pins in the order of `cell`."""
    other = find_cell(libraries, cell.name)
    if other is None:
        message = f"no library of the corner {corner} has the cell {cell.name}"
        raise AtlasError(codes.CORNERS_DIFFER, message, f"read {cell.file} or its like for that corner too")
    if unshared := sorted(cell.pin_index.keys() ^ other.pin_index.keys()):
        message = f"{other.file}:{other.line}: {cell.name} differs from {cell.file} in the pin {unshared[0]}"
        raise AtlasError(codes.CORNERS_DIFFER, message, "time these corners in separate runs")
    place = [cell.pin_index[pin.name] for pin in other.pins]
    if place == sorted(place):
        return other
    arcs = tuple(
        replace(
            arc,
            source=place[arc.source],
            target=place[arc.target],
            related_output=None if arc.related_output is None else place[arc.related_output],
        )
        for arc in other.arcs
    )
    return replace(
        other,
        pins=tuple(other.pins[other.pin_index[pin.name]] for pin in cell.pins),
        arcs=arcs,
        buses={name: tuple(place[pin] for pin in pins) for name, pins in other.buses.items()},
    )
