"""The design rules of a live problem. They take a pass over the pins, but no lowering."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.arrays import Array, Flags, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import Sets, joined
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.core.timing.lowering.rules.lower import lower_rules
from atlas_cli.core.timing.problem.record import Problem

_LIMITS = {"max_transition", "max_capacitance", "min_capacitance", "max_fanout"}  # `LimitFinder` has each


class LiveRules:
    """`live` was made from a lowering whose rules were `first`."""

    def __init__(self, live: LiveProblem, constraints: Constraints, first: Rules) -> None:
        self._live, self._constraints, self._first = live, constraints, first

    def find(self, names: Collection[str], design: Design, total_load: Reals) -> tuple[Problem, Rules] | None:
        """As `lower_rules`, though only the named rules hold. None if they need a lowering.

        `design` is what the edits so far have led to.
        """
        live, constraints = self._live, self._constraints
        if live.has_spare_tags and len(constraints.limits.max_transition.clocks.ids):
            return None
        present = _present(live, live.lowered, design, total_load)
        finder, inouts = LimitFinder(design, constraints, present), self._first.inouts
        # No patch moves an inout pin, so those of the lowering hold, under their nodes' new numbers.
        finder.inouts = inouts and replace(inouts, node=live.room.renumbered(inouts.node))
        if _LIMITS.issuperset(names):
            found = {name: getattr(finder, name)() for name in names}
            return present.problem, replace(self._first, inouts=finder.inouts, **found)
        pins = np.arange(design.pin_count, dtype=np.int32)
        present = replace(present, clock_node=live.clock_nodes(pins) * ~_deleted_pins(design))
        problem, rules = lower_rules(design, constraints, present, finder)
        return None if live.has_moved_clocks and self._depend_on_neighbours(rules) else (problem, rules)

    def _depend_on_neighbours(self, rules: Rules) -> bool:
        """On an ideal clock, a gate's pin sees what the registers do only if it shares a node with one."""
        live, built = self._live, self._live.lowered.structure
        pins = joined([each.pin for each in (rules.min_pulse_width, rules.min_period) if each])
        pins = pins[live.node_is_ideal[live.pin_node.values[pins]]]
        return not np.isin(pins, joined([built.register_pins, built.instances.checks.clock])).all()


def _deleted_pins(design: Design) -> Flags:
    """A deleted gate keeps its nodes and their values, but nothing may be checked there."""
    return design.marked_pins(lambda cell: () if cell.name else range(len(cell.pins)))


def _present(live: LiveProblem, lowered: Lowered, design: Design, total_load: Reals) -> Lowered:
    """With all that `LimitFinder` reads as it is now."""
    instances = lowered.structure.instances
    instances = replace(
        instances,
        value=_resized(instances.value, design.pin_count, -1),
        pattern=_resized(instances.pattern, design.instance_count, -1),
    )
    return replace(
        lowered,
        problem=live.problem(),
        signoff=live.signoff(),
        is_constant=(instances.value >= 0) | _deleted_pins(design),
        wiring=replace(lowered.wiring, total_load=total_load),
        reach=replace(lowered.reach, sets=Sets(live.node_tags, lowered.reach.sets.members)),
        structure=replace(lowered.structure, instances=instances),
    )


def _resized(values: Array, count: int, added: int) -> Array:
    return np.pad(values[:count], (0, max(count - len(values), 0)), constant_values=added)
