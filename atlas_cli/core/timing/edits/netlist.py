"""A linked design that can be changed in small steps, and changed back.

Nothing is ever renumbered, because constraints and parasitics name pins, instances and nets by number. What
is deleted stays behind with no name and no connection.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Pin
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED, Design, SegmentForm
from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names
from atlas_cli.core.timing.edits.columns import Column, KeyColumn, NameColumn
from atlas_cli.core.timing.edits.log import Edit

_OF_DESIGN = (
    "instance_names instance_cell instance_scope instance_line pin_start pin_net net_segment net_constant"
)
_OF_SEGMENTS = (
    "segment_names segment_scope segment_form segment_constant segment_alias segment_net pin_segment"
)
_OF_BOUNDARIES = "boundary_scope boundary_direction boundary_inside boundary_outside"


class EditedNetlist:
    """Its columns are the arrays of `Design` and `Hierarchy`. Only `put` and its like change them."""

    def __init__(self, design: Design) -> None:
        self.original = design
        self.log: list[Edit] = []
        self.loads: dict[int, float] = {}  # the wire capacitance that edits have given to nets
        self.cells = list(design.cells)
        self.port_count = design.port_count
        tree = design.hierarchy
        self.instance_names, self.instance_cell = (
            NameColumn(design.instance_names),
            Column(design.instance_cell),
        )
        self.instance_scope, self.instance_line = Column(design.instance_scope), Column(design.instance_line)
        self.pin_start, self.pin_instance = Column(design.pin_start), Column(design.pin_instance)
        self.pin_net, self.pin_segment = KeyColumn(design.pin_net), Column(tree.pin_segment)
        self.net_segment, self.net_constant = Column(design.net_segment), Column(design.net_constant)
        self.segment_names, self.segment_net = NameColumn(tree.segment_names), KeyColumn(tree.segment_net)
        self.segment_scope, self.segment_form = Column(tree.segment_scope), Column(tree.segment_form)
        self.segment_constant, self.segment_alias = Column(tree.segment_constant), Column(tree.segment_alias)
        self.boundary_names, self.boundary_scope = (
            NameColumn(tree.boundary_names),
            Column(tree.boundary_scope),
        )
        self.boundary_direction = Column(tree.boundary_direction)
        self.boundary_inside = KeyColumn(tree.boundary_inside)
        self.boundary_outside = KeyColumn(tree.boundary_outside)
        self._cell_numbers = {cell: number for number, cell in enumerate(self.cells)}
        self._undo: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._design: Design | None = design

    @property
    def design(self) -> Design:
        """As it is now, frozen. It takes a copy of each column that has changed."""
        if self._design is None:
            tree = self.original.hierarchy
            tree = replace(tree, **self._frozen(_OF_SEGMENTS), **self._boundaries())
            self._design = replace(
                self.original, cells=tuple(self.cells), hierarchy=tree, **self._frozen(_OF_DESIGN)
            )
        return self._design

    def _frozen(self, names: str) -> dict[str, Any]:
        return {name: getattr(self, name).frozen() for name in names.split()}

    def _boundaries(self) -> dict[str, Any]:
        """They are kept in the order of their scopes, so these alone get new numbers when one is added."""
        columns = self._frozen(_OF_BOUNDARIES)
        names: Names = self.boundary_names.frozen()
        if len(names) > len(self.original.hierarchy.boundary_names):
            order = columns["boundary_scope"].argsort(kind="stable")
            columns, names = {name: column[order] for name, column in columns.items()}, names.take(order)
        return columns | {"boundary_names": names}

    def cell_of(self, instance: int) -> Cell:
        cell: Cell = self.cells[self.instance_cell[instance]]
        return cell

    def pins_of(self, instance: int) -> range:
        start = self.pin_start.values.item
        return range(start(instance), start(instance + 1))

    def pins_on(self, net: int) -> list[int]:
        """In increasing order. The list changes with the netlist."""
        return self.pin_net.rows_with(net)

    def cell_pin(self, pin: int) -> Pin:
        instance = self.pin_instance[pin]
        found: Pin = self.cell_of(instance).pins[pin - self.pin_start[instance]]
        return found

    def direction(self, pin: int) -> Direction:
        """As its net sees it, so a port that brings a signal in is an output."""
        if pin >= self.port_count:
            return self.cell_pin(pin).direction
        declared = Direction(self.original.port_direction.item(pin))
        return {Direction.INPUT: Direction.OUTPUT, Direction.OUTPUT: Direction.INPUT}.get(declared, declared)

    def drivers(self, net: int) -> list[int]:
        return [
            pin for pin in self.pins_on(net) if self.direction(pin) in (Direction.OUTPUT, Direction.INOUT)
        ]

    def sinks(self, net: int) -> list[int]:
        """The pins that only listen to the net."""
        return [pin for pin in self.pins_on(net) if self.direction(pin) == Direction.INPUT]

    def scope_of(self, pin: int) -> int:
        scope: int = 0 if pin < self.port_count else self.instance_scope[self.pin_instance[pin]]
        return scope

    def pin_name(self, pin: int) -> str:
        if pin < self.port_count:
            return self.original.port_names[pin]
        return f"{self.instance_names[self.pin_instance[pin]]}/{self.cell_pin(pin).name}"

    def net_name(self, net: int) -> str:
        return self.segment_names[self.net_segment[net]]

    def find_pin(self, name: str) -> int:
        """The port, or the pin of a leaf instance, with exactly this name; else -1."""
        path, _, pin_name = name.rpartition("/")
        instance = self.instance_names.find(path) if path else -1
        index = self.cell_of(instance).pin_index.get(pin_name) if instance >= 0 else None
        return self._port_names.find(name) if index is None else int(self.pin_start[instance]) + index

    def find_net(self, name: str) -> int:
        """The net that any scope calls by exactly this name; else -1."""
        segment = self.segment_names.find(name)
        return int(self.segment_net[segment]) if segment >= 0 else -1

    @cached_property
    def _port_names(self) -> NameColumn:
        return NameColumn(self.original.port_names)

    @cached_property
    def scope_names(self) -> NameColumn:
        return NameColumn(self.original.hierarchy.scope_names)

    @cached_property
    def bus_names(self) -> frozenset[str]:
        tree = self.original.hierarchy
        bits = tree.segment_names.take((tree.segment_form == SegmentForm.BUS_BIT).nonzero()[0])
        return frozenset(bit.rpartition("[")[0] for bit in bits.tolist())

    def path_in(self, scope: int, name: str) -> str:
        return f"{self.scope_names.path(scope)}{DIVIDER}{name}" if scope else name

    # Each change below notes how it is undone.

    def mark(self) -> int:
        return len(self._undo)

    def undo_to(self, mark: int) -> None:
        while len(self._undo) > mark:
            step, arguments = self._undo.pop()
            step(*arguments)
            self._design = None

    def record(self, edit: Edit) -> None:
        self.log.append(edit)
        self._undo.append((self.log.pop, ()))

    def put(self, column: Column, row: int, value: int) -> None:
        self._undo.append((column.__setitem__, (row, column[row])))
        column[row], self._design = value, None

    def set_load(self, net: int, capacitance: float | None) -> None:
        self._undo.append((self._store_load, (net, self.loads.get(net))))
        self._store_load(net, capacitance)

    def _store_load(self, net: int, capacitance: float | None) -> None:
        if capacitance is None:
            self.loads.pop(net, None)
        else:
            self.loads[net] = capacitance

    def set_cell(self, instance: int, cell: Cell) -> None:
        self.put(self.instance_cell, instance, self._cell_number(cell))

    def attach(self, pin: int, segment: int) -> None:
        """With UNCONNECTED, it takes the pin off its net."""
        self.put(self.pin_segment, pin, segment)
        self.put(self.pin_net, pin, UNCONNECTED if segment == UNCONNECTED else self.segment_net[segment])

    def add_instance(self, scope: int, name: str, cell: Cell) -> int:
        instance, pins = len(self.instance_cell), len(cell.pins)
        self._add_name(self.instance_names, self.path_in(scope, name))
        self._add(self.instance_cell, [self._cell_number(cell)])
        self._add(self.instance_scope, [scope])
        self._add(self.instance_line, [0])
        self._add(self.pin_start, [len(self.pin_net) + pins])
        self._add(self.pin_instance, [instance] * pins)
        self._add(self.pin_net, [UNCONNECTED] * pins)
        self._add(self.pin_segment, [UNCONNECTED] * pins)
        return instance

    def add_net(self, scope: int, name: str) -> int:
        net = len(self.net_segment)
        self._add(self.net_constant, [NOT_CONSTANT])
        self._add(self.net_segment, [self.add_segment(scope, name, net)])
        return net

    def add_segment(self, scope: int, name: str, net: int) -> int:
        segment = len(self.segment_net)
        self._add_name(self.segment_names, self.path_in(scope, name))
        self._add(self.segment_scope, [scope])
        self._add(self.segment_form, [SegmentForm.SCALAR])
        self._add(self.segment_constant, [NOT_CONSTANT])
        self._add(self.segment_alias, [segment])
        self._add(self.segment_net, [net])
        return segment

    def add_boundary(self, inside: int, outside: int, direction: Direction) -> None:
        """A new port of the scope of `inside`, named as that segment is."""
        self._add_name(self.boundary_names, self.segment_names.path(inside))
        self._add(self.boundary_scope, [self.segment_scope[inside]])
        self._add(self.boundary_direction, [direction])
        self._add(self.boundary_inside, [inside])
        self._add(self.boundary_outside, [outside])

    def delete_name(self, names: NameColumn, row: int) -> None:
        self._undo.append((names.set_deleted, (row, False)))
        names.set_deleted(row, True)
        self._design = None

    def move_segments(self, segments: Iterable[int], net: int) -> None:
        """They take their pins along to that net."""
        moved = set(segments)
        for old in {self.segment_net[segment] for segment in moved}:
            for pin in [pin for pin in self.pins_on(old) if self.pin_segment[pin] in moved]:
                self.put(self.pin_net, pin, net)
        for segment in moved:
            self.put(self.segment_net, segment, net)

    def _add(self, column: Column, rows: list[int]) -> None:
        self._undo.append((column.resize, (len(column),)))
        column.extend(rows)
        self._design = None

    def _add_name(self, names: NameColumn, path: str) -> None:
        names.append(path)
        self._undo.append((names.pop, ()))

    def _cell_number(self, cell: Cell) -> int:
        if (number := self._cell_numbers.get(cell)) is None:
            number = self._cell_numbers[cell] = len(self.cells)
            self.cells.append(cell)
            self._undo.append((self._forget_last_cell, ()))
        return number

    def _forget_last_cell(self) -> None:
        del self._cell_numbers[self.cells.pop()]
