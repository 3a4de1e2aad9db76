"""What edits do to the extracted wires. Atlas knows no positions, so it works on RC networks alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits import log
from atlas_cli.core.timing.edits.columns import KeyColumn
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.lowering.wires.network import Network, join_blocks
from atlas_cli.core.timing.lowering.wires.routing import Routing
from atlas_cli.core.timing.lowering.wires.terminals import place_block


class Wire(NamedTuple):
    """The RC network of one net. Its n points count from 0, and values have the columns of the `Network`."""

    capacitance: Reals  # [n, columns]
    resistor_points: Ints  # [r, 2]
    resistance: Reals  # [r, columns]
    points: dict[int, int]  # by pin, for those that are on the wire
    root: int  # the point where the driver is, or was


class EditedWires:
    """`routing` describes `design`. The wires then follow the edits that the log gains."""

    def __init__(self, design: Design, routing: Routing, edits: list[log.Edit]) -> None:
        self._design, self._routing = design, routing
        self.are_extracted = bool(routing.blocks)
        self._reader = log.LogReader(edits)
        self._wires: dict[int, Wire | None] = {}  # those that differ from the files'
        self._replaced: list[dict[int, Wire | None]] = []  # by each edit so far

    def __getitem__(self, net: int) -> Wire | None:
        """None for an ideal wire."""
        self._catch_up()
        return self._wire(net)

    def routing(self, design: Design) -> Routing:
        """For the design as it is now."""
        self._catch_up()
        is_as_read = not any(self._replaced) and design.pin_net is self._design.pin_net
        return (
            self._routing
            if is_as_read or not self._routing.blocks
            else replace(self._routing, network=self._joined(design))
        )

    def _catch_up(self) -> None:
        undone, done = self._reader.catch_up()
        if not self._routing.blocks:
            return
        for _ in undone:
            self._wires |= self._replaced.pop()
        for edit in done:
            changed = dict(self._changes(edit))
            self._replaced.append({net: self._wire(net) for net in changed})
            self._wires |= changed

    def _changes(self, edit: log.Edit) -> Iterator[tuple[int, Wire | None]]:
        match edit:
            case log.Connected(pin, net) if wire := self._wire(net):
                yield net, wire._replace(points=wire.points | {pin: wire.root})
            case log.Disconnected(pin, net) if wire := self._wire(net):
                yield net, wire._replace(points=_without(wire.points, [pin]))
            case log.Split() if wire := self._wire(edit.net):
                yield from zip((edit.before, edit.after), _split(wire, edit), strict=True)
            case log.Merged():
                yield from dict.fromkeys((edit.before, edit.after)).items()
                yield edit.net, _merged(self._wire(edit.before), self._wire(edit.after), edit)

    def _wire(self, net: int) -> Wire | None:
        if net in self._wires or net >= self._design.net_count or not self._routing.blocks:
            return self._wires.get(net)
        network = self._network
        first, points, first_resistor, resistors = network.net_extent[net].tolist()
        placed = {
            pin: point - first
            for pin in self._pin_net.rows_with(net)
            if (point := network.pin_point.item(pin)) != NONE
        }
        root = next((point for pin, point in placed.items() if self._drives[pin]), NONE)
        if not points or root == NONE:
            return None
        rows = slice(first_resistor, first_resistor + resistors)
        ends = network.resistor_points[rows] - np.int32(first)
        return Wire(network.capacitance[first : first + points], ends, network.resistance[rows], placed, root)

    @cached_property
    def _network(self) -> Network:
        blocks = [place_block(self._design, parasitics, scope) for parasitics, scope in self._routing.blocks]
        return join_blocks(self._design, blocks)

    @cached_property
    def _pin_net(self) -> KeyColumn:
        return KeyColumn(self._design.pin_net)

    @cached_property
    def _drives(self) -> Flags:
        return self._design.drives()

    def _joined(self, design: Design) -> Network:
        """The files' network, with the edited wires after it."""
        network = self._network
        extent = np.zeros((design.net_count, 4), np.int32)
        extent[: len(network.net_extent)] = network.net_extent
        added = design.pin_count - len(network.pin_point)
        pin_point = np.pad(network.pin_point, (0, added), constant_values=NONE)
        edited = [net for net in self._wires if net < design.net_count]
        pin_point[np.isin(design.pin_net, [NONE, *edited])] = NONE
        pin_point[: self._design.pin_count][
            design.pin_net[: self._design.pin_count] != self._design.pin_net
        ] = NONE
        extent[edited] = 0
        capacitance, ends, resistance = [network.capacitance], [network.resistor_points], [network.resistance]
        points, resistors = len(network.capacitance), len(network.resistance)
        for net in edited:
            if wire := self._wires[net]:
                extent[net] = points, len(wire.capacitance), resistors, len(wire.resistance)
                pin_point[list(wire.points)] = ids(list(wire.points.values())) + points
                capacitance.append(wire.capacitance)
                ends.append(wire.resistor_points + np.int32(points))
                resistance.append(wire.resistance)
                points, resistors = points + len(wire.capacitance), resistors + len(wire.resistance)
        return replace(
            network,
            net_extent=extent,
            capacitance=np.concatenate(capacitance),
            resistor_points=np.concatenate(ends),
            resistance=np.concatenate(resistance),
            pin_point=pin_point,
            pin_is_bare=np.pad(network.pin_is_bare, (0, added)),
        )


