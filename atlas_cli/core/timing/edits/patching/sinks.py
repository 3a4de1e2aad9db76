"""Patches for the pins that listen to a net: their arcs and checks move with them to another driver."""

from functools import cached_property

from atlas_cli.core.timing.analysis.signoff.record import ArcRole
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Cell, Thresholds
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.calculator import LiveCalculator
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.edits.patching.room import Block
from atlas_cli.core.timing.edits.patching.swaps import Swaps
from atlas_cli.core.timing.edits.patching.tables import plain_timing
from atlas_cli.core.timing.edits.patching.tags import TagRules, Tags
from atlas_cli.core.timing.lowering.assembling.packing import Recipe
from atlas_cli.core.timing.lowering.connecting.drives import driving_cell
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, WIRE, ArcKind
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.wires.calculator import Role


def added_derates(lowered: Lowered) -> list[Factors]:
    """Those that a new arc can have: a cell's and then a wire's, each for a clock's path and for data's."""
    table = lowered.structure.derates
    return [*table.all[table.of_cells].delay, *table.all[table.of_nets].delay]


class Sinks:
    """A pin with no driver reads node 0. The nodes after it keep their rows, which may then be empty."""

    def __init__(
        self,
        live: LiveProblem,
        netlist: EditedNetlist,
        swaps: Swaps,
        tags: TagRules,
        calculator: LiveCalculator | None,
    ) -> None:
        self._live, self._design = live, live.design
        self._netlist, self._swaps, self._tags, self._calculator = netlist, swaps, tags, calculator
        self._derates = added_derates(live.lowered)
        self.routed: set[int] = set()  # pins at the end of an RC wire, on the nets in hand
        self.dropped: dict[int, Cell | None] = {}  # nodes that are to go, each with the cell of its instance
        self._undriven: dict[int, tuple[Tags, Thresholds]] = {}  # by pin: what it heard before

    def drop(self, pins: range, cell: Cell) -> None:
        """Of a gate that goes. Its nodes stay until their readers have moved."""
        live = self._live
        if live.endpoints_among(pins) or any(map(self._tags.is_held, pins)):
            raise NoPatchError
        for pin in pins:
            for node in {live.pin_node[pin], live.drive_node[pin]}:
                if live.node_pin[node] == pin:
                    if live.node_driver[node] != pin and self._entry(pin) != node:
                        raise NoPatchError
                    self.dropped[node] = cell
            live.set_pin(pin, 0)
            self._undriven.pop(pin, None)
        self._tags.forget(pins)
        live.ideal_clock_node[pins.start : pins.stop] = NONE

    def attach(self, pin: int, source: int) -> None:
        """With 0, the pin has no driver."""
        live, node, is_routed = self._live, self._live.pin_node[pin], source != 0 and pin in self.routed
        if node == source and not is_routed:
            return
        (old, arcs), has_node = self.readers(pin), live.node_pin[node] == pin
        if old != source:
            is_alike = self._is_alike(pin, old, source)
            if not is_alike:
                self._require_entry(pin, old, source)
            if has_node and not (is_alike and source and self._precedes(source, node)):
                if self._entry(pin) != node or not (
                    self._tags.repeats(node) and all(map(self._is_wire, arcs))
                ):
                    raise NoPatchError
                self.dropped[node] = None  # it has the wrong tags for its new driver, or comes too early
                old, arcs, has_node = node, self._cell_arcs(pin), False
        if not has_node:
            arcs = self._own_arcs(pin, old, arcs)
            if is_routed:
                source = self.wire_to(pin, source, self._wire_block(source, arcs))
            self._move_checks(pin, old, source)
            live.set_pin(pin, source)
        elif is_routed:
            self._end_wire_at(pin, arcs)
        for arc, target in arcs.items() if old != source else ():
            if not self._precedes(source, target):
                raise NoPatchError
            live.set_source(arc, source)
            live.changes.seeds.append(target)

    def readers(self, pin: int) -> tuple[int, dict[int, int]]:
        """The node that a sink hears now, and the arcs by which it does, each with its target."""
        live, node = self._live, self._live.pin_node[pin]
        if live.node_pin[node] == pin:
            arcs = dict.fromkeys(live.arcs_into(entry := self._entry(pin)), entry)
            if len(sources := {live.arc_source.item(arc) for arc in arcs}) != 1:
                raise NoPatchError
            return sources.pop(), arcs
        return node, self._cell_arcs(pin)

    def wire_to(self, pin: int, source: int, block: Block) -> int:
        """A node for the end of an RC wire."""
        assert self._calculator
        node = self._live.make_node(block, pin, [source], self._live.node_tags.item(source), 1)
        self.fill_arc(self._live.arcs_into(node)[0], source, WIRE)
        self._calculator.set_node(node, pin, Role.SINK)
        return node

    def fill_arc(self, arc: int, source: int, kind: ArcKind) -> None:
        rows = [2 * kind.on_net + path for path in self._tags.derated_paths(source)]
        factors = self._derates[rows[0]]
        # A cell's derate goes by the transition at its input, and a class has its tables by the output's.
        if any(self._derates[row] != factors for row in rows) or (
            factors[:2] != factors[2:] and kind.edges != POSITIVE
        ):
            raise NoPatchError
        self._live.set_arc(arc, self._live.tables.arc(Recipe(kind, kind.edges, factors, factors)))
        self._live.set_source(arc, source)
        if self._calculator:
            self._calculator.notes.arc_derate[arc] = self._calculator.first_added_derate + rows[0]

    def thresholds(self, node: int) -> Thresholds:
        """Of the node's driver. Where a sink's differ, lowering has put a conversion between them."""
        pin = self._live.node_driver.item(node)
        if pin < self._netlist.port_count:
            return self._port_thresholds.get(pin, self._design.libraries[0].thresholds)
        return (self.dropped.get(node) or self._swaps.cell_of(self._netlist.pin_instance[pin])).thresholds

    def _entry(self, pin: int) -> int:
        """The first node of a sink's own. It has two where an RC wire ends in a conversion of thresholds."""
        live, node = self._live, self._live.pin_node[pin]
        if not (arcs := live.arcs_into(node)):
            raise NoPatchError
        source = live.arc_source.item(arcs[0])
        is_wire_end = (
            self._calculator
            and live.node_pin[source] == NONE
            and self._calculator.notes.node_pin[source] == pin
        )
        return int(source if is_wire_end else node)

    def _cell_arcs(self, pin: int) -> dict[int, int]:
        """Those that leave a pin, each with its target."""
        live, netlist = self._live, self._netlist
        targets = [] if pin < netlist.port_count else live.senders(netlist.pins_of(netlist.pin_instance[pin]))
        return {
            arc: node for node in targets for arc in live.arcs_into(node) if live.arc_pin.item(arc) == pin
        }

    def _is_alike(self, pin: int, old: int, new: int) -> bool:
        """Whether the pin will hear the tags that it was lowered with, or none."""
        tags, driver = self._tags, self._live.node_driver.item(old)
        if tags.is_held(pin) or (old and (driver == NONE or tags.is_held(driver))):
            raise NoPatchError
        # In another tree of buffers, a tag may arrive for min or max where it did not, and meet other checks.
        self._live.changes.moves_clocks |= not tags.share_root(old, new)
        if old and new:
            return tags.are_alike(old, new) and self.thresholds(old) == self.thresholds(new)
        heard = tags.at(old or new), self.thresholds(old or new)
        if old:
            self._undriven[pin] = heard
        self._live.has_spare_tags = True
        return tags.is_free(old or new) and self._undriven.get(pin) == heard

    def _require_entry(self, pin: int, old: int, new: int) -> None:
        """A gate's input can take other tags if its outputs have them, as when two inputs trade nets."""
        netlist = self._netlist
        if pin < netlist.port_count or not new:
            raise NoPatchError
        instance = netlist.pin_instance[pin]
        cell = self._swaps.cell_of(instance)
        # Lowering makes checks only for the tags that arrive, so one that is due may not be there at all.
        if plain_timing(cell).checks or cell.clock_gating or not self._tags.is_free(old):
            raise NoPatchError
        if not self._tags.can_enter(new, self._cell_arcs(pin), netlist.pins_of(instance)):
            raise NoPatchError
        if not cell.thresholds == self.thresholds(new) == self.thresholds(old or new):
            raise NoPatchError
        self._live.has_spare_tags = True

    def _end_wire_at(self, pin: int, arcs: dict[int, int]) -> None:
        assert self._calculator
        for arc, node in arcs.items():
            if not self._is_wire(arc):
                raise NoPatchError
            self._calculator.set_node(node, pin, Role.SINK)

    def _is_wire(self, arc: int) -> bool:
        """The other arcs into a sink's node convert between two libraries' thresholds."""
        return self._live.kind_of(arc).is_wire

    def _wire_block(self, source: int, arcs: dict[int, int]) -> Block:
        live = self._live
        blocks = live.room.blocks_between(source, min(arcs.values(), default=live.room.node_count))
        if not (
            blocks := [block for block in blocks if live.has_room(block, 1, 1, len(live.rows_of(source)))]
        ):
            raise NoPatchError
        return blocks[-1]

    def _own_arcs(self, pin: int, old: int, arcs: dict[int, int]) -> dict[int, int]:
        """Without those that take an ideal clock straight from where it is defined."""
        live = self._live
        ideal = live.ideal_clock_node.item(pin) if pin < len(live.ideal_clock_node) else NONE
        if ideal != NONE and any(live.arc_role[arc] != ArcRole.IDEAL for arc in live.arcs_into(ideal)):
            raise NoPatchError
        if self._tags.is_held(pin) or any(live.arc_source[arc] not in (old, ideal) for arc in arcs):
            raise NoPatchError
        return {arc: target for arc, target in arcs.items() if live.arc_source[arc] == old}

    def _move_checks(self, pin: int, old: int, new: int) -> None:
        """Of the pin's instance, where they read the pin as their data or their clock."""
        live, netlist, checks = self._live, self._netlist, self._live.checks
        pins = range(pin, pin + 1) if pin < netlist.port_count else netlist.pins_of(netlist.pin_instance[pin])
        endpoints = live.endpoints_among(pins)
        for endpoint in endpoints:
            own = live.checks_at(range(endpoint, endpoint + 1))
            loads, captures = (
                checks.load_node[own.start : own.stop],
                checks.capture_node[own.start : own.stop],
            )
            if live.endpoint_pin[endpoint] == pin:
                live.endpoint_node[endpoint] = loads[loads == old] = new
                live.changes.endpoints.append(endpoint)
            if pin >= netlist.port_count and old in captures:
                if not (old and new) or sum(live.pin_node[each] == old for each in pins) > 1:
                    raise NoPatchError  # which of the pins a check reads is not recorded
                captures[captures == old] = new
                live.changes.endpoints.append(endpoint)

    def _precedes(self, source: int, target: int) -> bool:
        levels = self._live.room.level_start
        return bool(target >= levels[levels.searchsorted(levels.dtype.type(source), "right")])

    @cached_property
    def _port_thresholds(self) -> dict[int, Thresholds]:
        drivings = self._live.lowered.structure.constraints.driving_cells
        return {
            pin: driving_cell(self._design, each).thresholds
            for each in drivings
            for pin in each.pins.tolist()
        }
