"""When a pin can move to another driver with no change to the tags that lowering worked out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, Action
from atlas_cli.core.timing.lowering.derates import CLOCK_PATH, DATA_PATH
from atlas_cli.core.timing.lowering.numbering import ids, joined, marked, where
from atlas_cli.core.timing.lowering.tagging.scope import CARRY_STATES
from atlas_cli.core.timing.lowering.tags import EXCUSED, Signal
from atlas_cli.core.timing.problem.record import NO_MAP

# Of a node: its tokens in lowering, and its rows' tags in the problem.
Tags = tuple[frozenset[int], list[int]]


class TagRules:
    def __init__(self, live: LiveProblem) -> None:
        self._live, self._lowered, self._design = live, live.lowered, live.design
        self._constraints = live.lowered.structure.constraints
        self._is_held = self._held_pins()
        self._is_named = self._named_pins()

    def is_held(self, pin: int) -> bool:
        """Whether lowering gave the pin's connection some treatment of its own."""
        return 0 <= pin < len(self._is_held) and self._is_held.item(pin)

    def forget(self, pins: range) -> None:
        """Their instance is gone, and another may get their numbers."""
        self._is_named[pins.start : pins.stop] = False

    def is_constrained(self, instance: int, pins: range) -> bool:
        """Whether the constraints make the instance's arcs other than those of a new one would be."""
        constraints = self._constraints
        named = [constraints.derates.instances.ids, *(each.instances for each in constraints.disabled_arcs)]
        return any(self._is_named[pins.start : pins.stop]) or any(instance in each for each in named)

    def at(self, node: int) -> Tags:
        return self._tokens[self._live.node_tags.item(node)], self._live.rows_of(node)

    def is_free(self, node: int) -> bool:
        """Whether it carries data whose tags do not depend on which pins it leads to."""
        return not (self._live.node_is_clock[node] or self._is_bound[self._root(node)])

    def share_root(self, first: int, second: int) -> bool:
        return self._root(first) == self._root(second)

    def are_alike(self, first: int, second: int) -> bool:
        """Whether an arc from one of these nodes can come from the other."""
        if self.at(first) != self.at(second):
            return False
        return self.share_root(first, second) or (self.is_free(first) and self.is_free(second))

    def after_gate(self, sources: list[int]) -> int | None:
        """The set of tags that any gate gives out with its inputs on these nodes, if lowering has met it."""
        if not all(map(self._passes_logic, sources)):
            return None
        return self._set_numbers.get(frozenset().union(*(self.at(node)[0] for node in sources)))

    def can_enter(self, node: int, arcs: Mapping[int, int], pins: range) -> bool:
        """Whether these arcs of the gate with `pins`, each with its target, can bring in the node's tags."""
        live, (tokens, rows) = self._live, self.at(node)
        if not arcs or live.endpoints_among(pins) or any(self._is_named[pins.start : pins.stop]):
            return False
        return self._passes_logic(node) and all(
            self._passes_all(arc)
            and not (live.node_is_clock[target] or self._is_bound[target])
            and tokens <= self.at(target)[0]
            and set(rows).issubset(live.rows_of(target))
            for arc, target in arcs.items()
        )

    def derated_paths(self, node: int) -> set[int]:
        """Which of the derates for clocks and for data apply after this node."""
        signals = {tag.signal for tag, _ in self._lowered.reach.tokens(self._live.node_tags[node])} - {
            Signal.EXCUSED
        }
        return {
            CLOCK_PATH if signal in (Signal.CLOCK, Signal.SOURCE) else DATA_PATH for signal in signals
        } or {DATA_PATH}

    def repeats(self, node: int) -> bool:
        """Whether it is a wire's end or a buffer's output, with just the paths of the node before it."""
        live, pin = self._live, self._live.node_pin.item(node)
        if len(arcs := live.arcs_into(node)) != 1 or (0 <= pin < len(self._is_named) and self._is_named[pin]):
            return False
        return bool(
            live.tables.recipes[live.arc_recipe.item(arcs[0])].edges == POSITIVE
            and self._passes_all(arcs[0])
            and live.node_tags[live.arc_source[arcs[0]]] == live.node_tags[node]
        )

    def _passes_all(self, arc: int) -> bool:
        live = self._live
        kind = live.kind_of(arc)
        has_map = live.arc_map is not None and live.arc_map[arc] != NO_MAP
        return kind.passes == kind.edges and kind.behaviour.action is Action.PASS and not has_map

    def _passes_logic(self, node: int) -> bool:
        """Whether any gate that its tags enter gives out the same, at either transition."""
        tokens = self.at(node)[0]
        return self.is_free(node) and all(token ^ 1 in tokens for token in tokens)

    @cached_property
    def _tokens(self) -> list[frozenset[int]]:
        """Of each set, but for what is left of false paths, which has no arrival."""
        reach = self._lowered.reach
        return [
            frozenset(token for token in tokens if reach.tags[token >> 1] != EXCUSED)
            for tokens in reach.sets.members
        ]

    @cached_property
    def _set_numbers(self) -> dict[frozenset[int], int]:
        return {tokens: number for number, tokens in enumerate(self._tokens)}

    def _root(self, node: int) -> int:
        """Where its tree of buffers and wires begins. A move within such a tree changes only delays."""
        while self.repeats(node):
            node = self._live.arc_source.item(self._live.arc_start.item(node))
        return node

    @cached_property
    def _is_bound(self) -> Flags:
        """By node: whether a new connection there can change what lowering found elsewhere.

        An exception's state is dropped where its next point is out of reach, which can be anywhere after the
        point before. On the way into a clock's network, a connection can bring a master's edge to a generated
        clock, or close a loop through a register, which the levels do not show if its clock is ideal.
        """
        built = self._lowered.structure
        is_bound = self._leading_to(where(built.clocks.sets.of != 0))
        if len(entries := self._lowered.exception_entries):
            is_bound |= built.graph.reached(entries, built.graph.arcs[built.graph.doing(*CARRY_STATES)])
        return self._live.room.spread(is_bound, False)

    def _before_loops(self) -> Flags:
        """By pin. Where a loop is cut depends on the order in which a search meets all that leads to it."""
        graph, cuts = self._lowered.structure.graph, self._lowered.structure.cuts.ravel()
        if not len(cuts):
            return np.zeros(len(graph.pin_node), np.bool_)
        # A cut at a node with no pin, as where several drivers meet, is known by the other pins of its net.
        cuts, pin_net = cuts[cuts != NONE], self._design.pin_net
        cuts = np.append(
            cuts, where(np.isin(pin_net, pin_net[cuts]) & (pin_net != NONE) & self._design.drives())
        )
        leads = self._leading_to(joined([graph.pin_node[cuts], graph.drive_node[cuts]]))
        leads[0] = False
        inputs = graph.arcs.pin[leads[graph.arcs.target] & (graph.arcs.pin != NONE)]
        return (
            leads[graph.pin_node]
            | leads[graph.drive_node]
            | marked(np.append(cuts, inputs), len(graph.pin_node))
        )

    def _leading_to(self, nodes: Ints) -> Flags:
        """By node, along the arcs in which lowering looks for loops."""
        graph = self._lowered.structure.graph
        arcs = graph.arcs[~graph.doing(Action.LATCH)]
        # Registers on an ideal clock have since come to bypass its network.
        arcs = replace(arcs, source=np.where(arcs.pin == NONE, arcs.source, graph.pin_node[arcs.pin]))
        return graph.reached(nodes, arcs, backwards=True)

    def _held_pins(self) -> Flags:
        design, constraints, built = self._design, self._constraints, self._lowered.structure
        drivers = design.drives() & (design.pin_net != NONE)
        is_shared = (
            drivers
            & (np.bincount(design.pin_net[drivers], minlength=design.net_count + 1) > 1)[design.pin_net]
        )
        references = joined([constraints.input_delays.reference_pin, constraints.output_delays.reference_pin])
        checked = [
            pin for check in constraints.data_checks for pin in (check.related_pin, check.constrained_pin)
        ]
        roots = joined([clock.pins for clock in constraints.clocks if clock.propagated]).tolist()
        driven_roots = [pin for pin in roots if len(self._live.port_nodes.get(pin, ())) > 1]
        pins = [
            constraints.disabled_pins,
            built.segments.starts,
            built.segments.ends,
            built.segments.cut_ends,
        ]
        pins += [references[references != NONE], ids(checked), ids(driven_roots)]
        pins += [windows.sharing_pins] if (windows := self._lowered.windows) else []
        is_held: Flags = marked(joined(pins), design.pin_count) | self._lowered.is_constant | is_shared
        return is_held | self._before_loops()

    def _named_pins(self) -> Flags:
        throughs = [
            points.pins for exception in self._constraints.exceptions for points in exception.throughs
        ]
        pins = joined([self._lowered.structure.book.pins.pins, *throughs])
        return marked(pins, self._design.pin_count) | self._is_held
