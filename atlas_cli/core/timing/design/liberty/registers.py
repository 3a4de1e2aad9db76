"""Which cells are registers, and what their pins are for."""

from collections.abc import Iterable

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.liberty.logic import Function


@frozen
class Register:
    """Pins by index into the cell's."""

    is_latch: bool
    clock_pins: dict[int, int]  # with the edge that triggers or opens it: 0 rise, 1 fall
    data_pins: set[int]
    async_pins: set[int]
    output_pins: set[int]


def register_of(cell: Cell) -> Register | None:
    """By the arcs, since memories and other macros have no `ff` group."""
    clocked = [arc for arc in cell.arcs if arc.kind in ("rising_edge", "falling_edge")]
    if not clocked:
        return None

    def targets(*kinds: str) -> set[int]:
        return {arc.target for arc in cell.arcs if arc.kind.startswith(kinds)}

    def named(functions: Iterable[Function | None]) -> set[int]:
        names = (name for function in functions if function for name in function.variables)
        return {cell.pin_index[name] for name in names if name in cell.pin_index}

    controls = named(function for group in cell.storage for function in (group.clear, group.preset))
    asynchronous = controls | targets("recovery", "removal")
    data = named(group.data for group in cell.storage) | targets("setup", "hold")
    # An internal pin is the state that it keeps, and takes no data.
    data = {pin for pin in data if cell.pins[pin].direction != Direction.INTERNAL}
    return Register(
        is_latch=any(group.is_latch for group in cell.storage),
        clock_pins={arc.source: int(arc.kind == "falling_edge") for arc in clocked},
        data_pins=data - asynchronous,
        async_pins=asynchronous,
        output_pins={arc.target for arc in clocked if cell.pins[arc.target].direction != Direction.INTERNAL},
    )
