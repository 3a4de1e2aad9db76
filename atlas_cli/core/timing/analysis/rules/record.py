"""Design rules as the importer stores them beside a problem, and what they yield."""

from typing import Annotated

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import (
    OR_INFINITE,
    OR_NONE,
    Below,
    NodeIds,
    PinIds,
    TableIds,
    Transitions,
)
from atlas_cli.core.timing.arrays import Flags, Ints, Reals

# A sum of capacitances that equals its limit on paper may pass it in the last bit.
ROUNDING = 1e-12
# The rules, by their fields of `Rules`, in the order of reports.
RULE_UNITS = {
    "max_transition": "ns",
    "max_capacitance": "pF",
    "min_capacitance": "pF",
    "max_fanout": None,
    "min_pulse_width": "ns",
    "min_period": "ns",
}


@frozen(eq=False)
class SlewLimits:
    pin: PinIds
    # It has one column, unless a clock's limits can tell the transitions apart.
    limit: Annotated[Reals, "[max_transition, transitions]", OR_INFINITE]


@frozen(eq=False)
class Inouts:
    """Inout pins and ports. Their own nodes have the slews that they hear, and these what they send."""

    pin: PinIds
    node: NodeIds


@frozen(eq=False)
class NetLimits:
    """A rule that needs no propagation. Only the pins that break it are kept, or else the closest one."""

    count: Annotated[Ints, "[]"]  # the pins that have a limit
    pin: PinIds
    value: Reals
    limit: Reals


@frozen(eq=False)
class PulseKinds:
    """All that the pulses of one kind have in common but their nodes."""

    transition: Transitions  # of the edge that opens it: a rise opens a high pulse
    open_tag: Ints
    close_tag: Ints
    shift: Reals  # a period, where the closing edge is that of the next cycle
    table: Annotated[TableIds, OR_NONE]  # of the least width, by the opening slew
    width: Reals  # added to the table's
    is_propagated: Flags


@frozen(eq=False)
class Pulses:
    """n pulses: one for each pin, clock, level and limit."""

    pin: PinIds
    node: NodeIds
    kind: Annotated[Ints, Below("kinds")]
    kinds: PulseKinds


@frozen(eq=False)
class Periods:
    """n clock periods with a lower limit: one for each pin and limit, of the fastest clock there."""

    pin: PinIds
    node: NodeIds
    transition: Transitions  # whose slew the table reads
    period: Reals
    table: Annotated[TableIds, OR_NONE]  # of the least period, by that slew
    limit: Reals  # added to the table's


@frozen(eq=False)
class Rules:
    max_transition: SlewLimits
    max_capacitance: NetLimits
    min_capacitance: NetLimits
    max_fanout: NetLimits
    min_pulse_width: Pulses
    min_period: Periods | None = None  # None where no pin has one, or the file does not record them
    inouts: Inouts | None = None  # likewise


@frozen
class Breach:
    pin: str
    value: float
    limit: float
    slack: float


@frozen
class RuleResult:
    name: str  # a field of `Rules`, named as in SDC
    unit: str | None
    pins: int  # those that have a limit
    violations: int
    worst_slack: float
    worst_pins: tuple[Breach, ...]
