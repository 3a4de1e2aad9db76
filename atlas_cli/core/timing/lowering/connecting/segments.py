"""Exceptions that name pins where no path starts or ends."""

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints
from atlas_cli.core.timing.design.constraints import Constraints, ExceptionKind
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.connecting.instances import Instances
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import joined, marked
from atlas_cli.core.timing.sorted_sets import unique


@frozen(eq=False)
class Segments:
    """The pins inside logic at which path delays start and end."""

    starts: Ints
    ends: Ints
    # Those of each that no other data passes, as in OpenSTA: all but the ones named with -probe.
    cut_starts: Ints
    cut_ends: Ints
    notices: list[Notice]
    # The -to pins of other exceptions, by place, at which only a gating or a data check could end a path.
    doubtful_ends: list[tuple[str, Ints]]


def find_segments(design: Design, constraints: Constraints, instances: Instances) -> Segments:
    if not constraints.exceptions:
        return Segments(joined([]), joined([]), joined([]), joined([]), [], [])
    can_start, can_end = _path_ends(design, constraints, instances)
    starts, ends, cut_starts, cut_ends, notices, doubtful = [], [], [], [], [], []
    for exception in constraints.exceptions:
        if exception.kind == ExceptionKind.GROUP:
            continue
        first, last = (
            points.pins[~valid[points.pins]] if points else joined([])
            for points, valid in ((exception.start, can_start), (exception.end, can_end))
        )
        if exception.kind != ExceptionKind.PATH_DELAY:
            notices += [stray_notice(design, exception.place, first, "starts")] if len(first) else []
            doubtful += [(exception.place, last)] if len(last) else []
        elif len(inside := joined([first, last])):
            starts.append(first)
            ends.append(last)
            if not exception.breaks_paths:
                continue
            cut_starts.append(first)
            cut_ends.append(last)
            message = f"{exception.place}: other paths through {_some(design, inside)} are no longer timed"
            notices.append(codes.PATHS_BROKEN.notice(message, "name a port or a register, or use -through"))
    all_starts, all_ends = unique(joined(starts)), unique(joined(ends))
    return Segments(all_starts, all_ends, joined(cut_starts), joined(cut_ends), notices, doubtful)


def stray_notice(design: Design, place: str, pins: Ints, verb: str) -> Notice:
    message = f"{place}: no path {verb} at {_some(design, pins)}, so the exception has no effect there"
    return codes.NOT_A_PATH_END.notice(message, "name a port, a clock pin or a data pin, or use -through")


def _some(design: Design, pins: Ints) -> str:
    return design.pin_name(int(pins[0])) + (f" and {len(pins) - 1:,} more pin(s)" if len(pins) > 1 else "")


def _path_ends(design: Design, constraints: Constraints, instances: Instances) -> tuple[Flags, Flags]:
    """A pin that is constant or switched off may be named without complaint."""
    actions = (kind.behaviour.action for kind in instances.kinds)
    launches = np.array([action in (Action.LAUNCH, Action.LATCH) for action in actions], np.bool_)
    roots = [clock.pins for clock in constraints.clocks]
    launching = instances.arcs.source[launches[instances.arcs.kind]]
    silent = instances.is_constant | marked(constraints.disabled_pins, design.pin_count)
    silent[: design.port_count] = True
    can_start = marked(joined([launching, instances.checks.clock, *roots]), design.pin_count)
    return can_start | silent, marked(instances.checks.data, design.pin_count) | silent
