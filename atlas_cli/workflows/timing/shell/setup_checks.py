"""What `check_setup` looks for: ports, registers and clocks that the constraints leave untimed."""

from collections.abc import Callable

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.names import DIVIDER
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.workflows.timing.design.compiling import Compilation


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
    return sorted_names(made, made.lowered.signoff.findings.unconstrained_pins)


def _loops(made: Compilation) -> list[str]:
    names = made.lowered.signoff.names
    return [
        f"cut from {names[first]} to {names[second]}"
        for first, second in made.lowered.signoff.findings.cut_arcs.tolist()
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
