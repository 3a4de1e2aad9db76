"""From the edits in a log to a patch.

It does not replay them. It notes which instances, nets and pins they touch, and makes the live problem agree
with the netlist there. So undoing an edit is a patch like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.edits import log
from atlas_cli.core.timing.edits.cells import Catalogue
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.parasitics import EditedWires
from atlas_cli.core.timing.edits.patching.calculator import LiveCalculator
from atlas_cli.core.timing.edits.patching.latches import LiveLatches
from atlas_cli.core.timing.edits.patching.live import Changes, LiveProblem
from atlas_cli.core.timing.edits.patching.loads import Loads
from atlas_cli.core.timing.edits.patching.patch import NoPatchError, Patch, Reshaping
from atlas_cli.core.timing.edits.patching.rewiring import Rewirer
from atlas_cli.core.timing.edits.patching.rules import LiveRules
from atlas_cli.core.timing.edits.patching.sinks import added_derates
from atlas_cli.core.timing.edits.patching.swaps import Swaps
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids


@dataclass(eq=False)
class _Touched:
    instances: set[int] = field(default_factory=set)
    nets: set[int] = field(default_factory=set)  # whose load may have changed
    loaded_nets: set[int] = field(default_factory=set)
    rewired_nets: set[int] = field(default_factory=set)  # whose pins have changed
    pins: set[int] = field(default_factory=set)  # connected or disconnected
    loose_pins: list[int] = field(default_factory=list)  # on no net, with a load of their own

    def add(self, edit: log.Edit) -> None:
        match edit:
            case log.Swapped() | log.InstanceMade() | log.InstanceDeleted():
                self.instances.add(edit.instance)
            case log.Loaded():
                self.loaded_nets.add(edit.net)
            case log.Connected() | log.Disconnected():
                self.rewired_nets.add(edit.net)
                self.pins.add(edit.pin)
            case log.Split() | log.Merged():
                self.rewired_nets.update((edit.before, edit.after))
                self.pins.update((edit.input, edit.output))
            case _:
                self.rewired_nets.add(edit.net)


class Patcher:
    """`lowered` is `netlist` as it is now under the libraries of `catalogue`."""

    def __init__(
        self,
        lowered: Lowered,
        constraints: Constraints,
        netlist: EditedNetlist,
        catalogue: Catalogue,
        wires: EditedWires,
        has_room: bool,
    ) -> None:
        self._constraints, self._netlist, self._catalogue = constraints, netlist, catalogue
        self.live = live = LiveProblem(lowered, has_room)
        self.loads = Loads(live, constraints, netlist, wires)
        self._swaps = Swaps(live, netlist)
        self._revertible = 0  # the swaps that are all that the calculator's last update was for
        notes = lowered.annotation
        self._calculator = LiveCalculator(live, notes, added_derates(lowered)) if notes else None
        self.latches = LiveLatches(live) if lowered.windows or lowered.problem.graph.feedback else None
        self.wants_room = False  # whether it has met an edit that needs spare nodes
        self._has_remade = False  # whether a gate has changed its nodes
        self._sizes, self._capacity = (0, 0), live.capacity()

    def rules(self, first: Rules) -> LiveRules:
        """`first` are those of the lowering."""
        return LiveRules(self.live, self._constraints, first)

    def follow(self, undone: Sequence[log.Edit], done: Sequence[log.Edit]) -> Patch:
        """Raises NoPatchError where the design must be lowered again."""
        is_reverted = self._revert(undone, done)
        touched, has_dropped = _Touched(), False
        for edit in undone:
            touched.add(edit)
            if isinstance(edit, log.InstanceMade):
                self._drop(edit)
                has_dropped = True
        for edit in done:
            touched.add(edit)
        self._match_pin_count()
        made = self._follow_instances(touched)
        if self._has_remade and any(type(edit) is log.InstanceDeleted for edit in undone):
            raise NoPatchError  # its arcs may come from nodes that have since been handed out again
        touched.rewired_nets.update(
            net for net in touched.loaded_nets - touched.rewired_nets if not self.loads.follow_load(net)
        )
        if made or has_dropped or touched.rewired_nets:
            self._rewire(made, touched)
        changed = touched.loaded_nets | touched.rewired_nets
        self.loads.forget(changed)
        if self.loads.update(touched.nets | changed, touched.loose_pins):
            self._revertible = 0  # the calculator has not seen what was there before
        return self._patch(is_reverted, done)

    def _revert(self, undone: Sequence[log.Edit], done: Sequence[log.Edit]) -> bool:
        """When a trial of swaps is undone, its RC delays are put back and not worked out again."""
        are_swaps = set(map(type, done)) <= {log.Swapped}
        is_trial = are_swaps and 0 < len(undone) == self._revertible
        self._revertible = len(done) if are_swaps and (is_trial or not undone) else 0
        if self._calculator and is_trial:
            self._calculator.revert()
        return is_trial

    def _swap_seeds(self, swaps: Sequence[log.Edit]) -> list[int]:
        """The nodes of these instances, and of the drivers of their nets."""
        netlist, seeds = self._netlist, []
        for edit in swaps:
            assert type(edit) is log.Swapped
            pins = netlist.pins_of(edit.instance)
            seeds += self._swaps.nodes_of(edit.instance)
            for net in netlist.pin_net.values[pins.start : pins.stop].tolist():
                seeds += () if net == UNCONNECTED else self.loads.drivers(net)
        return seeds

    @cached_property
    def _rewirer(self) -> Rewirer:
        return Rewirer(self.live, self._netlist, self._swaps, self._calculator)

    def _drop(self, edit: log.InstanceMade) -> None:
        if cell := self._swaps.timed_cell(edit.instance):
            self._rewirer.drop(edit.pins, cell)
        self._swaps.set_cell(edit.instance, None)

    def _match_pin_count(self) -> None:
        count = len(self._netlist.pin_net)
        if (before := len(self.live.pin_node)) != count:
            for column in self.live.pin_node, self.live.drive_node:
                column.resize(count)
                column[before:] = 0

    def _follow_instances(self, touched: _Touched) -> dict[int, Cell]:
        """Makes the swaps, and returns the instances that need nodes."""
        netlist, made = self._netlist, {}
        for instance in sorted(touched.instances):
            if instance >= len(netlist.instance_cell):
                break
            pins, old = netlist.pins_of(instance), self._swaps.timed_cell(instance)
            new = self._catalogue.counterpart(netlist.cell_of(instance))
            if not new.name:  # deleted
                if self.live.endpoints_among(pins):
                    raise NoPatchError
                continue
            nets = netlist.pin_net.values[pins.start : pins.stop].tolist()
            if old is None:
                if instance < netlist.original.instance_count:
                    raise NoPatchError  # constraints may name it
                made[instance] = new
                self._swaps.set_cell(instance, new)
            elif old is not new and not self._swaps.swap(instance, pins, old, new):
                self.wants_room, self._has_remade, self._revertible = True, True, 0
                self._rewirer.drop_to_remake(instance, pins, old)
                made[instance] = new
                self._swaps.set_cell(instance, new)
                touched.rewired_nets.update(net for net in nets if net != UNCONNECTED)
            self.loads.set_cell(pins, new)
            for pin, net in zip(pins, nets, strict=True):
                if net == UNCONNECTED:
                    touched.loose_pins.append(pin)
                else:
                    touched.nets.add(net)
        return made

    def _rewire(self, made: dict[int, Cell], touched: _Touched) -> None:
        netlist = self._netlist
        pins = [
            pin
            for pin in touched.pins
            if pin < len(netlist.pin_net) and netlist.cell_of(netlist.pin_instance[pin]).name
        ]
        touched.loose_pins += [pin for pin in pins if netlist.pin_net[pin] == UNCONNECTED]
        nets = sorted(touched.rewired_nets)
        routed = self.loads.reroute(nets)
        self._rewirer.rewire(made, [net for net in nets if net < len(netlist.net_segment)], pins, routed)

    def _patch(self, is_reverted: bool, done: Sequence[log.Edit]) -> Patch:
        live, calculator = self.live, self._calculator
        changes, live.changes = live.changes, Changes()
        has_new_tables, reshaping = live.tables.pack(), self._reshaping(changes)
        has_moved = self._has_moved(has_new_tables)
        seeds, retimed = ids(changes.seeds), None
        if calculator:
            if has_moved:
                calculator.set_bank(live.tables.with_slew_tables())
            if reshaping:
                calculator.set_arcs(reshaping.arcs)
            stale = changes.loads + self._swap_seeds(done) if is_reverted and not reshaping else changes.seeds
            retimed = calculator.retime(stale, changes.made)
            seeds = np.concatenate((seeds, retimed.seeds))
        return Patch(
            seeds,
            changes.loads,
            changes.classes,
            changes.endpoints,
            changes.pins,
            retimed,
            reshaping,
            has_new_tables,
            has_moved,
            changes.moves_clocks,
        )

    def _has_moved(self, has_new_tables: bool) -> bool:
        live, before = self.live, (self._sizes, self._capacity)
        self._sizes = live.tables.relation_count, live.pin_node.view(True).size
        if has_new_tables or self._sizes != before[0]:
            self._capacity = live.capacity()
        return self._capacity != before[1]

    def _reshaping(self, changes: Changes) -> Reshaping | None:
        if not changes.moved_arcs:
            return None
        arcs = _each_once(changes.moved_arcs)
        targets = ids(self.live.arc_start.searchsorted(arcs, "right") - 1)
        return Reshaping(ids(changes.freed), _each_once(changes.shifted), arcs, targets)


def _each_once(numbers: list[int]) -> Ints:
    return ids(sorted(set(numbers)))
