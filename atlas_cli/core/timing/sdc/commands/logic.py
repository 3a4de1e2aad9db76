"""Constants, and arcs and checks that are switched off."""

import math

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.connections import joined
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.library_cells import instances_of_library_cells
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind, Objects, split_handles
from atlas_cli.core.timing.sdc.overlays import Overlay
from atlas_cli.core.timing.sdc.words import flatten, invalid, quoted, unescaped, unsupported
from atlas_cli.core.timing.sorted_sets import unique

_VALUES = {"0": 0.0, "zero": 0.0, "1": 1.0, "one": 1.0}

COMMANDS = SdcCommands()


def _hold_constant(draft: Draft, text: str, value: float) -> None:
    """Case analysis prevails over `set_logic_*`, whose value holds again once the case is taken back."""
    values = draft.logic_values if draft.command.startswith("set_logic_") else draft.case_values
    values.assign(draft.connections.leaf_pins(draft.objects(text, ObjectKind.PORT, *PINS)), value, draft.here)


@COMMANDS.add("set_case_analysis", "value pins")
def set_case_analysis(draft: Draft, call: Call) -> None:
    value = call.arguments[0].strip()
    if value in ("rise", "rising", "fall", "falling"):
        raise unsupported(f"the value {value} is not supported", "use set_false_path on the other edge")
    if value not in _VALUES:
        raise invalid(f"the value must be 0, 1, zero or one, not {quoted(value)}")
    _hold_constant(draft, call.arguments[1], _VALUES[value])


@COMMANDS.add("set_logic_zero set_logic_one set_logic_dc", "ports")
def set_logic(draft: Draft, call: Call) -> None:
    _hold_constant(draft, call.arguments[0], _VALUES.get(draft.command.removeprefix("set_logic_"), math.nan))


@COMMANDS.add("unset_case_analysis remove_case_analysis", "pins")
def unset_case_analysis(draft: Draft, call: Call) -> None:
    _hold_constant(draft, call.arguments[0], math.nan)


def _switch(draft: Draft) -> float:
    return math.nan if draft.command.startswith("unset_") else 1.0


@COMMANDS.add("set_disable_timing unset_disable_timing", "-from= -to= objects")
def set_disable_timing(draft: Draft, call: Call) -> None:
    kinds = (ObjectKind.INSTANCE, ObjectKind.PORT, *PINS, ObjectKind.LIBRARY_CELL, ObjectKind.LIBRARY_PIN)
    found = draft.objects(call.arguments[0], *kinds)
    pins = joined([draft.connections.leaf_pins(found), _pins_of_library_pins(draft, found)])
    if len(pins) and call.options:
        raise invalid("-from and -to go with cells, not with pins or ports")
    draft.disabled_pins.assign(pins, _switch(draft), draft.here)

    of_cells = instances_of_library_cells(draft, call, found[ObjectKind.LIBRARY_CELL])
    instances = joined([found[ObjectKind.INSTANCE], of_cells])
    draft.count(len(pins) + len(instances))
    cells = draft.design.instance_cell[instances]
    for cell in unique(cells).tolist():
        for from_pin in _pin_names(draft, cell, call.options.get("-from")):
            for to_pin in _pin_names(draft, cell, call.options.get("-to")):
                overlay = draft.disabled_arcs.setdefault((from_pin, to_pin), Overlay())
                overlay.assign(instances[cells == cell], _switch(draft), draft.here)


def _pins_of_library_pins(draft: Draft, found: Objects) -> Ints:
    draft.depends_on_cells |= ObjectKind.LIBRARY_PIN in found.ids
    design = draft.design
    lists = []
    for cell, index in draft.finder.library_pins(found[ObjectKind.LIBRARY_PIN]):
        for number, used in enumerate(design.cells):
            if (used.library, used.name) == (cell.library, cell.name):
                first_pins = design.pin_start[:-1][design.instance_cell == number]
                lists.append(first_pins + used.pin_index[cell.pins[index].name])
    return joined(lists)


def _pin_names(draft: Draft, cell_index: int, word: str | None) -> list[str | None]:
    """The pins, or the bits of the buses, that -from or -to names on a cell."""
    if word is None:
        return [None]
    cell = draft.design.cells[cell_index]
    names: list[str | None] = []
    for name in _local_names(draft, word):
        if name not in cell.pin_index and name not in cell.buses:
            raise invalid(f"the cell {cell.name} has no pin {quoted(name)}")
        names += [cell.pins[index].name for index in cell.buses[name]] if name in cell.buses else [name]
    return names


def _local_names(draft: Draft, text: str) -> list[str]:
    """Names as they are, and the pins that a query returned by their names on the cell."""
    if not split_handles(text)[0]:
        return [unescaped(word) for word in flatten(text)] or [text]
    found = draft.objects(text, ObjectKind.PIN, ObjectKind.LIBRARY_PIN)
    return [name for kind, ids in found.ids.items() for name in draft.finder.local_names(kind, ids)]


@COMMANDS.add(
    "set_disable_clock_gating_check unset_disable_clock_gating_check "
    "set_disable_inferred_clock_gating unset_disable_inferred_clock_gating",
    "objects",
)
def set_disable_clock_gating_check(draft: Draft, call: Call) -> None:
    found = draft.objects(call.arguments[0], ObjectKind.INSTANCE, ObjectKind.PIN, ObjectKind.LIBRARY_CELL)
    of_cells = instances_of_library_cells(draft, call, found[ObjectKind.LIBRARY_CELL])
    instances = joined([found[ObjectKind.INSTANCE], of_cells])
    pins = joined([found[ObjectKind.PIN], draft.connections.instance_pins(instances)])
    draft.count(len(pins))
    draft.ungated_pins.assign(pins, _switch(draft), draft.here)
