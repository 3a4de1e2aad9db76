"""A walk from a pin, back to the starts of its paths or on to their ends, whether or not they are timed."""

from dataclasses import dataclass, field

from atlas_cli.core.timing.analysis.arcs import CLOCK_TO_OUTPUT
from atlas_cli.core.timing.analysis.explain.netlist import Connectivity
from atlas_cli.core.timing.analysis.summary.explanation import CauseKind
from atlas_cli.core.timing.arrays import NONE

MOST_STEPS = 20_000  # pins and transitions in one walk. It goes deep first, so it finds ends early.

Point = tuple[int, int]  # a pin and its transition
Steps = list[tuple[int, int, int]]  # as `Connectivity.steps` gives them


@dataclass
class Walk:
    """Where a walk ended: at ports and registers, and at pins from which no path goes on."""

    came_from: dict[Point, Point | None] = field(default_factory=dict)
    terminals: list[Point] = field(default_factory=list)
    dead_ends: dict[int, None] = field(default_factory=dict)
    obstacles: dict[tuple[CauseKind, int, int], None] = field(default_factory=dict)  # each with two pins
    is_complete: bool = True

    def route(self, point: Point | None) -> list[Point]:
        """From a point back to where the walk began."""
        points = []
        while point:
            points.append(point)
            point = self.came_from[point]
        return points


def walk_from(netlist: Connectivity, first: Point, *, forward: bool, into_clock: bool = False) -> Walk:
    """With `into_clock`, a walk back from a register's clock pin goes into the clock network."""
    walk, waiting = Walk({first: None}), [first]
    cuts: dict[int, list[tuple[int, int]]] = {}
    for source, target in netlist.signoff.findings.cut_arcs.tolist():
        cuts.setdefault(source if forward else target, []).append((source, target))
    while waiting and len(walk.came_from) < MOST_STEPS:
        pin, _ = point = waiting.pop()
        steps, is_terminal = (
            _onward(netlist, point, walk) if forward else _back(netlist, point, into_clock and point == first)
        )
        if pin in netlist.path_breaks:
            walk.obstacles[CauseKind.PATH_DELAY, pin, NONE] = None
        if is_terminal:
            walk.terminals.append(point)
        elif not (steps or pin in cuts):
            walk.dead_ends[pin] = None
        for cut in cuts.get(pin, ()):
            walk.obstacles[CauseKind.CUT_LOOP, *cut] = None
        for other, other_transition, _ in steps:
            arc = (pin, other) if forward else (other, pin)
            if arc in netlist.blocked_arcs:
                walk.obstacles[CauseKind.CONSTANT, *arc] = None
            elif netlist.constant[other] != NONE:
                walk.dead_ends[other] = None
            elif (other, other_transition) not in walk.came_from:
                walk.came_from[other, other_transition] = point
                waiting.append((other, other_transition))
    walk.is_complete = not waiting
    return walk


def _onward(netlist: Connectivity, point: Point, walk: Walk) -> tuple[Steps, bool]:
    """The steps from a point, and whether paths end there. At a clock gate's enable, some also go on."""
    pin, steps, is_first = point[0], list(netlist.steps(*point, forward=True)), walk.came_from[point] is None
    if pin in netlist.launch_pins and not is_first:
        walk.obstacles[CauseKind.CLOCK_NETWORK, pin, NONE] = None
        steps = [step for step in steps if step[2] != CLOCK_TO_OUTPUT]
    if netlist.is_port(pin) and netlist.receives(pin):
        return steps if is_first else [], True
    return steps, bool(netlist.clock_pins(pin))


def _back(netlist: Connectivity, point: Point, into_clock: bool) -> tuple[Steps, bool]:
    """The steps back from a point, and whether paths start there."""
    pin = point[0]
    if pin in netlist.clock_roots or (pin in netlist.launch_pins and not into_clock):
        return [], True
    return list(netlist.steps(*point, forward=False)), netlist.is_port(pin) and netlist.drives(pin)
