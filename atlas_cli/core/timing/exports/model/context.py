"""The constraints under which a block is timed for its model: its own, less those about its surroundings."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import (
    Clock,
    Constraints,
    Derates,
    PortDelays,
    Settings,
    no_ids,
    unset,
)
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports import codes
from atlas_cli.core.timing.lowering.numbering import joined, marked, where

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


def dropped_checks(constraints: Constraints) -> list[Notice]:
    """Those that `without_context` takes out although they are the block's own."""
    places = dict.fromkeys(check.place for check in constraints.data_checks)
    return [codes.NOT_MODELLED.notice(f"{place}: the model lacks this set_data_check") for place in places]
