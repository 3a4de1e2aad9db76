"""What the importer stores beside a problem, so that its values can become slacks and paths.

docs/problem-format.md lists the arrays, and `storage` checks a file's against these annotations.
"""

from dataclasses import field
from enum import IntEnum
from functools import cached_property
from typing import Annotated

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.exceptions import ExceptionTable
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.analysis.signoff.storage import (
    OR_NONE,
    Below,
    ClockIds,
    NodeIds,
    PinIds,
    TableIds,
    Transitions,
)
from atlas_cli.core.timing.arrays import Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names


class CheckKind(IntEnum):
    """Even kinds take late data, odd ones early data. kernels/signoff/checker.hpp relies on that."""

    SETUP = 0
    HOLD = 1
    RECOVERY = 2
    REMOVAL = 3
    OUTPUT_SETUP = 4
    OUTPUT_HOLD = 5
    CLOCK_GATING_SETUP = 6
    CLOCK_GATING_HOLD = 7
    LATCH_SETUP = 8
    DATA_CHECK_HOLD = 9  # of `set_data_check`: what captures is data at another pin
    DATA_CHECK_SETUP = 10

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def is_setup(self) -> bool:
        return self % 2 == 0

    @property
    def is_gating(self) -> bool:
        return self in (CheckKind.CLOCK_GATING_SETUP, CheckKind.CLOCK_GATING_HOLD)


class ArcRole(IntEnum):
    """What an arc means to a path. kernels/signoff/propagated.hpp has the same numbers."""

    PLAIN = 0
    LAUNCH = 1  # a clock becomes data here
    LATCH = 2  # data that borrows time passes a latch
    GENERATE = 3  # the master's path ends, and a generated clock begins
    IDEAL = 4  # stands in for the network of an ideal clock


@frozen(eq=False)
class Clocks:
    names: Names
    period: Reals
    edges: Annotated[Reals, "[clocks, rise/fall]"]
    latency: Annotated[Reals, "[clocks, rise/fall, min/max]"]  # what the constraints put before a port delay


@frozen(eq=False)
class Relations:
    """All that the checks of one kind have in common but their nodes.

    With `data` the arrival plus `launch_shift`, and `capture` the capture node's arrival (0 without one)
    plus `capture_shift`, a setup slack is `capture - data - uncertainty - margin + crpr`, and a hold
    slack has `data - capture` instead.
    """

    kind: Annotated[Codes, Below(len(CheckKind))]
    data_tag: Ints
    data_transition: Transitions
    capture_tag: Annotated[Ints, OR_NONE]
    capture_transition: Transitions
    launch_clock: Annotated[ClockIds, OR_NONE]
    launch_edge: Transitions
    capture_clock: Annotated[ClockIds, OR_NONE]
    capture_edge: Transitions
    launch_shift: Reals
    capture_shift: Reals
    capture_time: Reals  # the part of `capture` that is the clock's edge, or the path delay
    uncertainty: Reals
    table: Annotated[TableIds, OR_NONE]  # of the margin, by clock slew, data slew and load
    margin: Reals  # added to the table's
    is_path_delay: Flags
    data_is_clock: Flags
    earns_credit: Flags  # CRPR applies, since the two clocks can share a propagated path
    borrows: Flags  # against a latch's opening edge, so a negative slack counts as 0
    # A max check usually reads the capture node's min arrival and slew, and a min check its max ones. These
    # say that it reads the data's own side instead. Such a relation has no CRPR.
    same_min_max: Flags = field(metadata={"since": 2})
    same_min_max_slew: Flags = field(metadata={"since": 2})
    # Against the closing edge of an ideal pulse, which has no width: data that is in time needs no margin.
    margin_if_late: Flags = field(metadata={"since": 2})


@frozen(eq=False)
class Checks:
    """Comparisons of two arrivals, sorted by endpoint, then setup before hold, then capture clock."""

    endpoint: Annotated[Ints, Below("endpoints")]
    relation: Annotated[Ints, Below("relations")]
    capture_node: Annotated[NodeIds, OR_NONE]
    load_node: NodeIds  # whose load is the margin table's third argument


@frozen(eq=False)
class Findings:
    """What a clean report must not hide."""

    # Endpoints that nothing times, and that no exception or constant excuses.
    unconstrained_pins: Annotated[PinIds, "[unconstrained]"]
    unclocked_pins: Annotated[PinIds, "[unclocked]"]  # clock pins of registers that no clock reaches
    cut_arcs: Annotated[PinIds, "[cuts, 2]", OR_NONE]  # from pin and to pin, where loops of gates were cut
    black_boxes: Names  # the kinds of cell that no library describes and that are connected to signals
    empty_patterns: Names  # "file:line: what matched nothing"


@frozen(eq=False)
class DesignLayout:
    """Where the design lies in the problem."""

    pin_node: Annotated[NodeIds, "[pins]"]  # the sinks of an ideal wire share their driver's node
    node_pin: Annotated[PinIds, "[nodes]", OR_NONE]  # the pin that the node was made for
    node_is_ideal: Annotated[Flags, "[nodes]"]  # in an ideal clock's network, whose delays no register sees
    arc_pin: Annotated[PinIds, "[arcs]", OR_NONE]  # the cell's pin that the arc leaves
    arc_cell: Annotated[Ints, "[arcs]", Below("instances"), OR_NONE]  # the instance whose delay the arc is
    arc_role: Annotated[Codes, "[arcs]", Below(len(ArcRole))]
    hidden_tags: Annotated[Ints, "[hidden]"]  # arrivals that serve a calculation and are not a pin's


@frozen(eq=False)
class Signoff:
    names: PinNames
    layout: DesignLayout
    clocks: Clocks
    endpoint_pin: Annotated[PinIds, "[endpoints]"]  # increasing
    checks: Checks
    relations: Relations
    findings: Findings
    exceptions: ExceptionTable | None = None  # None in a file from a release that did not record them

    @cached_property
    def endpoint_node(self) -> Ints:
        return self.layout.pin_node[self.endpoint_pin]