def _split(wire: Wire, edit: log.Split) -> tuple[Wire, Wire]:
    """The buffer stands at the last point on the way to all its sinks that another pin still needs.

    Each side keeps what leads to its own pins. A stretch that both need is on both, side by side.
    """
    order, parent = _tree(wire)

    def ways_to(pins: Iterable[int]) -> list[int]:
        """For each point, how many of the pins lie at it or behind it."""
        behind = [0] * len(parent)
        for pin in pins:
            if pin in wire.points:
                behind[wire.points[pin]] += 1
        for point in order[:0:-1]:
            behind[parent[point]] += behind[point]
        return behind

    sinks, others = ways_to(edit.sinks), ways_to(edit.others)
    shared = (point for point in order if sinks[point] == sinks[wire.root] > 0 and others[point])
    site = [wire.root, *shared][-1]
    stays, goes = [True] * len(parent), [False] * len(parent)
    for point in order[1:]:
        above = parent[point]
        if sinks[point] or others[point]:
            stays[point], goes[point] = others[point] > 0, sinks[point] > 0 and (above == site or goes[above])
        else:  # a dead end belongs to the wire that it hangs from
            stays[point], goes[point] = stays[above], not stays[above]
    goes[site] = True
    before = _part(wire, np.array(stays), _without(wire.points, edit.sinks) | {edit.input: site}, wire.root)
    reached = {pin: wire.points[pin] for pin in edit.sinks if pin in wire.points and goes[wire.points[pin]]}
    after = _part(wire, np.array(goes), reached | {edit.output: site}, site)
    after.capacitance[after.root] = 0
    return before, after


def _tree(wire: Wire) -> tuple[list[int], list[int]]:
    """The points that the root reaches, nearest first, and the point before each."""
    neighbours: list[list[int]] = [[] for _ in wire.capacitance]
    for first, second in wire.resistor_points.tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
    order, parent = [wire.root], [NONE] * len(neighbours)
    parent[wire.root] = wire.root
    for point in order:
        for other in neighbours[point]:
            if parent[other] == NONE:
                parent[other] = point
                order.append(other)
    return order, parent


def _part(wire: Wire, kept: Flags, points: dict[int, int], root: int) -> Wire:
    number = ids(kept.cumsum() - 1)
    resistors = kept[wire.resistor_points].all(axis=1)
    ends, placed = (
        number[wire.resistor_points[resistors]],
        {pin: number.item(point) for pin, point in points.items()},
    )
    return Wire(wire.capacitance[kept], ends, wire.resistance[resistors], placed, number.item(root))


def _merged(before: Wire | None, after: Wire | None, edit: log.Merged) -> Wire | None:
    """The wires are shorted where the buffer was. If one of them is ideal, its pins join the other there."""
    if before and after:
        first = len(before.capacitance)
        short = ids([[before.points.get(edit.input, before.root), after.root + first]])
        points = before.points | {pin: point + first for pin, point in after.points.items()}
        return Wire(
            np.concatenate([before.capacitance, after.capacitance]),
            np.concatenate([before.resistor_points, short, after.resistor_points + np.int32(first)]),
            np.concatenate([before.resistance, np.zeros((1, before.resistance.shape[1])), after.resistance]),
            _without(points, [edit.input, edit.output]),
            before.root,
        )
    if wire := before or after:
        site = wire.points.get(edit.input, wire.root)
        joining = dict.fromkeys(edit.sinks if before else edit.others, site)
        return wire._replace(points=_without(wire.points, [edit.input, edit.output]) | joining)
    return None


def _without(points: dict[int, int], pins: Iterable[int]) -> dict[int, int]:
    gone = set(pins)
    return {pin: point for pin, point in points.items() if pin not in gone}
