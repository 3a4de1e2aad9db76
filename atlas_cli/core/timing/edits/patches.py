"""A lowered design that follows edits, and notes which of its loads and arcs they changed."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.edits.cells import matching_arcs
from atlas_cli.core.timing.edits.tables import swapped_checks, swapped_class
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import where


class Patched:
    """It takes over the arrays of `lowered`. After a method returns false, lower the design again."""

    def __init__(self, lowered: Lowered, design: Design) -> None:
        self.problem, self.signoff = lowered.problem, lowered.signoff
        self.nodes: list[int] = []  # whose loads have changed, for the owner to take
        self.arcs: list[int] = []  # likewise, whose classes have
        self._lowered = lowered
        self._design = design  # for its connections, which no edit changes
        self._table_count = lowered.bank.table_count

    def set_load(self, net: int, load: Reals) -> None:
        nodes = self._lowered.load_nodes(net)
        self.problem.state.load[nodes] = load
        self.nodes += nodes.tolist()

    def swap_cell(self, instance: int, old: Cell, new: Cell) -> bool:
        """The loads of the instance's nets are the caller's to set."""
        pins = range(*self._design.pin_start[instance : instance + 2].tolist())
        pairs = matching_arcs(old, new)
        if pairs is None or not self._swap_pins(pins, old, new):
            return False
        bank, layout, graph = self._lowered.bank, self.signoff.layout, self.problem.graph
        arcs = where(layout.arc_cell == instance)
        targets = layout.node_pin[np.searchsorted(graph.arc_start, arcs, "right") - 1] - pins.start
        sources = layout.arc_pin[arcs] - pins.start
        ends = zip(graph.arc_class[arcs].tolist(), sources.tolist(), targets.tolist(), strict=True)
        found = (swapped_class(bank, number, pairs, source, target) for number, source, target in ends)
        classes = [number for number in found if number is not None]
        signoff = swapped_checks(bank, self.signoff, pairs, pins)
        if signoff is None or len(classes) < len(arcs):
            return False
        self.signoff = signoff
        graph.arc_class[arcs] = classes
        self.arcs += arcs.tolist()
        return True

    def _swap_pins(self, pins: range, old: Cell, new: Cell) -> bool:
        design = self._design
        for pin, was, now in zip(pins, old.pins, new.pins, strict=True):
            net = int(design.pin_net[pin])
            if now.direction == Direction.INPUT:
                continue
            if net != UNCONNECTED:
                # Drivers share their load only while they are alike.
                if not now.three_state and self._driver_count(net) > 1:
                    return False
            elif was.capacitance != now.capacitance:
                if now.direction != Direction.OUTPUT:
                    return False
                node = int(self.signoff.layout.pin_node[pin])
                self.problem.state.load[node] = now.capacitance
                self.nodes.append(node)
        return True

    def _driver_count(self, net: int) -> int:
        pins = self._design.pins_on(net)
        listening = np.where(pins < self._design.port_count, Direction.OUTPUT, Direction.INPUT)
        return int(np.count_nonzero(self._design.pin_direction[pins] != listening))

    def adopt(self, design: Design) -> bool:
        """Takes the names and tables of the swapped cells. True if they bring classes that are new."""
        bank, graph = self._lowered.bank, self.problem.graph
        self.signoff = replace(self.signoff, names=PinNames.from_design(design))
        has_new_classes = len(bank.classes) > len(self.problem.lut_bank.class_wire)
        if has_new_classes or bank.table_count > self._table_count:
            maps = graph.maps and replace(graph.maps, class_setup=bank.class_setup())
            self.problem = replace(self.problem, graph=replace(graph, maps=maps), lut_bank=bank.packed())
            self._table_count = bank.table_count
        return has_new_classes
