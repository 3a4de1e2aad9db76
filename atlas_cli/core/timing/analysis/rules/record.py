"""Design rules as the importer stores them beside a problem, and what they yield."""

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Codes, Flags, Ints, Reals

# A sum of capacitances that equals its limit on paper may pass it in the last bit.
ROUNDING = 1e-12


@frozen(eq=False)
class SlewLimits:
    pin: Ints  # [n]
    limit: Reals  # [n, transition] or +inf; [n, 1] unless a clock's limits can tell the transitions apart


@frozen(eq=False)
class Inouts:
    """Inout pins and ports. Their own nodes have the slews that they hear, and these what they send."""

    pin: Ints
    node: Ints


@frozen(eq=False)
class NetLimits:
    """A rule that needs no propagation. Only the pins that break it are kept, or else the closest one."""

    count: Ints  # scalar: the pins that have a limit
    pin: Ints  # [n]
    value: Reals  # [n]
    limit: Reals  # [n]


@frozen(eq=False)
class PulseKinds:
    """All that j kinds of pulse have in common but their nodes."""

    transition: Codes  # of the edge that opens it: a rise opens a high pulse
    open_tag: Ints
    close_tag: Ints
    shift: Reals  # a period, where the closing edge is that of the next cycle
    table: Ints  # of the least width, by the opening slew; or NONE
    width: Reals  # added to the table's
    is_propagated: Flags


@frozen(eq=False)
class Pulses:
    """n pulses: one for each pin, clock, level and limit."""

    pin: Ints
    node: Ints
    kind: Ints
    kinds: PulseKinds


@frozen(eq=False)
class Periods:
    """n clock periods with a lower limit: one for each pin and limit, of the fastest clock there."""

    pin: Ints
    node: Ints
    transition: Codes  # whose slew the table reads
    period: Reals
    table: Ints  # of the least period, by that slew; or NONE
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
