"""Which clocks reach which pins, while the constraints are still being read."""

from collections.abc import Callable, Iterable

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Flags, Ints
from atlas_cli.core.timing.lowering.connecting.instances import instantiate
from atlas_cli.core.timing.lowering.connecting.kinds import NEGATIVE, POSITIVE, Action
from atlas_cli.core.timing.sdc.connections import joined
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.finishing import logic_constraints
from atlas_cli.core.timing.sdc.overlays import as_ids


def clock_reach(draft: Draft) -> Callable[[Iterable[int]], Flags]:
    """From clocks to the [pins, upright/inverted] they get to, under the constants and disables so far."""
    draft.depends_on_logic = draft.depends_on_connections = True
    design, connections = draft.design, draft.connections
    instances = instantiate(design, logic_constraints(draft))
    passing = [kind.passes if kind.behaviour.action is Action.PASS else 0 for kind in instances.kinds]
    arcs, passes = instances.arcs, np.array(passing, np.uint8)[instances.arcs.kind]
    drivers, loads = (
        np.flatnonzero(side & (design.pin_net >= 0)) for side in (connections.drives, connections.receives)
    )
    net = design.pin_count + design.pin_net  # nets are nodes too, after the pins
    upright, inverted = (passes & sense != 0 for sense in (POSITIVE, NEGATIVE))
    source = np.concatenate([drivers, net[loads], arcs.source[upright], arcs.source[inverted]])
    target = np.concatenate([net[drivers], loads, arcs.target[upright], arcs.target[inverted]])
    inverts = np.arange(len(source)) >= len(source) - inverted.sum()

    is_open = np.append(~instances.is_constant, np.ones(design.net_count, np.bool_))
    is_open[draft.clock_pins()] = False  # another clock takes over there
    is_open[draft.disabled_pins.resolve().ids] = False
    source, target, inverts = (column[is_open[target]] for column in (source, target, inverts))
    sources = as_ids(np.append(2 * source, 2 * source + 1))
    targets = as_ids(np.append(2 * target + inverts, 2 * target + ~inverts))

    def reach(clocks: Iterable[int]) -> Flags:
        connections.checkpoint()
        roots = joined(draft.clock(clock).pins for clock in clocks)
        roots = roots[~instances.is_constant[roots]]
        reached = _native.reachable_nodes(2 * len(is_open), sources, targets, 2 * roots)
        return reached.view(np.bool_).reshape(-1, 2)[: design.pin_count]

    return reach


def clocks_reaching(draft: Draft, pins: Ints) -> dict[int, Flags]:
    """For each clock, which of the pins it reaches."""
    reach = clock_reach(draft)
    return {clock: np.logical_or(*reach([clock])[pins].T) for clock in draft.clock_ids.values()}
