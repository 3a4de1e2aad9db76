"""The properties of objects, for `-filter` and `get_property`."""

from collections.abc import Callable, Sequence

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import NO_CLOCK, Clock
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Variable
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.design.liberty.registers import register_of
from atlas_cli.core.timing.design.waveforms import Waveform, derive
from atlas_cli.core.timing.lowering.tables import value_at
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import CELLS, ObjectKind, Objects
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.core.timing.sdc.queries.clock_reach import clocks_reaching
from atlas_cli.core.timing.sdc.words import quoted, unsupported

Value = str | bool | float
DIRECTIONS = ("direction", "port_direction", "pin_direction")
DIRECTION_NAMES = [{Direction.INOUT: "bidirect"}.get(way, way.name.lower()) for way in Direction]


@frozen(eq=False)
class PropertyValues:
    """Object i has `values[rows[i]]`, so that a test runs once per kind of cell, not once per instance."""

    values: Sequence[Value]
    rows: Ints

    @classmethod
    def of(cls, values: Sequence[Value]) -> "PropertyValues":
        return cls(values, np.arange(len(values), dtype=np.int32))


def _follows(cell: Cell, sense: Sense) -> bool:
    directions = sorted(pin.direction for pin in cell.pins)
    function = next((pin.function for pin in cell.pins if pin.function), None)
    if directions != [Direction.INPUT, Direction.OUTPUT] or not function or len(function.variables) != 1:
        return False
    return function.sense(function.variables[0], {}) == sense


def _is_register_clock(cell: Cell, index: int) -> bool:
    register = register_of(cell)
    return register is not None and index in register.clock_pins


def _intrinsic_delay(cell: Cell, pin: int) -> float:
    """The slowest arc's delay into no load."""
    tables = (table for arc in cell.arcs if arc.target == pin for table in arc.delay if table)
    return max((value_at(table, 0.0) for table in tables), default=0.0)


def _drive_resistance(cell: Cell, pin: int) -> float:
    """The slowest arc's slew over its load, at the largest load of its table."""
    tables = (table for arc in cell.arcs if arc.target == pin for table in arc.slew if table)
    loads = (
        (t, float(t.axes[t.variables.index(Variable.LOAD)][-1]))
        for t in tables
        if Variable.LOAD in t.variables
    )
    return max((value_at(table, 0.0, load) / load for table, load in loads if load > 0), default=0.0)


OF_CELL: dict[str, Callable[[Cell], Value]] = {
    "ref_name": lambda cell: cell.name,
    "cell": lambda cell: cell.name,
    "liberty_cell": lambda cell: cell.name,
    "filename": lambda cell: cell.file,
    "area": lambda cell: cell.area,
    "is_sequential": lambda cell: bool(cell.storage or cell.state_table or register_of(cell)),
    "is_buffer": lambda cell: _follows(cell, Sense.POSITIVE),
    "is_inverter": lambda cell: _follows(cell, Sense.NEGATIVE),
    "is_clock_gate": lambda cell: cell.clock_gating is not None,
    "is_integrated_clock_gating_cell": lambda cell: cell.clock_gating is not None,
    "is_macro": lambda cell: cell.is_macro,
    "is_memory": lambda cell: cell.is_memory,
    "dont_use": lambda cell: cell.dont_use,
    "is_black_box": lambda cell: cell.is_black_box,
}
_OF_CELL_PIN: dict[str, Callable[[Cell, int], Value]] = {
    "lib_pin_name": lambda cell, index: cell.pins[index].name,
    "is_clock_pin": lambda cell, index: cell.pins[index].is_clock or _is_register_clock(cell, index),
    "is_register_clock": _is_register_clock,
    **dict.fromkeys(DIRECTIONS, lambda cell, index: DIRECTION_NAMES[cell.pins[index].direction]),
}
_OF_DRIVER = {"drive_resistance": _drive_resistance, "intrinsic_delay": _intrinsic_delay}
_OF_CLOCK: dict[str, Callable[[Draft, Clock], Value]] = {
    "period": lambda draft, clock: _waveform(draft, clock)[0] / draft.units.time_ns,
    "sources": lambda draft, clock: _sources(draft, clock).handles,
    "is_generated": lambda draft, clock: clock.generation is not None,
    "is_virtual": lambda draft, clock: not len(clock.pins),
    "is_propagated": lambda draft, clock: clock.propagated,
}


def _sources(draft: Draft, clock: Clock) -> Objects:
    is_port = clock.pins < draft.design.port_count
    return Objects({ObjectKind.PORT: clock.pins[is_port], ObjectKind.PIN: clock.pins[~is_port]})


def _waveform(draft: Draft, clock: Clock) -> Waveform:
    chain = []
    while generation := clock.generation:
        chain.append(generation)
        named = {generation.master} if generation.master != NO_CLOCK else draft.clocks_at[generation.source]
        master = draft.clocks[min(named)] if len(named) == 1 else None
        if master is None or len(chain) > len(draft.clocks):
            raise unsupported(f"the master of {clock.name} is not known yet", "give it a -master_clock")
        clock = master
    waveform = clock.period, clock.edges
    for generation in reversed(chain):
        waveform = derive(generation, *waveform)
    return waveform


