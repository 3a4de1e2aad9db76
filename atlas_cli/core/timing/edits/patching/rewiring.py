"""Patches for new connections: nodes for new gates, and each sink of a changed net on its driver's node."""

from collections.abc import Iterable, Mapping

from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED
from atlas_cli.core.timing.edits.cells import buffer_pins
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.calculator import LiveCalculator
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.edits.patching.room import BLOCKS_PER_LEVEL, Block
from atlas_cli.core.timing.edits.patching.sinks import Sinks
from atlas_cli.core.timing.edits.patching.swaps import Swaps
from atlas_cli.core.timing.edits.patching.tables import plain_timing
from atlas_cli.core.timing.edits.patching.tags import TagRules
from atlas_cli.core.timing.lowering.connecting.cells import CellArc
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, TO, Behaviour
from atlas_cli.core.timing.lowering.wires.calculator import Role


class Rewirer:
    """A deleted gate keeps its nodes, which nothing reads. They serve again if its deletion is undone."""

    def __init__(
        self, live: LiveProblem, netlist: EditedNetlist, swaps: Swaps, calculator: LiveCalculator | None
    ) -> None:
        self._live, self._netlist, self._calculator = live, netlist, calculator
        self._tags = TagRules(live)
        self._sinks = Sinks(live, netlist, swaps, self._tags, calculator)
        self._waiting: dict[int, Cell] = {}  # instances that have no nodes yet
        self._making: set[int] = set()

    def drop(self, pins: range, cell: Cell) -> None:
        """Of an instance whose making was undone. `rewire` must follow."""
        self._sinks.drop(pins, cell)

    def drop_to_remake(self, instance: int, pins: range, cell: Cell) -> None:
        """Likewise, of a gate that is to be made again like a new one, as a cell with other arcs."""
        if self._tags.is_constrained(instance, pins):
            raise NoPatchError
        _plain_arcs(cell)
        self._sinks.drop(pins, cell)

    def rewire(
        self, made: Mapping[int, Cell], nets: Iterable[int], pins: list[int], routed: set[int]
    ) -> None:
        """`made` are the instances to add. `nets` have gained or lost pins, and `pins` have changed nets."""
        netlist, sinks = self._netlist, self._sinks
        self._waiting, sinks.routed = dict(made), routed if self._calculator else set()
        for pin in pins:
            if self._tags.is_held(pin) or netlist.direction(pin) == Direction.INOUT:
                raise NoPatchError
        for instance in made:
            self._make(instance)
        for pin in pins:
            if netlist.pin_net[pin] == UNCONNECTED and netlist.direction(pin) == Direction.INPUT:
                sinks.attach(pin, 0)
        for net in nets:
            listeners = netlist.sinks(net)
            if listeners or netlist.drivers(net):
                source = self._net_node(net)
                for pin in listeners:
                    sinks.attach(pin, source)
        for node in sinks.dropped:
            self._live.drop_node(node)
            if self._calculator:
                self._calculator.set_node(node, NONE, Role.NONE)
        sinks.dropped = {}

    def _net_node(self, net: int) -> int:
        """The node that the sinks of a net hear. It is 0 if the net has nothing but sinks."""
        netlist = self._netlist
        if net == UNCONNECTED or netlist.net_constant[net] != NOT_CONSTANT:
            raise NoPatchError
        if len(netlist.sinks(net)) == len(netlist.pins_on(net)):
            return 0
        drivers = netlist.drivers(net)
        if len(drivers) != 1 or netlist.direction(drivers[0]) != Direction.OUTPUT:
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
        is_buffer = buffer_pins(cell) and [arc.kind.edges for arc in arcs] == [POSITIVE]
        if 0 in sources or any(self._sinks.thresholds(node) != cell.thresholds for node in sources):
            raise NoPatchError
        first, last = self._blocks_for(
            instance,
            max(sources),
            len(pins),
            len(arcs) + len(inputs),
            len(pins) * len(live.rows_of(*sources)),
        )
        for pin, source in zip(inputs, sources, strict=True):
            live.set_pin(
                pin, self._sinks.wire_to(pin, source, first) if pin in self._sinks.routed else source
            )
        for pin in (pin for pin in pins if pin not in inputs):
            self._make_output(
                last, instance, pin, [arc for arc in arcs if pins[arc.target] == pin], bool(is_buffer)
            )
        self._making.remove(instance)
        del self._waiting[instance]

    def _make_output(
        self, block: Block, instance: int, pin: int, arcs: list[CellArc], is_buffer: bool
    ) -> None:
        live, first = self._live, self._netlist.pin_start[instance]
        if not all(any(arc.kind.edges & to for arc in arcs) for to in TO):
            raise NoPatchError
        sources = [live.pin_node[first + arc.source] for arc in arcs]
        tags = live.node_tags[sources[0]] if is_buffer else self._tags.after_gate(sources)
        if tags is None:
            raise NoPatchError
        node = live.make_node(block, pin, sources, tags, len(arcs))
        live.set_pin(pin, node)
        live.node_driver[node] = pin
        for arc, made, source in zip(live.arcs_into(node), arcs, sources, strict=True):
            self._sinks.fill_arc(arc, source, made.kind)
            live.arc_pin[arc], live.arc_cell[arc] = first + made.source, instance
        if self._calculator:
            self._calculator.set_node(node, pin, Role.DRIVER, self._waiting[instance].thresholds)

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
                first = min([first, *self._sinks.readers(pin)[1].values()])
        return first, behind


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
