"""Patches for an instance that becomes one of another cell with the same arcs."""

from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.edits.cells import matching_arcs
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError


class Swaps:
    """It knows the cell that each instance has in the live problem."""

    def __init__(self, live: LiveProblem, design: Design, netlist: EditedNetlist) -> None:
        self._live, self._design, self._netlist = live, design, netlist
        self._cells: dict[int, Cell | None] = {}  # where they differ from the design's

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

    def swap(self, instance: int, pins: range, old: Cell, new: Cell) -> None:
        """The loads of its nets are the caller's to set."""
        live, tables = self._live, self._live.tables
        if matching_arcs(old, new) is None or new.is_hardened:
            raise NoPatchError
        for node in live.senders(pins):
            if self._shares_net(live.node_driver.item(node)):
                raise NoPatchError
            for arc in live.arcs_into(node):
                if live.arc_cell.item(arc) == instance:
                    live.set_arc(arc, tables.swapped_arc(live.arc_recipe.item(arc), new))
            live.changes.seeds.append(node)
        if endpoints := live.endpoints_among(pins):
            relation = live.checks.relation
            for check in live.checks_at(endpoints):
                relation[check] = tables.swapped_relation(relation.item(check), new)
            live.changes.endpoints += endpoints
        self._cells[instance] = new

    def _shares_net(self, pin: int) -> bool:
        """Drivers that are always on divide their net's load between them, but only while they are alike."""
        netlist, live = self._netlist, self._live
        if (net := netlist.pin_net[pin]) == UNCONNECTED or netlist.cell_pin(pin).three_state:
            return False
        drive_node, node_driver = live.drive_node.values.item, live.node_driver.item
        return any(each != pin and node_driver(drive_node(each)) == each for each in netlist.pins_on(net))
