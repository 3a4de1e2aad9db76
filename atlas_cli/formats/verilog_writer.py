"""A linked design as structural Verilog, with its hierarchy."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, groupby

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED, Design, SegmentForm
from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_BIT = re.compile(r"(.+)\[(-?\d+)\]")
_KEYWORD_TEXT = """
    always and assign automatic begin buf bufif0 bufif1 case casex casez cell cmos config deassign default
    defparam design disable edge else end endcase endconfig endfunction endgenerate endmodule endprimitive
    endspecify endtable endtask event for force forever fork function generate genvar highz0 highz1 if ifnone
    incdir include initial inout input instance integer join large liblist library localparam logic
    macromodule medium module nand negedge nmos nor noshowcancelled not notif0 notif1 or output parameter pmos
    posedge primitive pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent rcmos real realtime
    reg release repeat rnmos rpmos rtran rtranif0 rtranif1 scalared showcancelled signed small specify
    specparam strong0 strong1 supply0 supply1 table task time tran tranif0 tranif1 tri tri0 tri1 triand trior
    trireg unsigned use uwire vectored wait wand weak0 weak1 while wire wor xnor xor
"""
_KEYWORDS = frozenset(_KEYWORD_TEXT.split())
_DECLARED = {Direction.INPUT: "input", Direction.OUTPUT: "output", Direction.INOUT: "inout"}

Port = tuple[str, list[int]]  # a name that a connection uses, and the numbers of its bits, leftmost first


def verilog_modules(design: Design) -> Iterator[str]:
    """The text of each module, after those that it holds.

    Where edits have made the instances of a module differ, each kind gets a module of its own.
    """
    writer, tree = _Writer(design), design.hierarchy
    names = {*tree.module_names, *(cell.name for cell in design.cells)}
    known: dict[tuple[int, str], str] = {}
    used: set[int] = set()
    for scope in writer.children_first():
        module, body = int(tree.scope_module[scope]), writer.body(scope)
        if (module, body) not in known:
            name = tree.module_names[module]
            if module in used:
                name = next(each for number in count(1) if (each := f"{name}_eco{number}") not in names)
            used.add(module)
            names.add(name)
            known[module, body] = name
            yield f"module {identifier(name)} {body}endmodule\n"
        writer.module_of[scope] = known[module, body]


def identifier(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and name not in _KEYWORDS else f"\\{name} "


class _Writer:
    def __init__(self, design: Design) -> None:
        self._design, self._tree = design, design.hierarchy
        tree = design.hierarchy
        self.module_of: dict[int, str] = {}  # of the scopes that have been written
        self._segment_names, self._instance_names = (
            _locals(tree.segment_names),
            _locals(design.instance_names),
        )
        self._boundary_names, self._scope_names = _locals(tree.boundary_names), _locals(tree.scope_names)
        self._forms, self._pin_segment = tree.segment_form.tolist(), tree.pin_segment.tolist()
        self._spelt = list(map(_spelt, self._segment_names, self._forms))
        self._segments, self._instances = _by_owner(tree.segment_scope), _by_owner(design.instance_scope)
        self._boundaries = _by_owner(tree.boundary_scope)
        paths = tree.scope_names.paths()
        numbers = {path: scope for scope, path in enumerate(paths)}
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        for scope, path in enumerate(paths[1:], 1):
            self._children[numbers[path.rpartition(DIVIDER)[0]]].append(scope)
        self._cell_ports = [_cell_ports(cell) for cell in design.cells]
        self._is_driven = np.zeros(len(self._forms) + 1, np.bool_)
        self._is_driven[tree.pin_segment[design.drives()]] = True
        self._is_driven[tree.boundary_inside[tree.boundary_direction != Direction.OUTPUT]] = True
        self._is_driven[tree.boundary_outside[tree.boundary_direction != Direction.INPUT]] = True
        self._open_wires: list[str] = []

    def children_first(self) -> list[int]:
        order, pending = [], [0]
        while pending:
            order.append(pending.pop())
            pending += self._children[order[-1]]
        return order[::-1]

    def body(self, scope: int) -> str:
        """All of a module after its name."""
        segments = [each for each in self._segments[scope] if self._segment_names[each]]
        wires = dict(self._wires(segments))
        names, inside, directions = self._port_bits(scope)
        header = [
            self._header_entry(name, [inside[bit] for bit in bits], wires)
            for name, bits in self._ports(names, inside)
        ]
        declared = dict(zip(inside, directions, strict=True))
        self._open_wires = []
        instances = [*self._leaves(scope), *map(self._child, self._children[scope])]
        lines = ["(" + ",".join(f"\n  {entry}" for entry in header) + "\n);" if header else "();"]
        for name, bits in wires.items():
            kind = next((_DECLARED[Direction(declared[bit])] for bit in bits if bit in declared), "wire")
            lines.append(f"  {kind} {self._range(bits)}{identifier(name)};")
        lines += [f"  wire {name};" for name in self._open_wires]
        return "\n".join([*lines, *self._assignments(segments, declared), *instances, ""])

    def _wires(self, segments: list[int]) -> Iterator[tuple[str, list[int]]]:
        def wire_of(segment: int) -> str:
            name = self._segment_names[segment]
            return name.rpartition("[")[0] if self._forms[segment] == SegmentForm.BUS_BIT else name

        named = (each for each in segments if self._forms[each] != SegmentForm.LITERAL)
        return ((name, list(bits)) for name, bits in groupby(named, wire_of))

    def _range(self, bits: list[int]) -> str:
        if self._forms[bits[0]] == SegmentForm.SCALAR:
            return ""
        left, right = (self._segment_names[bit].rpartition("[")[2][:-1] for bit in (bits[0], bits[-1]))
        return f"[{left}:{right}] "

    def _port_bits(self, scope: int) -> tuple[list[str], list[int], list[int]]:
        """The name, the segment and the direction of each."""
        design, tree = self._design, self._tree
        if scope == 0:
            return (
                design.port_names.tolist(),
                self._pin_segment[: design.port_count],
                design.port_direction.tolist(),
            )
        rows = self._boundaries[scope]
        names = [self._boundary_names[row] for row in rows]
        return names, tree.boundary_inside[rows].tolist(), tree.boundary_direction[rows].tolist()

    def _ports(self, names: list[str], inside: list[int]) -> list[Port]:
        def port_of(bit: int) -> str:
            name, segment = names[bit], inside[bit]
            is_scalar = self._forms[segment] == SegmentForm.SCALAR and self._segment_names[segment] == name
            return name if is_scalar else _stem(name)

        return [(name, list(bits)) for name, bits in groupby(range(len(names)), port_of)]

    def _header_entry(self, name: str, segments: list[int], wires: dict[str, list[int]]) -> str:
        return (
            identifier(name) if wires.get(name) == segments else self._connection(identifier(name), segments)
        )

    def _assignments(self, segments: list[int], declared: dict[int, int]) -> Iterator[str]:
        """The design keeps no direction for `assign`, so the value comes from the side that is driven."""
        tree = self._tree
        tied = {
            each: level
            for each, level in zip(segments, tree.segment_constant[segments].tolist(), strict=True)
            if level != NOT_CONSTANT
        }
        groups = defaultdict(list)
        for segment, first in zip(segments, tree.segment_alias[segments].tolist(), strict=True):
            if segment != first:
                groups[first].append(segment)
        for segment, level in tied.items():
            if self._forms[segment] != SegmentForm.LITERAL:
                yield f"  assign {self._spelt[segment]} = 1'b{level};"
        for first, others in groups.items():
            group = [first, *others]
            source = max(
                group, key=lambda each: (each in tied, bool(self._is_driven[each]), each not in declared)
            )
            targets = (each for each in group if each != source and self._forms[each] != SegmentForm.LITERAL)
            yield from (f"  assign {self._spelt[each]} = {self._spelt[source]};" for each in targets)

    def _leaves(self, scope: int) -> Iterator[str]:
        design, instances = self._design, self._instances[scope]
        cells, firsts = design.instance_cell[instances].tolist(), design.pin_start[instances].tolist()
        for instance, cell, first in zip(instances, cells, firsts, strict=True):
            if name := self._instance_names[instance]:
                ports = (
                    (port, [self._pin_segment[first + pin] for pin in pins])
                    for port, pins in self._cell_ports[cell]
                )
                yield self._instance(design.cells[cell].name, name, ports)

    def _child(self, scope: int) -> str:
        names, inside, _ = self._port_bits(scope)
        outside = self._tree.boundary_outside[self._boundaries[scope]].tolist()
        ports = (
            (identifier(name), [outside[bit] for bit in bits]) for name, bits in self._ports(names, inside)
        )
        return self._instance(self.module_of[scope], self._scope_names[scope], ports)

    def _instance(self, kind: str, name: str, ports: Iterator[Port]) -> str:
        connections = [self._connection(port, bits) for port, bits in ports if max(bits) != UNCONNECTED]
        return f"  {identifier(kind)} {identifier(name)} ({', '.join(connections)});"

    def _connection(self, port: str, segments: Sequence[int]) -> str:
        if len(segments) == 1:
            return f".{port}({self._spelt[segments[0]]})"
        bits = [self._open_wire() if each == UNCONNECTED else self._spelt[each] for each in segments]
        return f".{port}({{{', '.join(bits)}}})"

    def _open_wire(self) -> str:
        """Verilog cannot leave out one bit of a connection. The design's size makes the name a new one."""
        self._open_wires.append(f"eco_open_{len(self._forms) + len(self._open_wires)}")
        return self._open_wires[-1]


