"""The linked design: Q ports, I leaf instances, P pins and N nets, and the hierarchy they came from."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cached_property

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.netlist.names import Names

UNCONNECTED = -1  # in place of a net or a segment
NOT_CONSTANT = -1  # in net_constant and segment_constant


class SegmentForm(IntEnum):
    """How Verilog spells a segment. The name alone does not tell bit 3 of a bus `a` from a wire `\\a[3] `."""

    SCALAR = 0
    BUS_BIT = 1
    LITERAL = 2  # 1'b0 or 1'b1 in a connection


@frozen(eq=False)
class Hierarchy:
    """S scopes, their H boundary pins, and G segments.

    A scope is an instance of a module; scope 0 is the top. Scopes, leaf instances and segments are
    numbered depth first. A segment is one bit of a wire as one scope names it; ports and `assign`
    join segments into a net.
    """

    module_names: tuple[str, ...]
    module_files: tuple[str, ...]
    scope_names: Names  # [S] full paths; the top's is empty
    scope_module: Ints  # [S]
    boundary_names: Names  # [H] full paths, such as `core/alu/a[3]`; the top's ports are not here
    boundary_scope: Ints  # [H] never decreasing
    boundary_direction: Codes  # [H]
    boundary_inside: Ints  # [H] segment
    boundary_outside: Ints  # [H] segment of the parent scope, or UNCONNECTED
    segment_names: Names  # [G] full paths
    segment_scope: Ints  # [G]
    segment_form: Codes  # [G] a SegmentForm
    segment_constant: Codes  # [G] 0 or 1 where its own module ties it, else NOT_CONSTANT
    segment_alias: Ints  # [G] the first segment of the same scope that `assign` joins it to, or itself
    segment_net: Ints  # [G]
    pin_segment: Ints  # [P] or UNCONNECTED
    power_segment: Ints  # of each connected power pin of a black box; those are not among the P pins

    def boundaries_on(self, net: int) -> Ints:
        boundaries, nets = self._boundaries_by_net
        first, last = np.searchsorted(nets, np.array([net, net + 1], np.int32))
        return boundaries[first:last]

    @cached_property
    def _boundaries_by_net(self) -> tuple[Ints, Ints]:
        nets = self.segment_net[self.boundary_inside]
        return np.argsort(nets, kind="stable").astype(np.int32), np.sort(nets)


@frozen(eq=False)
class BlackBox:
    """A kind of instance that no library describes."""

    cell: int  # in `Design.cells`
    count: int
    first_instance: int
    is_connected: bool  # to a signal; fill and tap cells have power pins at most


@frozen(eq=False)
class Design:
    """Pins 0 up to Q are the bits of the top's ports. Then come the instances' pins, connected or not."""

    name: str
    libraries: tuple[Library, ...]
    cells: tuple[Cell, ...]  # those in use, black boxes included
    port_names: Names  # [Q] such as `data[3]`
    port_direction: Codes  # [Q]
    instance_names: Names  # [I] full paths
    instance_cell: Ints  # [I]
    instance_scope: Ints  # [I]
    instance_line: Ints  # [I]
    pin_start: Ints  # [I+1] pin k of the cell of instance i is pin_start[i] + k
    pin_net: Ints  # [P] or UNCONNECTED
    net_segment: Ints  # [N] the segment that names the net: the first, which is a highest one
    net_constant: Codes  # [N] 0 or 1 where the netlist itself ties it, else NOT_CONSTANT
    hierarchy: Hierarchy

    @property
    def port_count(self) -> int:
        return len(self.port_direction)

    @property
    def instance_count(self) -> int:
        return len(self.instance_cell)

    @property
    def pin_count(self) -> int:
        return len(self.pin_net)

    @property
    def net_count(self) -> int:
        return len(self.net_constant)

    @cached_property
    def pin_instance(self) -> Ints:
        """[P], -1 for a port."""
        counts = np.diff(self.pin_start, prepend=0)
        return np.repeat(np.arange(-1, self.instance_count, dtype=np.int32), counts)

    @cached_property
    def cell_pin_start(self) -> Ints:
        """[cells+1] where each cell begins when the pins of all `cells` are numbered in a row."""
        return np.cumsum([0, *(len(cell.pins) for cell in self.cells)], dtype=np.int32)

    @cached_property
    def pin_cell_pin(self) -> Ints:
        """[P] each pin's number in that row, -1 for a port: it spreads any fact about cell pins."""
        shifts = np.append(np.int32(0), self.cell_pin_start[self.instance_cell] - self.pin_start[:-1])
        numbers: Ints = np.repeat(shifts, np.diff(self.pin_start, prepend=0))
        numbers += np.arange(self.pin_count, dtype=np.int32)
        numbers[: self.port_count] = -1
        return numbers

    @cached_property
    def pin_direction(self) -> Codes:
        """[P] as declared, so an input port is an INPUT although it drives its net."""
        directions = np.array([pin.direction for cell in self.cells for pin in cell.pins], np.int8)
        return np.concatenate([self.port_direction, directions.take(self.pin_cell_pin[self.port_count :])])

    @cached_property
    def black_boxes(self) -> tuple[BlackBox, ...]:
        is_box = np.array([cell.is_black_box for cell in self.cells], bool)
        instances = np.flatnonzero(is_box[self.instance_cell])
        if not len(instances):
            return ()
        cells, firsts, counts = np.unique(
            self.instance_cell[instances], return_index=True, return_counts=True
        )
        wired = self.pin_instance[(self.pin_direction == Direction.UNKNOWN) & (self.pin_net != UNCONNECTED)]
        is_connected = np.isin(cells, self.instance_cell[wired])
        return tuple(
            map(BlackBox, *(each.tolist() for each in (cells, counts, instances[firsts], is_connected)))
        )

    def drives(self) -> Flags:
        """[P] whether the pin can drive its net."""
        return self._faces(port=Direction.INPUT, cell=Direction.OUTPUT)

    def receives(self) -> Flags:
        """[P] whether the pin listens to its net. An inout both drives and receives."""
        return self._faces(port=Direction.OUTPUT, cell=Direction.INPUT)

    def _faces(self, port: Direction, cell: Direction) -> Flags:
        faces: Flags = self.pin_direction == cell
        faces[: self.port_count] = self.port_direction == port
        faces |= self.pin_direction == Direction.INOUT
        return faces

    def cell_pin_capacitance(self) -> Reals:
        """[cell pins+1, 2, 2], to be indexed by `pin_cell_pin`; the last row is the zero of a port."""
        rows = [pin.capacitance for cell in self.cells for pin in cell.pins]
        return np.array([*rows, ((0, 0), (0, 0))], np.float64)

    def marked_pins(self, pins_of: Callable[[Cell], Iterable[int]]) -> Flags:
        """[P] true at each instance's pins that `pins_of` chooses, by their indices, among its cell's."""
        is_chosen = np.zeros(self.cell_pin_start[-1] + 1, np.bool_)  # the last is for ports
        starts = zip(self.cell_pin_start.tolist(), self.cells, strict=False)
        is_chosen[[start + pin for start, cell in starts for pin in pins_of(cell)]] = True
        return is_chosen[self.pin_cell_pin] if is_chosen.any() else np.zeros(self.pin_count, np.bool_)

    def cell_of(self, instance: int) -> Cell:
        return self.cells[int(self.instance_cell[instance])]

    def pin_name(self, pin: int) -> str:
        if pin < self.port_count:
            return self.port_names[pin]
        instance = int(np.searchsorted(self.pin_start, np.int32(pin), side="right")) - 1
        cell_pin = self.cell_of(instance).pins[pin - int(self.pin_start[instance])]
        return f"{self.instance_names[instance]}/{cell_pin.name}"

    def find_pin(self, name: str) -> int:
        """The port, or the pin of a leaf instance, with exactly this name; else -1."""
        path, _, pin_name = name.rpartition("/")
        instance = self.instance_names.find(path) if path else -1
        index = self.cell_of(instance).pin_index.get(pin_name) if instance >= 0 else None
        return self.port_names.find(name) if index is None else int(self.pin_start[instance]) + index

    def net_name(self, net: int) -> str:
        return self.hierarchy.segment_names[int(self.net_segment[net])]

    def find_net(self, name: str) -> int:
        """The net that any scope calls by exactly this name; else -1."""
        segment = self.hierarchy.segment_names.find(name)
        return int(self.hierarchy.segment_net[segment]) if segment >= 0 else -1

    def pins_on(self, net: int) -> Ints:
        pins, start = self._pins_by_net
        return pins[start[net] : start[net + 1]]

    @cached_property
    def _pins_by_net(self) -> tuple[Ints, Ints]:
        pins = np.argsort(self.pin_net, kind="stable").astype(np.int32)
        return pins, np.bincount(self.pin_net + 1, minlength=self.net_count + 1).cumsum(dtype=np.int32)

    def place_of(self, instance: int) -> str:
        """`file:line` of a leaf instance, for messages."""
        module = int(self.hierarchy.scope_module[self.instance_scope[instance]])
        return f"{self.hierarchy.module_files[module]}:{self.instance_line[instance]}"
