"""How often each pin switches (its transition density, per ns) and how much of the time it is 1 (duty)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Activity
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Storage
from atlas_cli.core.timing.design.liberty.logic import Function, Operator, Sense
from atlas_cli.core.timing.design.liberty.power import CellPower
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.clocks import PinClocks
from atlas_cli.core.timing.exports.power.functions import ALWAYS, NEVER, Functions
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.numbering import expand, ids, joined, marked, or_none, where

_USUAL_INPUT = Activity(0.1, duty=0.5, is_per_cycle=True)
_CHECKS = ("setup", "hold", "recovery", "removal", "non_seq", "nochange", "skew", "min", "max")


class _Source(NamedTuple):
    """Where a cell's pin gets its activity: from a gate's function, or with a `clock` from a register's."""

    function: int = NONE
    clock: int = NONE
    is_latch: bool = False
    inverts: bool = False
    feeds_gate: bool = False  # it is a state that a gate in the same cell reads


def find_activity(timed: Timed, powers: Sequence[CellPower], clocks: PinClocks) -> tuple[Reals, Reals]:
    """The density and the duty of every pin."""
    design, given = timed.design, timed.constraints.activities
    density, duty = clocks.density.copy(), clocks.duty.copy()
    periods = timed.lowered.signoff.clocks.period
    cycle = float(periods.min()) if len(periods) else design.libraries[0].units.time_ns
    if given.everywhere:
        density[~clocks.is_clock], duty[~clocks.is_clock] = given.everywhere.per_ns(cycle)
        return density, duty

    driver = _drivers(design)
    inputs = where(_is_input(design, driver) & ~clocks.is_clock)
    density[inputs], duty[inputs] = (given.inputs or _USUAL_INPUT).per_ns(cycle)
    for pin, activity in given.pins:
        density[pin], duty[pin] = activity.per_ns(cycle)

    functions = Functions()
    rules = [[*_sources(cell, power, functions)] for cell, power in zip(design.cells, powers, strict=True)]
    sources = ids([*(source for some in rules for source, _ in some), _Source()])
    is_register = (sources[:, 1] != NONE)[design.pin_cell_pin]
    is_gate = (sources[:, 0] != NONE)[design.pin_cell_pin] & ~is_register
    gates = _in_order(design, [reads for some in rules for _, reads in some], where(is_gate), driver)
    sinks, sink_start = _native.group_by_key(driver, design.pin_count)
    _native.spread_activity(
        functions.native,
        *(design.pin_start, design.pin_instance, design.pin_cell_pin, sources.ravel(), sink_start, sinks),
        *(
            joined([inputs, ids([pin for pin, _ in given.pins])]),
            gates,
            where(is_register),
            _most_density(timed),
            density,
            duty,
        ),
    )
    return density, duty


def _drivers(design: Design) -> Ints:
    """[pins] the pin whose activity each sink takes, or NONE. Of several on a net, that is the last."""
    drives, receives = design.drives(), design.receives()
    of_net = np.full(design.net_count + 1, NONE, np.int32)
    for pins in where(drives & receives), where(drives & ~receives):  # an inout only if there is no other
        of_net[design.pin_net[pins]] = pins
    of_net[-1] = NONE
    driver = ids(np.where(receives, of_net[design.pin_net], NONE))
    driver[driver == np.arange(design.pin_count)] = NONE
    return driver


def _is_input(design: Design, driver: Ints) -> Flags:
    """[pins] Those that nothing leads to. As in OpenSTA, that includes tied pins and tie cells' outputs."""
    has_arc = [
        marked([arc.target for arc in cell.arcs if not arc.kind.startswith(_CHECKS)], len(cell.pins))
        for cell in design.cells
    ]
    is_input: Flags = ~np.concatenate([*has_arc, [False]])[design.pin_cell_pin] & (driver == NONE)
    is_input &= design.pin_direction != Direction.INTERNAL
    return is_input


def _most_density(timed: Timed) -> Reals:
    """[pins] A pin cannot switch more often than its slew allows."""
    slew = timed.values.slew
    with np.errstate(divide="ignore", invalid="ignore"):
        least = np.minimum(*(slew[:, 0] + slew[:, 1]).T) / 2
        by_node: Reals = np.where(np.isfinite(least) & (least > 0), 1 / least, np.inf)
    return by_node[timed.lowered.signoff.layout.pin_node]


def _sources(cell: Cell, power: CellPower, functions: Functions) -> Iterator[tuple[_Source, list[int]]]:
    """For each pin, with the pins that it follows at once if it is a gate's."""
    storage = cell.storage or power.test_storage
    states = {name: (each, index == 1) for each in storage for index, name in enumerate(each.variables)}
    logic = {pin.name: pin.function or power.test_functions.get(pin.name) for pin in cell.pins}
    roles = {pin.clock_gate_role: pin.name for pin in cell.pins}
    if roles.keys() >= {"clock", "enable", "out"}:
        logic[roles["out"]] = Function((roles["clock"], roles["enable"]), (0, 1, Operator.AND))
    shown = {name: _state_shown(function, states) for name, function in logic.items()}
    gates = {name: function for name, function in logic.items() if function and not shown[name]}
    read = {variable for function in gates.values() for variable in function.variables}

    for pin in cell.pins:
        if state := states.get(pin.name) or shown[pin.name]:
            group, inverts = state
            data, clock = (
                functions.signal(cell, function, steady=states) if function else constant
                for function, constant in ((group.data, NEVER), (group.clock, ALWAYS))
            )
            yield _Source(data, clock, group.is_latch, inverts, pin.name in read), []
        elif pin.name in gates and pin.direction != Direction.INPUT:
            function = gates[pin.name]
            reads = [cell.pin_index[name] for name in function.variables if name in cell.pin_index]
            yield _Source(functions.signal(cell, function)), reads
        else:
            yield _Source(), []


def _state_shown(
    function: Function | None, states: dict[str, tuple[Storage, bool]]
) -> tuple[Storage, bool] | None:
    """The register whose state the function merely repeats, and whether it is inverted."""
    if not function or len(function.variables) != 1 or (name := function.variables[0]) not in states:
        return None
    group, inverts = states[name]
    return group, inverts != (function.sense(name, {}) == Sense.NEGATIVE)


def _in_order(design: Design, reads: list[list[int]], gates: Ints, driver: Ints) -> Ints:
    """The output pins of gates, each after those that feed it, except where they form a loop."""
    owner, entry = expand([*map(len, reads)], design.pin_cell_pin[gates])
    read = (
        design.pin_start[design.pin_instance[gates]][owner]
        + ids([pin for pins in reads for pin in pins])[entry]
    )
    number = np.full(design.pin_count, NONE, np.int32)
    number[gates] = np.arange(len(gates))
    feeder = or_none(number, driver[read])
    source, target = feeder[feeder != NONE], owner[feeder != NONE]
    level = _native.graph_levels(len(gates), source, target)
    if np.any(level < 0):
        forward = ~marked(_native.back_arcs(len(gates), source, target, where(level == 0)), len(source))
        level = _native.graph_levels(len(gates), source[forward], target[forward])
    return gates[np.argsort(level, kind="stable")]
