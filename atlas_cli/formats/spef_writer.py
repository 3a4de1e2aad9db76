"""The wires of an edited design as one flat SPEF file."""

import re
from collections.abc import Iterator

import numpy as np

from atlas_cli import __version__
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.design import SegmentForm
from atlas_cli.core.timing.design.netlist.names import DIVIDER
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.parasitics import EditedWires, Wire

_HEADER = """*SPEF "IEEE 1481-1998"
*DESIGN "{name}"
*DATE ""
*VENDOR "Atlas"
*PROGRAM "atlas"
*VERSION "{version}"
*DESIGN_FLOW "PIN_CAP NONE"
*DIVIDER /
*DELIMITER :
*BUS_DELIMITER [ ]
*T_UNIT 1 NS
*C_UNIT 1 PF
*R_UNIT 1 KOHM
*L_UNIT 1 HENRY
"""
_SPECIAL = re.compile(f"[^A-Za-z0-9_{DIVIDER}]")
_LETTERS: dict[int, str] = {Direction.INPUT: "I", Direction.OUTPUT: "O"}


def spef_header(design_name: str) -> str:
    return _HEADER.format(name=design_name.replace('"', ""), version=__version__)


def spef_nets(netlist: EditedNetlist, wires: EditedWires) -> Iterator[str]:
    """Each net that has a wire. One whose load an edit has set is that capacitance alone."""
    for net in range(len(netlist.net_segment)):
        if net in netlist.loads:
            points = dict.fromkeys(netlist.pins_on(net), 0)
            wire: Wire | None = Wire(
                np.array([[netlist.loads[net]]]), np.empty((0, 2), np.int32), np.empty((0, 1)), points, 0
            )
        else:
            wire = wires[net]
        segment = netlist.net_segment[net]
        if wire and wire.points and netlist.segment_form[segment] != SegmentForm.LITERAL:
            name = _escaped(
                netlist.segment_names.path(segment), netlist.segment_form[segment] == SegmentForm.BUS_BIT
            )
            yield _net(netlist, name, wire)


def _net(netlist: EditedNetlist, name: str, wire: Wire) -> str:
    nodes = [f"{name}:{point + 1}" for point in range(len(wire.capacitance))]
    lines = ["", f"*D_NET {name} {_values(wire.capacitance.sum(axis=0, keepdims=True))[0]}", "*CONN"]
    shorts, named = [], set()
    for pin, point in sorted(wire.points.items()):
        node = _terminal(netlist, pin)
        if pin < netlist.port_count:
            lines.append(f"*P {node} {_LETTERS.get(netlist.original.port_direction.item(pin), 'B')}")
        else:
            lines.append(f"*I {node} {_LETTERS.get(netlist.direction(pin), 'B')}")
        if point in named:
            shorts.append(f"{nodes[point]} {node} 0")
        else:
            nodes[point] = node
            named.add(point)
    lines.append("*CAP")
    lines += [f"{point + 1} {nodes[point]} {value}" for point, value in enumerate(_values(wire.capacitance))]
    ends = zip(wire.resistor_points.tolist(), _values(wire.resistance), strict=True)
    if resistors := [f"{nodes[first]} {nodes[second]} {value}" for (first, second), value in ends] + shorts:
        lines += ["*RES", *(f"{number} {resistor}" for number, resistor in enumerate(resistors, 1))]
    return "\n".join([*lines, "*END", ""])


def _terminal(netlist: EditedNetlist, pin: int) -> str:
    if pin < netlist.port_count:
        is_bit = netlist.segment_form[netlist.pin_segment[pin]] == SegmentForm.BUS_BIT
        return _escaped(netlist.pin_name(pin), is_bit)
    name = netlist.cell_pin(pin).name
    owner = netlist.instance_names.path(netlist.pin_instance[pin])
    return f"{_escaped(owner, False)}:{_escaped(name, name.endswith(']'))}"


def _escaped(path: str, is_bus_bit: bool) -> str:
    stem, bracket, index = path.rpartition("[") if is_bus_bit else (path, "", "")
    return _SPECIAL.sub(r"\\\g<0>", stem).replace(DIVIDER, "/") + bracket + index


def _values(rows: Reals) -> list[str]:
    """With all their digits, so that reading them back gives the same numbers."""
    pairs = ((row[0], row[-1]) for row in rows.tolist())
    return [repr(low) if low == high else f"{low!r}:{(low + high) / 2!r}:{high!r}" for low, high in pairs]
