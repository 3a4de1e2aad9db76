"""The timing of one pin, for each clock edge that launches a signal to it."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.query import PathQuery, Selection
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import EARLY, LATE
from atlas_cli.workflows.timing.timer import Timer


@frozen(eq=False)
class EdgeTiming:
    clock: int  # NONE for a signal that no clock launches
    edge: int
    times: Reals  # [transition, min/max]; NaN where there is none


def arrivals(timer: Timer, pin: int) -> list[EdgeTiming]:
    lowered = timer.compilation.lowered
    node = int(lowered.signoff.layout.pin_node[pin])
    values = timer.inspection.read(np.array([node], np.int32))
    rows = dict(zip(values.row_tag.tolist(), values.arrival, strict=True))
    found: dict[tuple[int, int], Reals] = {}
    for tag, transition in lowered.reach.at(node):
        row = rows.get(lowered.tag_numbers[tag])
        if row is not None and tag.signal in (Signal.CLOCK, Signal.DATA) and not tag.is_bare:
            times = found.setdefault(
                (tag.clock, 0 if tag.clock == NONE else tag.edge), np.full((2, 2), np.nan)
            )
            for min_max, better in (EARLY, np.fmin), (LATE, np.fmax):
                if np.isfinite(row[transition, min_max]):
                    times[transition, min_max] = better(times[transition, min_max], row[transition, min_max])
    return [EdgeTiming(clock, edge, times) for (clock, edge), times in sorted(found.items())]


def slacks(timer: Timer, pin: int) -> list[EdgeTiming]:
    """Where several edges lead to one transition, each has the slack of its own worst path."""
    edges, pins = arrivals(timer, pin), np.array([pin], np.int32)
    worst = timer.inspection.pin_slacks(pins).slack[0]
    is_shared = np.sum([~np.isnan(each.times) for each in edges], axis=0) > 1
    found = []
    for each in edges:
        times = np.where(np.isnan(each.times), np.inf, worst)
        launch = [Selection(clocks=np.array([each.clock], np.int32), edges=_only(each.edge))]
        for transition, min_max in np.argwhere(is_shared & np.isfinite(times)).tolist():
            through = Selection(pins, edges=_only(transition))
            query = PathQuery(1, launch * (each.clock != NONE), hold=min_max == EARLY, throughs=[through])
            times[transition, min_max] = timer.inspection.find_paths(query).slack.min(initial=np.inf)
        found.append(EdgeTiming(each.clock, each.edge, np.where(np.isinf(times), np.nan, times)))
    return found


def required_times(timer: Timer, pin: int) -> list[EdgeTiming]:
    return [
        EdgeTiming(arrival.clock, arrival.edge, arrival.times + slack.times * (-1, 1))
        for arrival, slack in zip(arrivals(timer, pin), slacks(timer, pin), strict=True)
    ]


def slews(timer: Timer, pins: Ints) -> Reals:
    """[pins, transition, min/max]"""
    slew = timer.inspection.view().slew[timer.inspection.signoff.layout.pin_node[pins]]
    return np.where(np.isfinite(slew), slew, 0.0)


def _only(edge: int) -> tuple[bool, bool]:
    return edge == 0, edge == 1
