"""Which library cells can take each other's place."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import product
from statistics import mode
from string import digits

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell, Direction
from atlas_cli.core.timing.design.liberty.library import Library, find_cell
from atlas_cli.core.timing.design.liberty.logic import Function, Sense
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.codes import CORNERS_DIFFER
from atlas_cli.core.timing.lowering.connecting.cells import review_arcs

_REMEMBERED = 1 << 13  # cells, or pairs of them
_MOST_TABULATED = 10  # variables; a function of more is compared as it is written


class Catalogue:
    """The cells of one corner's libraries. Where libraries repeat a cell, the first one counts."""

    def __init__(self, libraries: Sequence[Library], corner: str = "") -> None:
        self.libraries, self._corner = tuple(libraries), corner
        self._named: dict[str, Cell] = {}
        self._counterparts: dict[Cell, Cell] = {}
        self._families: dict[Hashable, list[Cell]] | None = None

    def __iter__(self) -> Iterator[Cell]:
        """Those that can be timed."""
        for name in dict.fromkeys(name for library in self.libraries for name in library.cells):
            with suppress(AtlasError):
                yield self.named(name)

    def __contains__(self, name: str) -> bool:
        return any(name in library.cells for library in self.libraries)

    def named(self, name: str) -> Cell:
        """It refuses a cell that could not be timed."""
        if (cell := self._named.get(name)) is None:
            if (cell := find_cell(self.libraries, name)) is None:
                where = f" of the corner {self._corner}" if self._corner else ""
                raise AtlasError(USAGE, f"no library{where} has a cell {name!r}")
            review_arcs([cell])
            self._named[name] = cell
        return cell

    def equivalents(self, cell: Cell) -> list[Cell]:
        """The cells with its pins and its logic, by increasing area."""
        if self._families is None:
            self._families = {}
            for each in sorted(self, key=lambda each: (each.area, each.name)):
                self._families.setdefault(_family(each), []).append(each)
        return self._families.get(_family(cell), [cell])

    def buffers(self) -> list[Cell]:
        """By increasing area. Level shifters and others with unusual supplies are left out."""
        buffers = sorted(filter(buffer_pins, self), key=lambda cell: (cell.area, cell.name))
        supplies = [frozenset(cell.power_pins) for cell in buffers]
        return [cell for cell, own in zip(buffers, supplies, strict=True) if own == mode(supplies)]

    def counterpart(self, cell: Cell) -> Cell:
        """The cell of the same name here, with its pins in the order of `cell`."""
        if (found := self._counterparts.get(cell)) is None:
            found = self._counterparts[cell] = cell if cell.is_black_box else self._find_counterpart(cell)
        return found

    def _find_counterpart(self, cell: Cell) -> Cell:
        other = find_cell(self.libraries, cell.name)
        if other is None:
            message = f"no library of the corner {self._corner} has the cell {cell.name}"
            raise AtlasError(CORNERS_DIFFER, message, f"read {cell.file} or its like for that corner too")
        if unshared := sorted(cell.pin_index.keys() ^ other.pin_index.keys()):
            message = (
                f"{other.file}:{other.line}: {cell.name} differs from {cell.file} in the pin {unshared[0]}"
            )
            raise AtlasError(CORNERS_DIFFER, message, "time these corners in separate runs")
        return _reordered(other, tuple(cell.pin_index))

    def rebound(self, design: Design) -> Design:
        """The design under these libraries. Its pins keep their numbers, so its constraints still apply."""
        if self.libraries == design.libraries:
            return design
        return replace(design, libraries=self.libraries, cells=tuple(map(self.counterpart, design.cells)))


@lru_cache(maxsize=_REMEMBERED)
def in_pin_order(cell: Cell, model: Cell) -> Cell | None:
    """`cell` with its pins in the order of `model`; None unless they have the same names and directions."""
    pins = [{pin.name: pin.direction for pin in each.pins} for each in (cell, model)]
    return None if model.is_black_box or pins[0] != pins[1] else _reordered(cell, tuple(model.pin_index))


@lru_cache(maxsize=_REMEMBERED)
def _reordered(cell: Cell, names: tuple[str, ...]) -> Cell:
    if tuple(cell.pin_index) == names:
        return cell
    moved = [names.index(pin.name) for pin in cell.pins]

    def renumbered(arc: Arc) -> Arc:
        output = None if arc.related_output is None else moved[arc.related_output]
        return replace(arc, source=moved[arc.source], target=moved[arc.target], related_output=output)

    return replace(
        cell,
        pins=tuple(cell.pins[cell.pin_index[name]] for name in names),
        arcs=tuple(map(renumbered, cell.arcs)),
        buses={name: tuple(moved[pin] for pin in bits) for name, bits in cell.buses.items()},
    )


