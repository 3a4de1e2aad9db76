"""When a pin can move to another driver with no change to the tags that lowering worked out."""

from functools import cached_property

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Flags
from atlas_cli.core.timing.design.constraints import Constraints, PathException, Points
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, Action
from atlas_cli.core.timing.lowering.derates import CLOCK_PATH, DATA_PATH
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids, joined, marked
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import NO_MAP


class TagRules:
    def __init__(self, live: LiveProblem, lowered: Lowered, design: Design, constraints: Constraints) -> None:
        self._live, self._lowered, self._design, self._constraints = live, lowered, design, constraints
        self._is_held = self._held_pins()
        self._is_named = self._named_pins()

    def is_held(self, pin: int) -> bool:
        """Whether lowering gave the pin's connection some treatment of its own."""
        return 0 <= pin < len(self._is_held) and self._is_held.item(pin)

    def forget(self, pins: range) -> None:
        """Their instance is gone, and another may get their numbers."""
        self._is_named[pins.start : pins.stop] = False

    def are_alike(self, first: int, second: int) -> bool:
        """Whether an arc from one of these nodes can come from the other."""
        live = self._live
        if live.node_tags[first] != live.node_tags[second] or live.rows_of(first) != live.rows_of(second):
            return False
        return self._root(first) == self._root(second) or (self._is_plain and not live.node_is_clock[first])

    def can_pass_logic(self, node: int) -> bool:
        """Whether any gate that these tags enter gives out the same, at either transition."""
        members = set(self._lowered.reach.sets.members[self._live.node_tags[node]])
        is_symmetric = all(token ^ 1 in members for token in members)
        return self._is_plain and is_symmetric and not self._live.node_is_clock[node]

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
        recipe = live.tables.recipes[live.arc_recipe.item(arcs[0])]
        return bool(
            recipe.edges == recipe.kind.passes == POSITIVE
            and recipe.kind.behaviour.action is Action.PASS
            and (live.arc_map is None or live.arc_map[arcs[0]] == NO_MAP)
            and live.node_tags[live.arc_source[arcs[0]]] == live.node_tags[node]
        )

    def _root(self, node: int) -> int:
        """Where its tree of buffers and wires begins. A move within such a tree changes only delays."""
        while self.repeats(node):
            node = self._live.arc_source.item(self._live.arc_start.item(node))
        return node

    @cached_property
    def _is_plain(self) -> bool:
        """Whether no tag depends on which pins lead to which, as one does for `-through` or a cut loop."""
        built = self._lowered.structure
        return not (
            len(built.cuts) or built.book.traced or any(map(_follows_pins, self._constraints.exceptions))
        )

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
        is_held: Flags = marked(joined(pins), design.pin_count) | self._lowered.is_constant | is_shared
        return is_held

    def _named_pins(self) -> Flags:
        throughs = [
            points.pins for exception in self._constraints.exceptions for points in exception.throughs
        ]
        pins = joined([self._lowered.structure.book.pins.pins, *throughs])
        return marked(pins, self._design.pin_count) | self._is_held


def _follows_pins(exception: PathException) -> bool:
    def has_pins(points: Points | None) -> bool:
        return points is not None and len(points.pins) + len(points.instances) > 0

    return (
        bool(exception.throughs)
        or has_pins(exception.start)
        or (exception.start is not None and has_pins(exception.end))
    )
