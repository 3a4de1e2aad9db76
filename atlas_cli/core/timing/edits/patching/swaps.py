"""Patches for an instance that becomes one of another cell with the same arcs."""

from typing import NamedTuple

from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.edits.cells import matching_arcs
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError


class _Parts(NamedTuple):
    """Where an instance lies in the live problem."""

    nodes: list[int]
    arcs: list[int]
    endpoints: range
    checks: range


class Swaps:
    """It knows the cell that each instance has in the live problem."""

    def __init__(self, live: LiveProblem, netlist: EditedNetlist) -> None:
        self._live, self._design, self._netlist = live, live.design, netlist
        self._cells: dict[int, Cell | None] = {}  # where they differ from the design's
        self._parts: dict[int, _Parts] = {}

    def timed_cell(self, instance: int) -> Cell | None:
        """None if the instance has no nodes."""
        if instance in self._cells or instance >= self._design.instance_count:
            return self._cells.get(instance)
        cell = self._design.cell_of(instance)
        return cell if cell.name else None

    def cell_of(self, instance: int) -> Cell:
        cell = self.timed_cell(instance)
        assert cell
        return cell

    def set_cell(self, instance: int, cell: Cell | None) -> None:
        self._cells[instance] = cell
        self._parts.pop(instance, None)

    def nodes_of(self, instance: int) -> list[int]:
        """Those at which its arcs end."""
        parts = self._parts.get(instance)
        return parts.nodes if parts else self._live.senders(self._netlist.pins_of(instance))

    def swap(self, instance: int, pins: range, old: Cell, new: Cell) -> bool:
        """False, with nothing done, if the cells' arcs differ. Its nets' loads are the caller's to set."""
        live, tables = self._live, self._live.tables
        if new.is_hardened:
            raise NoPatchError
        if matching_arcs(old, new) is None:
            return False
        parts = self._parts.get(instance) or self._find_parts(instance, pins, new)
        for arc in parts.arcs:
            live.set_arc(arc, tables.swapped_arc(live.arc_recipe.item(arc), new))
        relation = live.checks.relation
        for check in parts.checks:
            relation[check] = tables.swapped_relation(relation.item(check), new)
        live.changes.seeds += parts.nodes
        live.changes.endpoints += parts.endpoints
        self._cells[instance] = new
        return True

    def _find_parts(self, instance: int, pins: range, cell: Cell) -> _Parts:
        live, nodes = self._live, self._live.senders(pins)
        for pin in map(live.node_driver.item, nodes):
            # Drivers that are always on divide their net's load between them, but only while they are alike.
            if not cell.pins[pin - pins.start].three_state and self._shares_net(pin):
                raise NoPatchError
        arcs = [arc for node in nodes for arc in live.arcs_into(node) if live.arc_cell.item(arc) == instance]
        endpoints = live.endpoints_among(pins)
        self._parts[instance] = _Parts(
            nodes, arcs, endpoints, live.checks_at(endpoints) if endpoints else endpoints
        )
        return self._parts[instance]

    def _shares_net(self, pin: int) -> bool:
        net = self._netlist.pin_net[pin]
        drive_node, node_driver = self._live.drive_node.values.item, self._live.node_driver.item
        others = () if net == UNCONNECTED else self._netlist.pins_on(net)
        return any(each != pin and node_driver(drive_node(each)) == each for each in others)
