"""Why no timed path passes a pin: its paths lack a clocked start or end, or are false paths."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from atlas_cli.core.timing.analysis.explain.causes import MOST_ALIKE, no_clock_causes, own_causes, walk_causes
from atlas_cli.core.timing.analysis.explain.netlist import ClockEdges, Connectivity
from atlas_cli.core.timing.analysis.explain.walk import MOST_STEPS, Point, Walk, walk_from
from atlas_cli.core.timing.analysis.signoff.exceptions import PathPoints
from atlas_cli.core.timing.analysis.summary.explanation import Cause, CauseKind
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.words import listed

_MOST_TERMINALS = 200  # of one walk, whose clocks are looked up
_MOST_PATHS = 48  # for each transition, that are held against the exceptions
_NO_CLOCK: ClockEdges = [(NONE, 0)]


def untimed_causes(netlist: Connectivity, pin: int, *, setup: bool, hold: bool) -> tuple[Cause, ...]:
    """`setup` and `hold` say which slacks the pin lacks. Of many like causes, the first few are given."""
    if causes := own_causes(netlist, pin):
        return tuple(causes)
    name, missing = netlist.names[pin], " or ".join(["setup"] * setup + ["hold"] * hold)
    if netlist.is_state_variable(pin):
        return (Cause(CauseKind.UNUSED, f"{name} is a state inside its cell, and has no arcs", name),)
    if pin not in netlist.launch_pins and not netlist.clock_pins(pin) and (clocks := netlist.clocks_at(pin)):
        names = listed(dict.fromkeys(netlist.signoff.clocks.names[clock] for clock, _ in clocks))
        text = f"{name} carries the clock {names}, and no register beyond it launches a timed {missing} path"
        return (Cause(CauseKind.CLOCK_NETWORK, text, name),)
    sides = [[_Side(netlist, (pin, edge), forward) for edge in (0, 1)] for forward in (False, True)]
    for starts, ends in zip(*sides, strict=True):
        causes += _excuses(netlist, starts, ends, setup, hold)
    if setup and hold:
        for both in sides:
            if not any(side.has_clock for side in both):
                causes += (cause for side in both for cause in side.causes())
    causes = causes or [cause for both in sides for side in both for cause in side.causes()]
    if not causes and all(side.walk.is_complete for both in sides for side in both):
        causes = [
            Cause(
                CauseKind.NO_CHECK,
                f"no {missing} check or port delay applies to the paths through {name}",
                name,
            )
        ]
    elif not causes:
        text = f"no cause lies among the {MOST_STEPS:,} nearest pins; try one nearer to an endpoint"
        causes = [Cause(CauseKind.UNKNOWN, text, name)]
    distinct = dict.fromkeys(causes)
    kinds = dict.fromkeys(cause.kind for cause in distinct)
    return tuple(
        each for kind in kinds for each in islice((c for c in distinct if c.kind is kind), MOST_ALIKE)
    )


class _Side:
    """The starts or the ends of the paths through one transition of a pin, each with its clock edges."""

    def __init__(self, netlist: Connectivity, first: Point, forward: bool) -> None:
        self._netlist, self._forward = netlist, forward
        self.walk: Walk = walk_from(netlist, first, forward=forward)
        terminals = self.walk.terminals
        spread = terminals[:: len(terminals) // _MOST_TERMINALS + 1]
        self.clocks = {point: self._clocks(*point) for point in spread}
        self.has_clock = any(self.clocks.values())

    def causes(self) -> Iterator[Cause]:
        netlist = self._netlist
        unclocked = dict.fromkeys(pin for (pin, _), clocks in self.clocks.items() if not clocks)
        for pin in islice(filter(netlist.is_port, unclocked), MOST_ALIKE):
            name = netlist.names[pin]
            if self._forward:
                yield Cause(
                    CauseKind.NO_OUTPUT_DELAY, f"the output {name} has no set_output_delay -clock", name
                )
            else:
                yield Cause(CauseKind.NO_INPUT_DELAY, f"the input {name} has no set_input_delay -clock", name)
        for pin in islice((pin for pin in unclocked if not netlist.is_port(pin)), MOST_ALIKE):
            yield from no_clock_causes(netlist, netlist.clock_pins(pin)[0] if self._forward else pin)
        yield from walk_causes(netlist, self.walk, forward=self._forward)

    def _clocks(self, pin: int, transition: int) -> ClockEdges:
        netlist, details = self._netlist, self._netlist.details
        if self._forward and netlist.is_port(pin):
            return netlist.port_clocks(details.output_delays, pin)
        if self._forward:
            return sorted(
                {edge for clock_pin in netlist.clock_pins(pin) for edge in netlist.clocks_at(clock_pin)}
            )
        if pin in netlist.launch_pins or pin in netlist.clock_roots:
            return netlist.clocks_at(pin, transition)
        return netlist.port_clocks(details.input_delays, pin)


def _excuses(netlist: Connectivity, starts: _Side, ends: _Side, setup: bool, hold: bool) -> Iterator[Cause]:
    """The clock groups between any start and end, and the false paths that a sample of the paths meets."""
    launching, capturing = (
        {clock for edges in side.clocks.values() for clock, _ in edges} for side in (starts, ends)
    )
    for launch, capture in product(sorted(launching), sorted(capturing)):
        yield from _clock_groups(netlist, launch, capture)
    table = netlist.signoff.exceptions
    if not (table and len(table.kind)):
        return
    pairs = list(product(starts.clocks, ends.clocks))
    for start, end in pairs[:: len(pairs) // _MOST_PATHS + 1]:
        pins, transitions = zip(*starts.walk.route(start), *ends.walk.route(end)[-2::-1], strict=True)
        for first, second in product(starts.clocks[start] or _NO_CLOCK, ends.clocks[end] or _NO_CLOCK):
            for each in table.met_by(PathPoints(pins, transitions, *first, *second)):
                if each.kind == "false path" and ((setup and each.for_max) or (hold and each.for_min)):
                    yield Cause(CauseKind.FALSE_PATH, f"its paths meet the {each.label}", None, each.place)


def _clock_groups(netlist: Connectivity, launch: int, capture: int) -> Iterator[Cause]:
    grouped, groups = netlist.details.grouped_clocks, netlist.details.clock_group
    names = netlist.signoff.clocks.names
    for first, second in product(
        np.flatnonzero(grouped.ids == launch), np.flatnonzero(grouped.ids == capture)
    ):
        if (
            launch != capture
            and groups[first, 0] == groups[second, 0]
            and groups[first, 1] != groups[second, 1]
        ):
            place = grouped.places[int(first)]
            text = f"set_clock_groups at {place} excuses the paths from {names[launch]} to {names[capture]}"
            yield Cause(CauseKind.CLOCK_GROUPS, text, None, place)
