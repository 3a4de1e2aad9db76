"""The clock edges that reach pins, and the least and the largest latency of each clock at its registers."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.details import ClockSources, Details
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.spans import offsets_of, spanned


@frozen(eq=False)
class ClockArrivals:
    """A row for each clock edge and min/max at each of the nodes that were asked about."""

    asked: Ints  # the node's place in that list
    tag: Ints
    transition: Codes  # at the node
    min_max: Codes
    clock: Ints
    edge: Codes  # where the clock is defined
    latency: Reals  # from the edge's time in the waveform
    source_latency: Reals  # the part of it before the clock's definition
    is_data: Flags  # the edge has launched it from a register, as from a divider with no generated clock


@frozen
class RegisterClock:
    """One clock edge at one register."""

    pin: int
    transition: int
    latency: float
    source_latency: float
    inner_latency: float = 0.0  # of a macro's own clock tree, where that was asked for


@frozen
class ClockLatency:
    """Of one edge of a clock, at the registers that see it as `transition`."""

    clock: int
    edge: int
    transition: int
    earliest: RegisterClock
    latest: RegisterClock


@frozen(eq=False)
class Registers:
    """The arcs by which registers and latches launch data, and the clocks at each."""

    arcs: Ints
    pins: Ints  # [arcs] the clock pin
    clocks: ClockArrivals  # `asked` is a place in `arcs`
    is_active: Flags  # for each row of `clocks`, whether the register launches on that transition
    at_pins: bool  # see `find_registers`

    def at(self, row: int) -> RegisterClock:
        clocks = self.clocks
        latencies = float(clocks.latency[row]), float(clocks.source_latency[row])
        return RegisterClock(int(self.pins[clocks.asked[row]]), int(clocks.transition[row]), *latencies)


def clock_arrivals(
    checker: _native.Checker, signoff: Signoff, sources: ClockSources, nodes: Ints, *, with_data: bool = False
) -> ClockArrivals:
    """Data can have the tag of its clock, so an arrival is traced back to where it begins."""
    distinct, place = np.unique(nodes, return_inverse=True)
    found = checker.clock_arrivals(distinct)
    counts = np.bincount(found["asked"], minlength=len(distinct))
    rows = spanned(offsets_of(counts)[place], counts[place])
    found = {name: column[rows] for name, column in found.items()}
    found["asked"] = np.repeat(np.arange(len(nodes), dtype=np.int32), counts[place])
    clock, root = sources.tag_clock[found["tag"]], signoff.layout.node_pin[found["root_node"]]
    is_clock = (clock != NONE) & (root != NONE) & np.isin(pair_keys(clock, root), pair_keys(*sources.roots.T))
    is_clock &= with_data | (found["has_passed_register"] == 0)
    found, clock = {name: column[is_clock] for name, column in found.items()}, clock[is_clock]
    time = signoff.clocks.edges[clock, found["root_transition"]]
    return ClockArrivals(
        **{name: found[name] for name in ("asked", "tag", "transition", "min_max")},
        clock=clock,
        edge=found["root_transition"],
        latency=found["arrival"] - time,
        source_latency=found["root_arrival"] - time,
        is_data=found["has_passed_register"] != 0,
    )


def find_registers(
    checker: _native.Checker, signoff: Signoff, details: Details, problem: Problem, *, at_pins: bool
) -> Registers:
    """With `at_pins`, the arrivals are all those of the clock pins, as OpenSTA's reports on clocks take them.

    An ideal clock then has the delays of its network's cells, which no register sees, and data counts too.
    """
    graph, arc_pin = problem.graph, signoff.layout.arc_pin
    arcs = np.flatnonzero(np.isin(arc_pin, details.launch_pins)).astype(np.int32)
    nodes = signoff.layout.pin_node[arc_pin[arcs]] if at_pins else graph.arc_source[arcs]
    clocks = clock_arrivals(checker, signoff, details.clocks, nodes, with_data=at_pins)
    edges = problem.lut_bank.class_edges[graph.arc_class[arcs[clocks.asked]], clocks.transition]
    return Registers(arcs, arc_pin[arcs], clocks, (edges[:, 0] | edges[:, 1]) & ~clocks.is_data, at_pins)


def clock_latencies(registers: Registers, *, with_data: bool) -> tuple[ClockLatency, ...]:
    """By clock, edge and transition. Both edges count, whichever of them a register takes."""
    clocks = registers.clocks
    # The three low bits of a group are its edge, transition and min/max. The extreme of each sorts first.
    group = 8 * clocks.clock.astype(np.int64) + 4 * clocks.edge + 2 * clocks.transition + clocks.min_max
    order = np.lexsort((np.where(clocks.min_max, -clocks.latency, clocks.latency), group))
    order = order[with_data | ~clocks.is_data[order]]
    firsts = order[np.diff(group[order], prepend=-1) != 0]
    extreme = dict(zip(group[firsts].tolist(), map(registers.at, firsts.tolist()), strict=True))
    return tuple(
        ClockLatency(key // 8, key // 4 % 2, key // 2 % 2, earliest, extreme[key + 1])
        for key, earliest in extreme.items()
        if key % 2 == 0 and key + 1 in extreme
    )