@lru_cache(maxsize=_REMEMBERED)
def buffer_pins(cell: Cell) -> tuple[int, int] | None:
    """A buffer's input and output, as indices into its pins. None for any other cell."""
    directions = [pin.direction for pin in cell.pins]
    if sorted(directions) != [Direction.INPUT, Direction.OUTPUT] or cell.storage:
        return None
    source, target = directions.index(Direction.INPUT), directions.index(Direction.OUTPUT)
    output = cell.pins[target]
    repeats = _truth(output.function, {}) == ((cell.pins[source].name,), (False, True))
    if output.function is None:
        repeats = {(arc.kind, arc.sense) for arc in cell.arcs} == {("combinational", Sense.POSITIVE)}
    return (source, target) if repeats and not output.three_state else None


def _family(cell: Cell) -> Hashable:
    """Where a library gives no functions, only the name tells an AND from an OR.

    Gates then count as equivalent if they have the same arcs, and names that differ only in a last number.
    A macro with no functions is like no other cell.
    """
    outputs = [pin for pin in cell.pins if pin.direction in (Direction.OUTPUT, Direction.INOUT)]
    if cell.clock_gating or (outputs and all(pin.function for pin in outputs) and not cell.state_table):
        return logic_of(cell), frozenset(cell.power_pins)  # a level shifter has another supply
    if cell.is_macro or not cell.arcs:
        return cell.name
    arcs = frozenset(
        (cell.pins[arc.source].name, cell.pins[arc.target].name, arc.kind, arc.sense) for arc in cell.arcs
    )
    return cell.name.rstrip(digits), logic_of(cell), arcs


@lru_cache(maxsize=_REMEMBERED)
def logic_of(cell: Cell) -> Hashable:
    """Equal for cells that have the same pins and compute the same, however their libraries write it."""
    states = _state_names(cell)
    pins = frozenset(
        (
            pin.name,
            pin.direction,
            _truth(pin.function, states),
            _truth(pin.three_state, states),
            pin.clock_gate_role,
        )
        for pin in cell.pins
    )
    storage = tuple(
        (each.is_latch, *(_truth(part, states) for part in (each.clock, each.data, each.clear, each.preset)))
        for each in cell.storage
    )
    return pins, storage, cell.state_table, cell.clock_gating


@lru_cache(maxsize=_REMEMBERED)
def matching_arcs(old: Cell, new: Cell) -> Mapping[Arc, Arc] | None:
    """Each arc's counterpart, if two cells with one order of pins differ only in their numbers."""
    (old_form, old_arcs), (new_form, new_arcs) = _timing_form(old), _timing_form(new)
    return dict(zip(old_arcs, new_arcs, strict=True)) if old_form == new_form else None


@lru_cache(maxsize=_REMEMBERED)
def _timing_form(cell: Cell) -> tuple[object, list[Arc]]:
    states = _state_names(cell)

    def form(arc: Arc) -> str:
        tables = (*arc.delay, *arc.slew, *arc.constraint, *arc.retain_delay, *arc.retain_slew)
        ends = arc.source, arc.target, arc.related_output
        return repr((ends, arc.kind, arc.sense, arc.mode, _truth(arc.when, states), [*map(bool, tables)]))

    forms = {arc: form(arc) for arc in cell.arcs}
    arcs = sorted(cell.arcs, key=forms.__getitem__)
    clocks = [(pin.is_clock, pin.pulse_start) for pin in cell.pins], cell.is_hardened
    return (logic_of(cell), clocks, cell.modes, cell.thresholds, [forms[arc] for arc in arcs]), arcs


def _state_names(cell: Cell) -> dict[str, str]:
    """Names for the state variables that do not depend on what the library calls them."""
    return {
        name: f" {number}.{side}"
        for number, each in enumerate(cell.storage)
        for side, name in enumerate(each.variables)
    }


def _truth(function: Function | None, renamed: Mapping[str, str]) -> Hashable:
    if function is None or len(function.variables) > _MOST_TABULATED:
        return function
    return _truth_table(function, tuple(renamed.get(name, name) for name in function.variables))


@lru_cache(maxsize=_REMEMBERED)
def _truth_table(function: Function, names: tuple[str, ...]) -> Hashable:
    order = [variable for _, variable in sorted(zip(names, function.variables, strict=True))]
    rows = product((False, True), repeat=len(order))
    return tuple(sorted(names)), tuple(function.value(dict(zip(order, row, strict=True))) for row in rows)