def _spelt(name: str, form: int) -> str:
    if form == SegmentForm.BUS_BIT:
        bus, _, index = name.rpartition("[")
        return f"{identifier(bus)}[{index}"
    return name if form == SegmentForm.LITERAL else identifier(name)


def _stem(name: str) -> str:
    return bit[1] if (bit := _BIT.fullmatch(name)) else name


def _cell_ports(cell: Cell) -> list[Port]:
    """With their names as Verilog writes them."""
    if cell.is_black_box:
        by_stem = groupby(range(len(cell.pins)), lambda pin: _stem(cell.pins[pin].name))
        return [(identifier(name), list(pins)) for name, pins in by_stem]
    in_bus = {pin for pins in cell.buses.values() for pin in pins}
    ports = [(pin.name, [index]) for index, pin in enumerate(cell.pins) if index not in in_bus]
    ports += [(name, list(pins)) for name, pins in cell.buses.items()]
    return [(identifier(name), pins) for name, pins in sorted(ports, key=lambda port: port[1][0])]


def _locals(names: Names) -> list[str]:
    return [path.rpartition(DIVIDER)[2] for path in names.paths()]


def _by_owner(owners: Ints) -> defaultdict[int, list[int]]:
    rows = defaultdict(list)
    for row, owner in enumerate(owners.tolist()):
        rows[owner].append(row)
    return rows
