"""What `check_setup` looks for: ports, registers and clocks that the constraints leave untimed."""

from collections.abc import Callable

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.constraints import NO_CLOCK, ExceptionKind
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.names import DIVIDER
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import where
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import LATE
from atlas_cli.workflows.timing.design.compiling import Compilation

_SETUPS = (CheckKind.SETUP, CheckKind.LATCH_SETUP)


def sorted_names(made: Compilation, pins: Ints) -> list[str]:
    """In OpenSTA's order: the ports first, and then level by level."""
    names, is_port = made.lowered.signoff.names, pins < made.source.design.port_count
    inner = sorted(name.replace("/", DIVIDER) for name in names.take(pins[~is_port]).tolist())
    return sorted(names.take(pins[is_port]).tolist()) + [name.replace(DIVIDER, "/") for name in inner]


def _ports_without(made: Compilation, direction: Direction, *excused: Ints) -> list[str]:
    design = made.source.design
    lacking = np.isin(design.port_direction, (direction, Direction.INOUT))
    lacking &= ~made.lowered.is_constant[: design.port_count]
    for pins in *excused, *(clock.pins for clock in made.source.constraints.clocks):
        lacking[pins[pins < design.port_count]] = False
    return sorted_names(made, np.flatnonzero(lacking).astype(np.int32))


def _no_input_delay(made: Compilation) -> list[str]:
    return _ports_without(made, Direction.INPUT, made.source.constraints.input_delays.pin)


def _no_output_delay(made: Compilation) -> list[str]:
    return _ports_without(made, Direction.OUTPUT, made.source.constraints.output_delays.pin)


def _clock_counts(made: Compilation) -> tuple[Ints, Ints]:
    """The clock pins of registers, and how many clocks reach each."""
    structure = made.lowered.structure
    reach, pins = structure.clocks, structure.register_pins
    counts = [
        len({tag.clock for tag, _ in reach.tokens(number) if tag.signal is Signal.CLOCK})
        for number in range(len(reach.sets.members))
    ]
    return pins, np.array(counts, np.int32)[reach.sets.of[structure.graph.pin_node[pins]]]


def _multiple_clock(made: Compilation) -> list[str]:
    pins, counts = _clock_counts(made)
    return sorted_names(made, pins[counts > 1])


def _no_clock(made: Compilation) -> list[str]:
    pins, counts = _clock_counts(made)
    return sorted_names(made, pins[counts == 0])


def _unconstrained_endpoints(made: Compilation) -> list[str]:
    """As in OpenSTA, these are outputs and the pins of setup checks, so an asynchronous reset is not one."""
    design, constraints, lowered = made.source.design, made.source.constraints, made.lowered
    structure, checks = lowered.structure, lowered.structure.instances.checks
    pin_node, delays = structure.graph.pin_node, constraints.output_delays
    is_clocked = lowered.reach.nodes_with(lambda tag: tag.clock != NONE and tag.signal <= Signal.DATA)[
        pin_node
    ]

    lacking = np.zeros(design.pin_count, np.bool_)
    lacking[: design.port_count] = design.receives()[: design.port_count]
    due = delays.pin[delays.clock != NO_CLOCK]
    lacking[due] = ~is_clocked[due]
    for each in constraints.exceptions:
        if each.kind is ExceptionKind.PATH_DELAY and each.min_max_used[LATE] and each.end:
            lacking[each.end.pins] = False

    is_setup = [
        group.is_sequential and any(check.kind in _SETUPS for check in group.checks)
        for group in checks.groups
    ]
    has_clock = structure.clocks.sets.of[pin_node[checks.clock]] != 0
    lacking[
        checks.data[np.array(is_setup, np.bool_)[checks.group] & ~(has_clock & is_clocked[checks.data])]
    ] = True
    return sorted_names(made, where(lacking & ~lowered.is_constant))


def _loops(made: Compilation) -> list[str]:
    """Each cut of a loop of gates. A loop through a register's clock pin is cut too, but is not listed."""
    graph, cuts, names = made.lowered.structure.graph, made.lowered.structure.cuts, made.lowered.signoff.names
    if not len(cuts):
        return []
    gates, ends = graph.arcs[graph.doing(Action.PASS, Action.TRISTATE)], graph.pin_node[cuts]
    source, target = np.append(gates.source, ends[:, 0]), np.append(gates.target, ends[:, 1])
    component = _native.strong_components(graph.node_count, source, target)[ends]
    of_gates = cuts[(component[:, 0] == component[:, 1]) | (cuts == NONE).any(axis=1)]
    return [
        "cut from " + " to ".join("its net" if pin == NONE else names[pin] for pin in pair)
        for pair in of_gates.tolist()
    ]


def _generated_clocks(made: Compilation) -> list[str]:
    clocks = zip(made.source.constraints.clocks, made.lowered.masters, strict=True)
    return sorted(clock.name for clock, master in clocks if clock.generation and master == NONE)


# By the option that asks for it, in the order of the report. Each gives the names of what it finds.
SETUP_CHECKS: dict[str, Callable[[Compilation], list[str]]] = {
    "-no_input_delay": _no_input_delay,
    "-no_output_delay": _no_output_delay,
    "-multiple_clock": _multiple_clock,
    "-no_clock": _no_clock,
    "-unconstrained_endpoints": _unconstrained_endpoints,
    "-loops": _loops,
    "-generated_clocks": _generated_clocks,
}
