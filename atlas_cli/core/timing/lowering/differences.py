"""The places where Atlas knowingly departs from OpenSTA, and may report more slack. Each earns a warning."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.design.constraints import Clock, Constraints, ExceptionKind
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes


class Difference(StrEnum):
    """The value is the warning, about one clock."""

    CLOCK_SENSE = (
        "set_sense on {} is taken relative to the clock's source; OpenSTA takes it relative to the arc into "
        "the pin, which this clock enters inverted"
    )
    CLOCK_TREE = (
        "the clock tree inside a macro is looked up at the ideal slew of {}; OpenSTA takes the slew that "
        "the network's cells give the pin"
    )
    GATING_DELAY = (
        "a path delay to the enable of a gate on {} counts that clock's latency and uncertainty; OpenSTA "
        "leaves them out, or drops the check"
    )
    LATCH_CYCLES = (
        "a multicycle path ends at a latch of {}, and borrows from the moved edge; OpenSTA sends the data "
        "on as if the edge had not moved"
    )
    LATCH_DELAY = (
        "a path delay to a latch of {} counts from the launching edge; OpenSTA counts it from the start of "
        "the waveform"
    )
    LATCH_EDGE = (
        "an exception -rise_to or -fall_to {} means a latch's closing edge; for borrowing, OpenSTA takes "
        "it to mean the opening edge"
    )
    LATCH_GROUPS = (
        "data from another clock group reaches a latch of {}, and stops there; OpenSTA lets it borrow time"
    )
    LATCH_MISSED = (
        "data misses the closing edge of a latch of {}, and goes on from that edge less the setup time of "
        "the check; OpenSTA takes the setup time for the min data slew, so the paths after it may differ"
    )

    def notice(self, clock: Clock) -> Notice:
        return codes.UNLIKE_OPENSTA.notice(f"{clock.place}: {self.format(clock.name)}")


def excused_data_checks(design: Design, constraints: Constraints) -> Iterator[Notice]:
    """A false path ends at its last -through pin in Atlas, and just after it in OpenSTA."""
    checks = {check.related_pin: check for check in constraints.data_checks}
    for exception in constraints.exceptions if checks else ():
        if exception.kind == ExceptionKind.FALSE_PATH and exception.throughs and not exception.end:
            for pin in sorted(checks.keys() & exception.throughs[-1].pins.tolist()):
                yield codes.UNLIKE_OPENSTA.notice(
                    f"{checks[pin].place}: set_data_check: no check is made against the false paths through "
                    f"{design.pin_name(pin)}; OpenSTA makes it"
                )


def kept_port_loads(design: Design, constraints: Constraints) -> Iterator[Notice]:
    """OpenSTA loses a port's wire load under a wire-load model, but for a balanced tree of resistors."""
    model, loads = constraints.wire_load, constraints.port_wire_loads
    if model and (model.resistance == 0 or model.tree != "balanced_tree"):
        for port in loads.ids[np.nan_to_num(loads.value).any(axis=(1, 2))][:1].tolist():
            yield codes.UNLIKE_OPENSTA.notice(
                f"set_load -wire_load on ports such as {design.pin_name(port)} adds to the wire-load model "
                f"{model.name}; OpenSTA drops it, and finds less hold slack"
            )