def column(draft: Draft, kind: ObjectKind, ids: Ints, name: str) -> PropertyValues:
    if name == "full_name":
        return PropertyValues.of(draft.finder.full_names(kind, ids))
    if name == "name" or (name, kind) == ("lib_pin_name", ObjectKind.BOUNDARY):
        return PropertyValues.of(draft.finder.local_names(kind, ids))
    if name == "is_hierarchical":
        return PropertyValues([kind in (ObjectKind.SCOPE, ObjectKind.BOUNDARY)], np.zeros_like(ids))
    if kind == ObjectKind.LIBRARY and name == "filename":
        return PropertyValues.of([draft.design.libraries[library].file for library in ids.tolist()])
    if kind == ObjectKind.CLOCK and name in _OF_CLOCK:
        return PropertyValues.of([_OF_CLOCK[name](draft, draft.clock(clock)) for clock in ids.tolist()])
    if kind in (*CELLS, ObjectKind.LIBRARY_CELL) and name in OF_CELL:
        return _cell_column(draft, kind, ids, name)
    if kind in (ObjectKind.PORT, ObjectKind.PIN) and name in ("clocks", "is_clock"):
        clocks = _clocks_column(draft, ids)
        return clocks if name == "clocks" else PropertyValues([*map(bool, clocks.values)], clocks.rows)
    if kind == ObjectKind.LIBRARY_PIN and name in ("capacitance", "pin_capacitance"):
        pins = (cell.pins[index] for cell, index in draft.finder.library_pins(ids))
        # Rounded, so that a value comes back as the library wrote it.
        return PropertyValues.of(
            [round(float(np.max(pin.capacitance)) / draft.units.capacitance_pf, 12) for pin in pins]
        )
    if kind == ObjectKind.LIBRARY_PIN and name in _OF_DRIVER:
        unit = draft.units.resistance_kohm if name == "drive_resistance" else draft.units.time_ns
        return PropertyValues.of(
            [_OF_DRIVER[name](cell, pin) / unit for cell, pin in draft.finder.library_pins(ids)]
        )
    if found := _pin_column(draft, kind, ids, name):
        return found
    raise unsupported(
        f"the property {quoted(name)} of a {kind.noun} is not supported", "see docs/constraints.md"
    )


def _clocks_column(draft: Draft, pins: Ints) -> PropertyValues:
    reaching = clocks_reaching(draft, pins)
    hits = np.array(list(reaching.values()), np.bool_).reshape(len(reaching), len(pins))
    sets, rows = np.unique(hits.T, axis=0, return_inverse=True)
    clocks = as_ids(list(reaching))
    return PropertyValues([Objects({ObjectKind.CLOCK: clocks[each]}).handles for each in sets], as_ids(rows))


def _cell_column(draft: Draft, kind: ObjectKind, ids: Ints, name: str) -> PropertyValues:
    design, read = draft.design, OF_CELL[name]
    if kind == ObjectKind.LIBRARY_CELL:
        return PropertyValues.of([read(draft.finder.library_cell(cell)) for cell in ids.tolist()])
    if kind == ObjectKind.SCOPE:
        modules = [read(Cell(module, pins=())) for module in design.hierarchy.module_names]
        return PropertyValues(modules, design.hierarchy.scope_module[ids])
    draft.depends_on_cells = True
    used, rows = np.unique(design.instance_cell[ids], return_inverse=True)
    return PropertyValues([read(design.cells[cell]) for cell in used.tolist()], as_ids(rows))


def _pin_column(draft: Draft, kind: ObjectKind, ids: Ints, name: str) -> PropertyValues | None:
    design = draft.design
    if kind in (ObjectKind.PORT, ObjectKind.BOUNDARY):
        directions = design.port_direction if kind == ObjectKind.PORT else design.hierarchy.boundary_direction
        if name in DIRECTIONS:
            return PropertyValues(DIRECTION_NAMES, as_ids(directions[ids]))
        if name in _OF_CELL_PIN and kind == ObjectKind.BOUNDARY:
            return PropertyValues([False], np.zeros_like(ids))
    if name not in _OF_CELL_PIN or kind not in (ObjectKind.PIN, ObjectKind.LIBRARY_PIN):
        return None
    read = _OF_CELL_PIN[name]
    if kind == ObjectKind.LIBRARY_PIN:
        return PropertyValues.of([read(cell, index) for cell, index in draft.finder.library_pins(ids)])
    draft.depends_on_cells |= name.startswith("is_")
    used, rows = np.unique(design.pin_cell_pin[ids], return_inverse=True)
    cells = np.searchsorted(design.cell_pin_start, used, side="right") - 1
    indices = used - design.cell_pin_start[cells]
    return PropertyValues(
        [read(design.cells[c], k) for c, k in zip(cells, indices.tolist(), strict=True)], as_ids(rows)
    )
