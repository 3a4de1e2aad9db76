"""Patches for new connections: nodes for new gates, and arcs that move with their pins to other drivers."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from atlas_cli.core.timing.analysis.signoff.record import ArcRole
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Thresholds
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED, Design
from atlas_cli.core.timing.edits.cells import buffer_pins
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.calculator import LiveCalculator
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.edits.patching.room import BLOCKS_PER_LEVEL, Block
from atlas_cli.core.timing.edits.patching.swaps import Swaps
from atlas_cli.core.timing.edits.patching.tables import plain_timing
from atlas_cli.core.timing.edits.patching.tags import TagRules
from atlas_cli.core.timing.lowering.assembling.packing import Recipe
from atlas_cli.core.timing.lowering.connecting.cells import CellArc
from atlas_cli.core.timing.lowering.connecting.drives import driving_cell
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, TO, WIRE, ArcKind, Behaviour
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.wires.calculator import Role


def added_derates(lowered: Lowered) -> list[Factors]:
    """Those that a new arc can have: a cell's and then a wire's, each for a clock's path and for data's."""
    table = lowered.derates
    return [*table.all[table.of_cells].delay, *table.all[table.of_nets].delay]


class Rewirer:
    """A deleted gate keeps its nodes, which nothing reads. They serve again if its deletion is undone."""

    def __init__(
        self,
        live: LiveProblem,
        lowered: Lowered,
        design: Design,
        constraints: Constraints,
        netlist: EditedNetlist,
        swaps: Swaps,
        calculator: LiveCalculator | None,
    ) -> None:
        self._live, self._design, self._constraints = live, design, constraints
        self._netlist, self._swaps, self._calculator = netlist, swaps, calculator
        self._tags = TagRules(live, lowered, design, constraints)
        self._derates = added_derates(lowered)
        # What a register reads in place of its clock pin's node, where that is another.
        has_view = lowered.clock_node != lowered.structure.graph.pin_node
        self._clock_view = live.room.renumbered(lowered.clock_node)
        self._clock_view[~has_view] = NONE
        self._waiting: dict[int, Cell] = {}  # new instances that have no nodes yet
        self._making: set[int] = set()
        self._dropped: dict[int, Cell | None] = {}  # nodes, each with the cell of its instance
        self._routed: set[int] = set()  # pins at the end of an RC wire

    def drop(self, pins: range, cell: Cell) -> None:
        """Of an instance whose making was undone. Its nodes stay until `rewire` has moved their readers."""
        live = self._live
        if live.endpoints_among(pins):
            raise NoPatchError
        for pin in pins:
            for node in {live.pin_node[pin], live.drive_node[pin]}:
                if live.node_pin[node] == pin:
                    if live.node_driver[node] != pin and self._entry(pin) != node:
                        raise NoPatchError
                    self._dropped[node] = cell
            live.pin_node[pin] = live.drive_node[pin] = 0
        if any(map(self._tags.is_held, pins)):
            raise NoPatchError
        self._tags.forget(pins)
        self._clock_view[pins.start : pins.stop] = NONE

    def rewire(
        self, made: Mapping[int, Cell], nets: Iterable[int], pins: Iterable[int], routed: set[int]
    ) -> None:
        """`made` are the instances to add. `nets` have gained or lost pins, and `pins` have changed nets."""
        netlist = self._netlist
        self._waiting, self._routed = dict(made), routed if self._calculator else set()
        for pin in pins:
            is_loose = netlist.pin_net[pin] == UNCONNECTED and netlist.direction(pin) not in (
                Direction.OUTPUT,
                Direction.UNKNOWN,
            )
            if self._tags.is_held(pin) or (is_loose and self._live.pin_node[pin] != 0):
                raise NoPatchError
        for instance in made:
            self._make(instance)
        for net in nets:
            sinks = netlist.sinks(net)
            if sinks or netlist.drivers(net):
                source = self._net_node(net)
                for pin in sinks:
                    self._attach(pin, source)
        for node in self._dropped:
            self._live.drop_node(node)
            if self._calculator:
                self._calculator.set_node(node, NONE, Role.NONE)
        self._dropped = {}

    def _net_node(self, net: int) -> int:
        """The node that the sinks of a net hear."""
        netlist = self._netlist
        drivers = [] if net == UNCONNECTED else netlist.drivers(net)
        if (
            len(drivers) != 1
            or netlist.direction(drivers[0]) != Direction.OUTPUT
            or netlist.net_constant[net] != NOT_CONSTANT
        ):
            raise NoPatchError
        self._make(netlist.pin_instance[drivers[0]])
        if self._tags.is_held(drivers[0]) or not (nodes := self._live.load_nodes(drivers[0])):
            raise NoPatchError
        return nodes[-1]

    def _make(self, instance: int) -> None:
        """Gives a waiting instance its nodes, after those of the waiting instances that drive it."""
        if (cell := self._waiting.get(instance)) is None:
            return
        if instance in self._making or len(self._making) > 2 * BLOCKS_PER_LEVEL:
            raise NoPatchError  # a loop, or a longer chain than there is room for
        self._making.add(instance)
        live, pins, arcs = self._live, self._netlist.pins_of(instance), _plain_arcs(cell)
        inputs = [pin for pin, own in zip(pins, cell.pins, strict=True) if own.direction == Direction.INPUT]
        sources = [self._net_node(self._netlist.pin_net[pin]) for pin in inputs]
        like = sources[0]
        if not (
            buffer_pins(cell) and [arc.kind.edges for arc in arcs] == [POSITIVE]
        ) and not self._tags.can_pass_logic(like):
            raise NoPatchError
        if not all(
            self._tags.are_alike(like, node) and self._thresholds(node) == cell.thresholds for node in sources
        ):
            raise NoPatchError
        first, last = self._blocks_for(
            instance, max(sources), len(pins), len(arcs) + len(inputs), len(pins) * len(live.rows_of(like))
        )
        for pin, source in zip(inputs, sources, strict=True):
            live.pin_node[pin] = live.drive_node[pin] = (
                self._wire_to(pin, source, first) if pin in self._routed else source
            )
        for pin in (pin for pin in pins if pin not in inputs):
            self._make_output(last, instance, pin, like, [arc for arc in arcs if pins[arc.target] == pin])
        self._making.remove(instance)
        del self._waiting[instance]

    def _make_output(self, block: Block, instance: int, pin: int, like: int, arcs: list[CellArc]) -> None:
        live, first = self._live, self._netlist.pin_start[instance]
        if not all(any(arc.kind.edges & to for arc in arcs) for to in TO):
            raise NoPatchError
        node = live.pin_node[pin] = live.drive_node[pin] = live.make_node(block, pin, like, len(arcs))
        live.node_driver[node] = pin
        for arc, made in zip(live.arcs_into(node), arcs, strict=True):
            self._fill_arc(arc, live.pin_node[first + made.source], made.kind)
            live.arc_pin[arc], live.arc_cell[arc] = first + made.source, instance
        if self._calculator:
            self._calculator.set_node(node, pin, Role.DRIVER, self._waiting[instance].thresholds)

    def _wire_to(self, pin: int, source: int, block: Block) -> int:
        """A node for the end of an RC wire."""
        assert self._calculator
        node = self._live.make_node(block, pin, source, 1)
        self._fill_arc(self._live.arcs_into(node)[0], source, WIRE)
        self._calculator.set_node(node, pin, Role.SINK)
        return node

    def _fill_arc(self, arc: int, source: int, kind: ArcKind) -> None:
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

    def _blocks_for(self, instance: int, after: int, nodes: int, arcs: int, rows: int) -> tuple[Block, Block]:
        """For the ends of its RC wires and for its outputs. They leave room for later buffers."""
        live, own = self._live, 2 if self._calculator else 1
        before, behind = self._deadline(instance, 0)
        blocks = [
            block
            for block in live.room.blocks_between(after, before)
            if live.has_room(block, nodes, arcs, rows)
        ]
        spare = len(blocks) - own * (1 + behind)
        if spare < 0:
            raise NoPatchError
        first = min(spare, BLOCKS_PER_LEVEL - own) // (2 + behind)
        return blocks[first], blocks[first + own - 1]

    def _deadline(self, instance: int, depth: int) -> tuple[int, int]:
        """The first node that a waiting instance leads to, and the most waiting instances on the way."""
        netlist, first, behind = self._netlist, self._live.room.node_count, 0
        if depth > 2 * BLOCKS_PER_LEVEL:
            raise NoPatchError
        outputs = [pin for pin in netlist.pins_of(instance) if netlist.direction(pin) == Direction.OUTPUT]
        for pin in (
            pin
            for each in outputs
            if (net := netlist.pin_net[each]) != UNCONNECTED
            for pin in netlist.sinks(net)
        ):
            if (owner := netlist.pin_instance[pin]) in self._waiting:
                node, more = self._deadline(owner, depth + 1)
                first, behind = min(first, node), max(behind, more + 1)
            else:
                first = min([first, *self._readers(pin)[1].values()])
        return first, behind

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

    def _readers(self, pin: int) -> tuple[int, dict[int, int]]:
        """The node that a sink hears now, and the arcs by which it does, each with its target."""
        live, node = self._live, self._live.pin_node[pin]
        if live.node_pin[node] == pin:
            arcs = dict.fromkeys(live.arcs_into(entry := self._entry(pin)), entry)
            if len(sources := {live.arc_source.item(arc) for arc in arcs}) != 1:
                raise NoPatchError
            return sources.pop(), arcs
        return node, self._cell_arcs(pin)

    def _cell_arcs(self, pin: int) -> dict[int, int]:
        """Those that leave a pin, each with its target."""
        live, netlist = self._live, self._netlist
        targets = [] if pin < netlist.port_count else live.senders(netlist.pins_of(netlist.pin_instance[pin]))
        return {
            arc: node for node in targets for arc in live.arcs_into(node) if live.arc_pin.item(arc) == pin
        }

    def _attach(self, pin: int, source: int) -> None:
        live, node = self._live, self._live.pin_node[pin]
        if node == source and pin not in self._routed:
            return
        (old, arcs), has_node = self._readers(pin), live.node_pin[node] == pin
        if old != source:
            self._require_movable(pin, old, source)
            if (
                has_node
                and not self._precedes(source, node)
                and self._entry(pin) == node
                and self._tags.repeats(node)
            ):
                self._dropped[node] = None  # it is too early for its new driver, and another takes its place
                old, arcs, has_node = node, self._cell_arcs(pin), False
        if not has_node:
            arcs = self._own_arcs(pin, old, arcs)
            if pin in self._routed:
                source = self._wire_to(pin, source, self._wire_block(source, arcs))
            self._move_checks(pin, old, source)
            live.pin_node[pin] = live.drive_node[pin] = source
        elif pin in self._routed:
            self._end_wire_at(pin, arcs)
        for arc, target in arcs.items() if old != source else ():
            if not self._precedes(source, target):
                raise NoPatchError
            live.set_source(arc, source)
            live.changes.seeds.append(target)

    def _require_movable(self, pin: int, old: int, new: int) -> None:
        driver = self._live.node_driver.item(old)
        if driver == NONE or self._tags.is_held(pin) or self._tags.is_held(driver):
            raise NoPatchError
        if not self._tags.are_alike(old, new) or self._thresholds(old) != self._thresholds(new):
            raise NoPatchError

    def _end_wire_at(self, pin: int, arcs: dict[int, int]) -> None:
        live = self._live
        assert self._calculator
        for arc, node in arcs.items():
            if not live.tables.recipes[live.arc_recipe[arc]].kind.is_wire:
                raise NoPatchError
            self._calculator.set_node(node, pin, Role.SINK)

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
        view = self._clock_view.item(pin) if pin < len(self._clock_view) else NONE
        if view != NONE and any(live.arc_role[arc] != ArcRole.IDEAL for arc in live.arcs_into(view)):
            raise NoPatchError
        if self._tags.is_held(pin) or any(live.arc_source[arc] not in (old, view) for arc in arcs):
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
                if sum(live.pin_node[each] == old for each in pins) > 1:
                    raise NoPatchError  # which of the pins a check reads is not recorded
                captures[captures == old] = new
                live.changes.endpoints.append(endpoint)

    def _precedes(self, source: int, target: int) -> bool:
        levels = self._live.room.level_start
        return bool(target >= levels[levels.searchsorted(levels.dtype.type(source), "right")])

    def _thresholds(self, node: int) -> Thresholds:
        """Of the node's driver. Where a sink's differ, lowering has put a conversion between them."""
        pin = self._live.node_driver.item(node)
        if pin < self._netlist.port_count:
            return self._port_thresholds.get(pin, self._design.libraries[0].thresholds)
        return (self._dropped.get(node) or self._swaps.cell_of(self._netlist.pin_instance[pin])).thresholds

    @cached_property
    def _port_thresholds(self) -> dict[int, Thresholds]:
        drivings = self._constraints.driving_cells
        return {
            pin: driving_cell(self._design, each).thresholds
            for each in drivings
            for pin in each.pins.tolist()
        }


def _plain_arcs(cell: Cell) -> list[CellArc]:
    """Of a gate that only passes on what comes to it. Any other cell needs lowering."""
    timing, directions = plain_timing(cell), [pin.direction for pin in cell.pins]
    has_plain_pins = all(pin.direction <= Direction.OUTPUT and pin.pulse_start is None for pin in cell.pins)
    is_plain = all(
        arc.kind.behaviour == Behaviour()
        and arc.kind.passes == arc.kind.edges
        and (directions[arc.source], directions[arc.target]) == (Direction.INPUT, Direction.OUTPUT)
        for arc in timing.arcs
    )
    if timing.checks or not (timing.arcs and has_plain_pins and is_plain):
        raise NoPatchError
    return timing.arcs
