"""A copy of a lowered problem that edits change in place, and the note of what they have changed."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import ArcRole, Signoff
from atlas_cli.core.timing.arrays import NONE, Array, Ints
from atlas_cli.core.timing.edits.columns import Column
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.edits.patching.room import UNUSED_TAG, Block, Room
from atlas_cli.core.timing.edits.patching.tables import LiveTables
from atlas_cli.core.timing.lowering.assembling.packing import Recipe
from atlas_cli.core.timing.lowering.assembling.windows import BOUNDS
from atlas_cli.core.timing.lowering.connecting.kinds import ArcKind
from atlas_cli.core.timing.lowering.derates import UNSCALED
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import ABSENT, NO_MAP, Graph, Problem, State, Wires
from atlas_cli.core.timing.problem.values import Values

_NO_ARC = Recipe(ArcKind(edges=0, passes=0), 0, UNSCALED, UNSCALED)


@dataclass(eq=False)
class Changes:
    """Since the last patch. See `Patch` and `Reshaping`."""

    seeds: list[int] = field(default_factory=list)
    loads: list[int] = field(default_factory=list)
    classes: list[int] = field(default_factory=list)
    endpoints: list[int] = field(default_factory=list)
    pins: list[int] = field(default_factory=list)
    made: list[int] = field(default_factory=list)
    freed: list[int] = field(default_factory=list)
    shifted: list[int] = field(default_factory=list)
    moved_arcs: list[int] = field(default_factory=list)
    moves_clocks: bool = False


class LiveProblem:
    """With `has_room` it gets spare nodes. Only its arrays by pin, and its `tables`, ever move."""

    row_start: Ints  # of the backend's rows, from `take_rows`
    row_tag: Ints

    def __init__(self, lowered: Lowered, has_room: bool) -> None:
        built, layout, checks = lowered.structure.graph, lowered.signoff.layout, lowered.signoff.checks
        tokens = ids([*map(len, lowered.reach.sets.members)])[lowered.reach.sets.of]
        self.room = room = Room(lowered.problem.graph, int(tokens.mean()) + 1, has_room)
        self.tables = LiveTables(lowered)
        self._no_recipe, self._no_class = self.tables.arc(_NO_ARC)
        self.tables.pack()
        self._graph = self._spread_graph(lowered.problem.graph)
        self.arc_start, self.arc_source, self.arc_class = (
            room.arc_start,
            self._graph.arc_source,
            self._graph.arc_class,
        )
        self.arc_map = self._graph.maps.arc_map if self._graph.maps else None
        self.arc_recipe = room.spread_arcs(lowered.packed.recipe, self._no_recipe)
        state = lowered.problem.state
        self.load = room.spread(state.load, 0.0)
        self._state = replace(
            state,
            load=self.load,
            start_node=room.renumbered(state.start_node),
            launch_node=room.renumbered(state.launch_node),
        )
        self.pin_node, self.drive_node = (
            Column(room.renumbered(layout.pin_node)),
            Column(room.renumbered(built.drive_node)),
        )
        self.node_pin, self.node_driver = (
            room.spread(layout.node_pin, NONE),
            room.spread(built.node_driver, NONE),
        )
        self.node_is_ideal = room.spread(layout.node_is_ideal, False)
        self.node_is_clock = room.spread(
            lowered.reach.nodes_with(lambda tag: tag.signal in (Signal.CLOCK, Signal.SOURCE)), False
        )
        self.node_tags = room.spread(lowered.reach.sets.of, 0)  # a set of `lowered.reach`
        self.arc_pin, self.arc_cell = (
            room.spread_arcs(layout.arc_pin, NONE),
            room.spread_arcs(layout.arc_cell, NONE),
        )
        self.arc_role = room.spread_arcs(layout.arc_role, ArcRole.PLAIN)
        self.checks = replace(
            checks,
            relation=checks.relation.copy(),
            capture_node=room.renumbered(checks.capture_node),
            load_node=room.renumbered(checks.load_node),
        )
        self.endpoint_pin = lowered.signoff.endpoint_pin
        self.endpoint_node = self.pin_node.values[self.endpoint_pin]
        self.lowered, self.design, self._signoff = lowered, lowered.structure.design, lowered.signoff
        self.port_nodes: dict[int, list[int]] = {}  # those that bear the load of each port's net
        for node in where(
            (self.node_driver >= 0) & (self.node_driver < len(lowered.signoff.names.ports))
        ).tolist():
            self.port_nodes.setdefault(self.node_driver.item(node), []).append(node)
        self.changes = Changes()
        self.has_moved_clocks = False  # then `ideal_clock_node` may not be what lowering would find
        self.has_spare_tags = False  # whether `node_tags` may have some that no longer arrive
        self._idle: set[int] = set()  # spare nodes that are out of use, but come before one that is not

    def _spread_graph(self, graph: Graph) -> Graph:
        room, maps, wires, feedback = self.room, graph.maps, graph.wires, graph.feedback
        return Graph(
            room.level_start,
            room.arc_start,
            room.spread_arcs(room.renumbered(graph.arc_source), 0),
            room.spread_arcs(graph.arc_class, self._no_class),
            maps
            and replace(
                maps,
                arc_map=room.spread_arcs(maps.arc_map, NO_MAP),
                **{name: getattr(maps, name).copy() for name in BOUNDS},
            ),
            wires and Wires(room.spread_arcs(wires.wire_delay, 0.0), room.spread_arcs(wires.wire_slew, 0.0)),
            feedback
            and replace(
                feedback,
                feedback_source=room.renumbered(feedback.feedback_source),
                feedback_node=room.renumbered(feedback.feedback_node),
            ),
        )

    def problem(self, with_room: bool = False) -> Problem:
        """Its start slews are those that it began with: only the backend is told of new ones."""
        maps = self._graph.maps and replace(self._graph.maps, class_setup=self.tables.class_setup(with_room))
        return Problem(replace(self._graph, maps=maps), self.tables.for_problem(with_room), self._state)

    def problem_to_open(self) -> Problem:
        """With absent start values, from which the backend makes the spare nodes' rows."""
        room, state = self.room, self._state

        def merged(nodes: Ints, added: Ints, *columns: tuple[Array, Array]) -> list[Array]:
            order = np.argsort(np.append(nodes, added), kind="stable") if len(added) else slice(None)
            return [np.concatenate(pair)[order] for pair in ((nodes, added), *columns)]

        def absent(nodes: Ints) -> Array:
            return np.tile(ABSENT, (len(nodes), 1, 1))

        starts = merged(state.start_node, room.spare_nodes, (state.start_slew, absent(room.spare_nodes)))
        launches = merged(
            state.launch_node,
            room.row_node,
            (state.launch_tag, room.row_tag),
            (state.launch_arrival, absent(room.row_node)),
        )
        return replace(self.problem(), state=State(self.load, *starts, *launches))

    def take_rows(self, values: Values) -> None:
        self.row_start, self.row_tag = values.row_start, values.row_tag

    def signoff(self, with_room: bool = False) -> Signoff:
        """Its names, findings and exceptions are those that it began with."""
        names = ("node_pin", "node_is_ideal", "arc_pin", "arc_cell", "arc_role")
        layout = replace(
            self._signoff.layout,
            pin_node=self.pin_node.view(with_room),
            **{name: getattr(self, name) for name in names},
        )
        signoff = replace(
            self._signoff, layout=layout, checks=self.checks, relations=self.tables.relations(with_room)
        )
        vars(signoff)["endpoint_node"] = self.endpoint_node  # in place of a cached copy, so that it follows
        return signoff

    def capacity(self) -> int:
        """It grows whenever an array moves that `problem` or `signoff` has given out with room."""
        return sum([len(column.view(True)) for column in (self.pin_node, *self.tables.columns())])

    @cached_property
    def ideal_clock_node(self) -> Ints:
        """By pin: what a register reads in place of the pin's node, where that is another; else NONE."""
        nodes = self.room.renumbered(self.lowered.clock_node)
        nodes[self.lowered.clock_node == self.lowered.structure.graph.pin_node] = NONE
        return nodes

    def clock_nodes(self, pins: Ints) -> Ints:
        """As `Lowered.clock_node`."""
        known = self.ideal_clock_node
        ideal = np.where(pins < len(known), known.take(pins, mode="clip"), NONE)
        return ids(np.where(ideal == NONE, self.pin_node.values[pins], ideal))

    def arcs_into(self, node: int) -> range:
        return range(self.arc_start.item(node), self.arc_start.item(node + 1))

    def kind_of(self, arc: int) -> ArcKind:
        recipe: Recipe = self.tables.recipes[self.arc_recipe.item(arc)]
        return recipe.kind

    def rows_of(self, *nodes: int) -> list[int]:
        """The tags that have a row at any of them."""
        start = self.row_start.item
        return sorted({tag for node in nodes for tag in self.row_tag[start(node) : start(node + 1)].tolist()})

    def senders(self, pins: range) -> list[int]:
        """The nodes at which the arcs of an instance with these pins end."""
        return [node for pin in pins if self.node_driver.item(node := self.drive_node[pin]) == pin]

    def load_nodes(self, pin: int) -> list[int]:
        """Those that bear the load of the pin's net. The last is the one that its sinks hear."""
        if (nodes := self.port_nodes.get(pin)) is not None:
            return nodes
        return [node] if self.node_driver.item(node := self.drive_node[pin]) == pin else []

    def endpoints_among(self, pins: range) -> range:
        return range(*self.endpoint_pin.searchsorted(ids([pins.start, pins.stop])).tolist())

    def checks_at(self, endpoints: range) -> range:
        return range(*self.checks.endpoint.searchsorted(ids([endpoints.start, endpoints.stop])).tolist())

    def set_arc(self, arc: int, recipe_and_class: tuple[int, int]) -> None:
        self.arc_recipe[arc], self.arc_class[arc] = recipe_and_class
        self.changes.classes.append(arc)

    def set_source(self, arc: int, source: int) -> None:
        self.arc_source[arc] = source
        self.changes.moved_arcs.append(arc)
        if self.node_is_clock[source]:
            self.changes.moves_clocks = self.has_moved_clocks = True

    def set_pin(self, pin: int, node: int) -> None:
        self.pin_node[pin] = self.drive_node[pin] = node
        self.changes.pins.append(pin)
        if self.node_is_clock[node]:
            self.changes.moves_clocks = self.has_moved_clocks = True

    def has_room(self, block: Block, nodes: int, arcs: int, rows: int) -> bool:
        """The last node of a block is kept to hold what is left."""
        first, starts = block.free, ((self.arc_start, arcs), (self.row_start, rows))
        return first + nodes < block.end and all(
            start.item(block.end) - start.item(first) >= count for start, count in starts
        )

    def make_node(self, block: Block, pin: int, sources: list[int], tag_set: int, arc_count: int) -> int:
        """It has the rows of its sources, which are one clock node or all data. Its arcs are the caller's."""
        node, tags = block.free, self.rows_of(*sources)
        block.free += 1
        first_row = self.row_start.item(node)
        self.row_start[node + 1], self.arc_start[node + 1] = (
            first_row + len(tags),
            self.arc_start[node] + arc_count,
        )
        self.row_tag[first_row : first_row + len(tags)] = tags
        self.node_pin[node], self.node_tags[node] = pin, tag_set
        for inherited in self.node_is_ideal, self.node_is_clock:
            inherited[node] = inherited[sources[0]]
        self.changes.shifted.append(node + 1)
        self.changes.made.append(node)
        self.changes.seeds.append(node)
        return node

    def drop_node(self, node: int) -> None:
        """Nothing may read it any more. A spare one is handed out again once all after it are."""
        if not len(self.room.spare_nodes):
            raise NoPatchError
        for arc in self.arcs_into(node):
            self.set_arc(arc, (self._no_recipe, self._no_class))
            self.set_source(arc, 0)
            self.arc_pin[arc] = self.arc_cell[arc] = NONE
        self.node_pin[node] = self.node_driver[node] = NONE
        self.changes.seeds.append(node)
        if block := self.room.block_of(node):
            self.changes.freed.append(node)
            self._idle.add(node)
            while block.free - 1 in self._idle and block.free > block.first:
                self._take_back(block)

    def _take_back(self, block: Block) -> None:
        block.free -= 1
        node, first = block.free, self.row_start.item(block.first)
        self._idle.remove(node)
        rows = np.arange(self.row_start[node], self.row_start[node + 1])
        self.row_tag[rows] = UNUSED_TAG + rows - first
        self.row_start[node + 1], self.arc_start[node + 1] = (
            self.row_start[block.end],
            self.arc_start[block.end],
        )
        self.changes.shifted.append(node + 1)
