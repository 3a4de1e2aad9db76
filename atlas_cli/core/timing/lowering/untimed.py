"""Pins at which the result is not to be trusted, for the report's "Not timed" section."""

from collections.abc import Callable, Iterable

import numpy as np

from atlas_cli.core.timing.analysis.gaps import Gaps
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.clocking.gating import missing_gates
from atlas_cli.core.timing.lowering.connecting.cells import incomplete_outputs, unapplied_arcs
from atlas_cli.core.timing.lowering.connecting.kinds import ArcKind, pairs_in
from atlas_cli.core.timing.lowering.numbering import ids, joined, marked, take, where
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.sorted_sets import union


def find_gaps(built: Structure) -> Gaps:
    """Those that the structure shows. The latches' windows and the wires add theirs later."""
    design, constraints = built.design, built.constraints
    arcs, names, none = built.instances.arcs, PinNames.from_design(design), Names.of([])
    lacks_delay = np.array([_lacks_delay(kind) for kind in built.graph.kinds], np.bool_)
    incomplete = _live_pins(design, built, lambda cell: (pin for pin, _, _ in incomplete_outputs(cell)))
    unapplied = _live_pins(design, built, _unapplied)
    ungated = missing_gates(design, constraints, built.gates)
    return Gaps(
        undriven_inputs=names.take(_undriven(design, constraints, built)),
        nets_without_parasitics=none,
        pins_without_parasitics=none,
        arcs_without_delay=names.take(union(arcs.target[take(lacks_delay, arcs.kind)], incomplete)),
        unconverged_latches=none,
        unapplied_checks=names.take(union(unapplied, ungated)),
    )


def _unapplied(cell: Cell) -> list[int]:
    return [arc.target for arc in unapplied_arcs(cell)] + [pin for group in cell.unread for pin in group.pins]


def _live_pins(design: Design, built: Structure, pins_of: Callable[[Cell], Iterable[int]]) -> Ints:
    """The design's pins that are these pins of their cells, and that carry a signal."""
    chosen = design.marked_pins(pins_of)
    if not chosen.any():
        return ids([])
    is_live = (design.pin_net != UNCONNECTED) & ~built.instances.is_constant
    is_live[ids(list(built.book.pins.defined_at))] = False  # the constraints stand in for the library there
    return where(chosen & is_live)


def _lacks_delay(kind: ArcKind) -> bool:
    if kind.origin is None:
        return False
    return any(kind.origin.arc.delay[transition] is None for _, transition in pairs_in(kind.passes))


def _undriven(design: Design, constraints: Constraints, built: Structure) -> Ints:
    """Only pins that an arc or a check reads count, so a supply pin or an antenna diode does not.

    A black box may be the driver, and it is reported on its own. An open pin counts if an arc leads from it
    to a connected one, so the inputs of a spare cell do not.
    """
    may_drive = design.drives() | (design.pin_direction == Direction.UNKNOWN)
    is_driven = marked(design.pin_net[may_drive], design.net_count + 1)
    is_driven[UNCONNECTED] = True
    instances, is_open = built.instances, design.pin_net == UNCONNECTED
    is_open_input = is_open & (design.pin_direction == Direction.INPUT)
    if take(is_driven, design.pin_net).all() and not is_open_input.any():
        return ids([])
    arcs = instances.arcs
    read = joined([arcs.source, instances.checks.data, instances.checks.clock])
    undriven = marked(read, design.pin_count) & ~is_driven[design.pin_net]
    undriven |= is_open_input & marked(arcs.source[~is_open[arcs.target]], design.pin_count)
    undriven[joined([clock.pins for clock in constraints.clocks])] = False
    return where(undriven & ~instances.is_constant)
