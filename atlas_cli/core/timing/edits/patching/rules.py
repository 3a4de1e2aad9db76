"""The design rules of a live problem. They take a pass over the pins, but no lowering."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.arrays import Array, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import Sets
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.core.timing.lowering.rules.lower import lower_rules
from atlas_cli.core.timing.problem.record import Problem


def live_rules(
    live: LiveProblem, lowered: Lowered, design: Design, constraints: Constraints, total_load: Reals
) -> tuple[Problem, Rules]:
    """As `lower_rules`. `live` was made from `lowered`, and has followed the edits that led to `design`."""
    is_deleted = np.array([not cell.name for cell in design.cells for _ in cell.pins] + [False])
    instances = lowered.structure.instances
    instances = replace(
        instances,
        value=_resized(instances.value, design.pin_count, -1),
        pattern=_resized(instances.pattern, design.instance_count, -1),
    )
    present = replace(
        lowered,
        problem=live.problem(),
        signoff=live.signoff(),
        # A deleted gate keeps its nodes and their slews. As constants, its pins are not checked.
        is_constant=(instances.value >= 0) | is_deleted[design.pin_cell_pin],
        wiring=replace(lowered.wiring, total_load=total_load),
        clock_node=live.clock_nodes(np.arange(design.pin_count, dtype=np.int32)),
        reach=replace(lowered.reach, sets=Sets(live.node_tags, lowered.reach.sets.members)),
        structure=replace(lowered.structure, instances=instances),
    )
    return lower_rules(design, constraints, present, LimitFinder(design, constraints, present))


def _resized(values: Array, count: int, added: int) -> Array:
    return np.pad(values[:count], (0, max(count - len(values), 0)), constant_values=added)
