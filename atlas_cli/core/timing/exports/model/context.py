"""The constraints under which a block is timed for its model: its own, less those about its surroundings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE, no_ids
from atlas_cli.core.timing.design.constraints import (
    Clock,
    Constraints,
    Derates,
    ExceptionKind,
    Points,
    PortDelays,
    Settings,
    unset,
)
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports import codes
from atlas_cli.core.timing.lowering.numbering import joined, marked, where
from atlas_cli.core.words import listed

# The inputs arrive so early that no latch borrows for them. Only differences from this time are kept.
_LONG_AGO = -1e6


def without_context(design: Design, constraints: Constraints) -> Constraints:
    """Port delays, port loads, source latencies and derates go, since the top applies its own.

    A virtual clock, the last, launches every data input, which keeps their paths apart from the registers'.
    """
    clocks = [replace(clock, source_latency=unset(2, 2, 2)) for clock in constraints.clocks]
    period = next((clock.period for clock in clocks if not clock.generation), 1.0)
    is_clock = marked(joined([clock.pins for clock in clocks]), design.pin_count)
    inputs = where((design.drives() & ~is_clock)[: design.port_count])
    zeros, included = np.zeros_like(inputs), np.zeros(len(inputs), np.bool_)
    delays = np.full((len(inputs), 2, 2), _LONG_AGO)
    return replace(
        constraints,
        places=(*constraints.places, ""),
        clocks=(*clocks, Clock("the inputs", "", no_ids(), period, (0.0, period / 2))),
        pin_latencies=tuple(
            replace(each, source_latency=unset(2, 2, 2)) for each in constraints.pin_latencies
        ),
        input_delays=PortDelays(
            inputs, zeros + len(clocks), zeros, delays, included, included, zeros, reference_pin=zeros + NONE
        ),
        output_delays=PortDelays(),
        port_pin_loads=Settings(),
        port_wire_loads=Settings(),
        port_fanouts=Settings(value=unset(0, 2)),
        derates=Derates(),
        data_checks=(),
    )


def dropped_constraints(design: Design, constraints: Constraints) -> Iterator[Notice]:
    """Warnings of those that are the block's own, but have no place in Liberty."""
    for place in dict.fromkeys(check.place for check in constraints.data_checks):
        yield codes.NOT_MODELLED.notice(f"{place}: the model lacks this set_data_check")

    def is_inside(points: Points | None) -> bool:
        return (
            points is not None and not len(points.clocks) and bool(np.all(points.pins >= design.port_count))
        )

    places = dict.fromkeys(
        each.place
        for each in constraints.exceptions
        if each.kind in (ExceptionKind.PATH_DELAY, ExceptionKind.MULTICYCLE)
        and not (is_inside(each.start) and is_inside(each.end))
    )
    if places:
        message = f"the model lacks the multicycle paths and path delays at {listed(places)}"
        yield codes.NOT_MODELLED.notice(
            message, "where they cover a port, repeat them in the top's constraints"
        )
