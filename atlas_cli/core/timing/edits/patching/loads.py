"""The loads and the RC wires of the nets that edits touch."""

from collections.abc import Iterable, Sequence

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.edits.columns import Column
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.parasitics import EditedWires
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.lowering.numbering import ids, marked
from atlas_cli.core.timing.lowering.wires.estimate import estimate_net
from atlas_cli.core.timing.lowering.wires.nets import RcNet
from atlas_cli.core.timing.sdc.overlays import value_of

Lanes = Sequence[float]  # four: rise/fall by min/max


class Loads:
    """It takes over the routed nets of the lowering. `constraints` lack the loads that edits have set."""

    def __init__(
        self, live: LiveProblem, constraints: Constraints, netlist: EditedNetlist, wires: EditedWires
    ) -> None:
        lowered, design = live.lowered, live.design
        self._live, self._constraints, self._netlist, self._wires = live, constraints, netlist, wires
        self._nets = lowered.wiring.nets
        self._rows_of_cell: dict[Cell, tuple[Ints, Reals]] = {}
        self._is_rc = lowered.annotation is not None
        self._totals, self._stale_totals = Column(lowered.wiring.total_load), set[int]()
        # By net: the nodes of its drivers, and whether its wire is RC.
        self._drivers: dict[int, tuple[list[int], bool]] = {}
        self._capacitances: list[Lanes] = list(design.cell_pin_capacitance().reshape(-1, 4).tolist())
        self._pin_row = Column(design.pin_cell_pin % np.int32(len(self._capacitances)))
        self._first_row = dict(zip(design.cells, design.cell_pin_start.tolist(), strict=False))
        constrained = np.append(constraints.net_loads.ids, constraints.net_total_loads.ids)
        self._is_constrained = marked(constrained, design.net_count)
        # The nets that an edit's load has made ideal, each with the wire that it hides if that is known.
        self._hidden: dict[int, tuple[RcNet | None] | None] = dict.fromkeys(netlist.loads)

    def set_cell(self, pins: range, cell: Cell) -> None:
        rows, capacitances = self._rows_of_cell.get(cell) or self._find_rows(cell)
        if pins.stop > len(self._pin_row.values):
            self._pin_row.resize(pins.stop)
        self._pin_row.values[pins.start : pins.stop] = rows
        if self._nets:
            self._nets.set_pin_capacitance(np.arange(pins.start, pins.stop, dtype=np.int32), capacitances)

    def follow_load(self, net: int) -> bool:
        """A load on a net hides its wire. False if the wire is back but unknown, and needs `reroute`."""
        if not self._nets or self._has_constraint(net):
            return True
        if net not in self._netlist.loads:
            if net in self._hidden:
                if (hidden := self._hidden.pop(net)) is None:
                    return False
                self._nets.set_net(net, hidden[0])
        elif net not in self._hidden:
            self._hidden[net] = (self._nets.net(net),)
            self._nets.make_ideal([net])
        return True

    def reroute(self, nets: Iterable[int]) -> set[int]:
        """For nets whose pins have changed. Returns the pins that are on their wires."""
        if not self._nets:
            return set()
        on_wires: set[int] = set()
        for net in nets:
            self._hidden.pop(net, None)
            if net in self._netlist.loads:
                self._hidden[net] = None
            is_ideal = (
                net in self._hidden or self._has_constraint(net) or net >= len(self._netlist.net_segment)
            )
            wire = None if is_ideal else self._wire_of(net)
            self._nets.set_net(net, wire)
            on_wires.update(wire.pins[wire.pin_points != NONE].tolist() if wire else ())
        return on_wires

    def forget(self, nets: Iterable[int]) -> None:
        """Their pins or their wires have changed."""
        for net in nets:
            self._drivers.pop(net, None)

    def update(self, nets: Iterable[int], loose_pins: Iterable[int]) -> bool:
        """Sets the load of each driver of these nets, and of these pins that are on no net.

        True if it has overwritten an effective capacitance, which the delay calculator must find again.
        """
        live, netlist, count = self._live, self._netlist, len(self._netlist.net_segment)
        nodes, loads, has_overwritten = [], [], False
        for net in nets:
            if net < count:
                drivers, is_rc = self._drivers.get(net) or self._find_drivers(net)
                self._stale_totals.add(net)
                if is_rc and len(drivers) == 1:
                    live.changes.seeds += drivers  # the delay calculator finds what they feel of it
                else:  # each of several may be off the wire, and then bears the whole load
                    has_overwritten |= is_rc
                    nodes += drivers
                    loads += [self._load(net, netlist.pins_on(net))] * len(drivers)
        for pin in loose_pins:
            for node in live.load_nodes(pin):
                nodes.append(node)
                loads.append(self._capacitances[self._pin_row[pin]])
        if nodes:
            live.load.reshape(-1, 4)[nodes] = loads
            live.changes.loads += nodes
            live.changes.seeds += nodes
        return has_overwritten

    def drivers(self, net: int) -> list[int]:
        """Their nodes."""
        return (self._drivers.get(net) or self._find_drivers(net))[0]

    def totals(self) -> Reals:
        """[nets, 2, 2] as `Wiring.total_load`."""
        netlist, stale, self._stale_totals = self._netlist, self._stale_totals, set()
        if stale:
            self._totals.resize(len(netlist.net_segment))
        for net in stale:
            if net < len(self._totals):
                self._totals[net] = np.reshape(self._load(net, netlist.pins_on(net)), (2, 2))
        return self._totals.values

    def _find_rows(self, cell: Cell) -> tuple[Ints, Reals]:
        """The rows of its pins in `_capacitances`, and what they hold."""
        if (first := self._first_row.get(cell)) is None:
            first = len(self._capacitances)
            self._capacitances += [(*pin.capacitance[0], *pin.capacitance[1]) for pin in cell.pins]
        end = first + len(cell.pins)
        self._rows_of_cell[cell] = ids(range(first, end)), np.ravel(self._capacitances[first:end])
        return self._rows_of_cell[cell]

    def _find_drivers(self, net: int) -> tuple[list[int], bool]:
        nodes = [node for pin in self._netlist.pins_on(net) for node in self._live.load_nodes(pin)]
        is_rc = self._is_rc and self._nets is not None and self._nets.routed_load(net) is not None
        self._drivers[net] = nodes, is_rc
        return nodes, is_rc

    def _load(self, net: int, pins: list[int]) -> Lanes:
        """The net's row of `Wiring.total_load`, added up in the same order so that it has the same bits."""
        capacitances, row = self._capacitances, self._pin_row.values.item
        rise_min = rise_max = fall_min = fall_max = 0.0
        for pin in pins:
            first, second, third, fourth = capacitances[row(pin)]
            rise_min += first
            rise_max += second
            fall_min += third
            fall_max += fourth
        load: Lanes = (rise_min, rise_max, fall_min, fall_max)
        if self._has_constraint(net) or (pins and pins[0] < self._netlist.port_count):
            load = self._with_constraints(net, pins, np.reshape(load, (2, 2))).ravel().tolist()
        if (edited := self._netlist.loads.get(net)) is not None:
            return [lane + edited for lane in load]
        if self._nets and (routed := self._nets.routed_load(net)) is not None:
            return list(map(max, load, routed.ravel().tolist()))
        return load

    def _with_constraints(self, net: int, pins: list[int], load: Reals) -> Reals:
        constraints = self._constraints
        for table in constraints.port_pin_loads, constraints.port_wire_loads:
            for port in (pin for pin in pins if pin < self._netlist.port_count) if len(table.ids) else ():
                load += _or_zero(value_of(table, port))
        if net in self._netlist.loads or not self._has_constraint(net):
            return load
        total = value_of(constraints.net_total_loads, net)
        return np.where(np.isnan(total), load + _or_zero(value_of(constraints.net_loads, net)), total)

    def _has_constraint(self, net: int) -> bool:
        return net < len(self._is_constrained) and self._is_constrained.item(net)

    def _wire_of(self, net: int) -> RcNet | None:
        netlist, pins = self._netlist, self._netlist.pins_on(net)
        directions = np.array([*map(netlist.direction, pins)], np.int8)
        drives, receives = (
            (directions == way) | (directions == Direction.INOUT)
            for way in (Direction.OUTPUT, Direction.INPUT)
        )
        if not self._wires.are_extracted:
            assert self._constraints.wire_load
            ports = (
                pin
                for pin, listens in zip(pins, receives, strict=True)
                if listens and pin < netlist.port_count
            )
            outside = sum(
                (_or_zero(value_of(self._constraints.port_fanouts, pin)) for pin in ports), np.zeros(2)
            )
            return estimate_net(self._constraints.wire_load, ids(pins), drives, receives, outside)
        if (wire := self._wires[net]) is None:
            return None
        capacitance, resistance = (
            np.broadcast_to(each, (len(each), 2)) for each in (wire.capacitance, wire.resistance)
        )
        points = ids([wire.points.get(pin, NONE) for pin in pins])
        return RcNet(capacitance, wire.resistor_points, resistance, ids(pins), points, drives)


def _or_zero(values: Reals) -> Reals:
    return np.where(np.isnan(values), 0.0, values)
