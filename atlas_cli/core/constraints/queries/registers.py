"""Which cells are registers, what their pins are for, and which clocks reach them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from atlas_cli.core.constraints.draft import Draft
from atlas_cli.core.liberty.cell import Arc, Cell, Direction
from atlas_cli.core.liberty.logic import Function, Sense
from atlas_cli.core.timing.problem import Flags

_FLIPS = {Sense.POSITIVE: (0,), Sense.NEGATIVE: (1,), Sense.NON_UNATE: (0, 1)}


@dataclass(frozen=True)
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
    return Register(
        is_latch=any(group.is_latch for group in cell.storage),
        clock_pins={arc.source: int(arc.kind == "falling_edge") for arc in clocked},
        data_pins=(named(group.data for group in cell.storage) | targets("setup", "hold")) - asynchronous,
        async_pins=asynchronous,
        output_pins={arc.target for arc in clocked if cell.pins[arc.target].direction != Direction.INTERNAL},
    )


def clock_reach(draft: Draft, clocks: Iterable[int]) -> Flags:
    """[pins, upright/inverted] where the clocks get to by wires and logic, until another is defined."""
    design = draft.design
    reached = np.zeros((design.pin_count, 2), np.bool_)
    pending = [(pin, 0) for clock in clocks for pin in draft.clock(clock).pins.tolist()]
    constants = draft.constants.resolve()
    held = dict(zip(constants.ids.tolist(), (constants.value == 1).tolist(), strict=True))
    while pending:
        pin, inverted = pending.pop()
        if reached[pin, inverted] or pin in held:
            continue
        reached[pin, inverted] = True
        steps = _steps(draft, pin, held)
        pending += ((to, inverted ^ flip) for to, flip in steps if not draft.clocks_at.get(to))
    return reached


def _steps(draft: Draft, pin: int, held: dict[int, bool]) -> list[tuple[int, int]]:
    design, wiring = draft.design, draft.wiring
    steps = []
    if wiring.drives[pin] and design.pin_net[pin] >= 0:
        pins = design.pins_on(int(design.pin_net[pin]))
        steps += [(load, 0) for load in pins[wiring.receives[pins]].tolist()]
    if pin >= design.port_count and wiring.receives[pin]:
        instance = int(design.pin_instance[pin])
        cell, first = design.cell_of(instance), int(design.pin_start[instance])
        for arc in cell.arcs:
            if first + arc.source == pin and arc.kind.startswith("combinational"):
                steps += [(first + arc.target, flip) for flip in _flips(cell, arc)]
    return steps


def _flips(cell: Cell, arc: Arc) -> tuple[int, ...]:
    function = cell.pins[arc.target].function
    sense = arc.sense or (function and function.sense(cell.pins[arc.source].name, {}))
    return _FLIPS[sense or Sense.NON_UNATE]
