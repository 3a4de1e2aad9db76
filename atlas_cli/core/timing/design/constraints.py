"""The constraints of one design, with every name resolved and every later command's override applied.

Times are in ns, loads in pF and resistances in kOhm. Pins, instances and nets are ids of the linked
design: always leaf pins or top-level ports, and leaf instances. A clock is an index into
`Constraints.clocks`. A trailing `[2, 2]` is `[transition, min/max]`, as in a problem (rise then fall,
early then late), and NaN means that no command gave a value. A `place` is "file:line"; in a table it is an
index into `Constraints.places`.
"""

from collections.abc import Mapping
from dataclasses import field
from enum import StrEnum

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints, Reals, no_ids
from atlas_cli.core.timing.design.liberty.library import WireLoad

Pair = tuple[bool, bool]  # (rise, fall), or (early, late), which is (hold, setup)
BOTH: Pair = (True, True)
NO_CLOCK = -1


def unset(*shape: int) -> Reals:
    return np.full(shape, np.nan)


@frozen(eq=False)
class Generation:
    """How a generated clock follows from its master; `waveforms.derive` does the arithmetic."""

    source: int  # the -source pin
    master: int  # -master_clock, or NO_CLOCK: the one clock that reaches `source`
    divide_by: int = 0  # exactly one of divide_by, multiply_by and edges is given
    multiply_by: int = 0
    edges: tuple[int, ...] = ()  # three, counted from 1
    edge_shifts: tuple[float, ...] = ()  # none or three
    duty_cycle: float | None = None  # percent
    invert: bool = False
    combinational: bool = False  # the source latency may not pass through a register


@frozen(eq=False)
class Clock:
    name: str
    place: str
    pins: Ints  # where it is defined; none for a virtual clock
    period: float  # NaN for a generated clock
    edges: tuple[float, float]  # (rise, fall), NaN for a generated clock
    generation: Generation | None = None
    propagated: bool = False
    latency: Reals = field(default_factory=lambda: unset(2, 2))  # of the network; for an ideal clock only
    source_latency: Reals = field(default_factory=lambda: unset(2, 2, 2))  # [transition, min/max, early/late]
    transition: Reals = field(default_factory=lambda: unset(2, 2))  # for an ideal clock only
    uncertainty: Reals = field(default_factory=lambda: unset(2))  # [min/max], where this clock captures


@frozen(eq=False)
class PinLatency:
    """`set_clock_latency` on a pin or port. It replaces the clock's own from that pin on."""

    pin: int
    clock: int  # NO_CLOCK: every clock at the pin
    latency: Reals  # [2, 2]
    source_latency: Reals  # [transition, min/max, early/late]; only on a pin where a clock is defined
    place: str


@frozen(eq=False)
class ClockGroups:
    """No path is timed between clocks of different groups."""

    kind: str  # "asynchronous", "logically_exclusive" or "physically_exclusive"
    groups: tuple[Ints, ...]  # two or more; a lone group comes with one of all the other clocks
    place: str
    name: str = ""


@frozen(eq=False)
class PortDelays:
    """Input or output delays: one row per (pin, clock, clock edge), sorted that way. All are on ports."""

    pin: Ints = field(default_factory=no_ids)  # [n]
    clock: Ints = field(default_factory=no_ids)  # [n], NO_CLOCK where -clock was left out
    clock_edge: Ints = field(default_factory=no_ids)  # [n], 1 with -clock_fall
    delay: Reals = field(default_factory=lambda: unset(0, 2, 2))  # [n, 2, 2]
    source_latency_included: Flags = field(default_factory=lambda: np.empty(0, np.bool_))  # [n]
    network_latency_included: Flags = field(default_factory=lambda: np.empty(0, np.bool_))  # [n]
    place: Ints = field(default_factory=no_ids)  # [n]
    # [n] -reference_pin, or NONE. The delay then counts from the transition `clock_edge` at that pin.
    reference_pin: Ints = field(default_factory=no_ids)


@frozen(eq=False)
class DataCheck:
    """`set_data_check`: the data at one pin is checked against that at another, as against a clock."""

    related_pin: int  # -from
    constrained_pin: int  # -to
    margin: Reals  # [related transition, constrained transition, min/max]
    place: str


class AnalysisType(StrEnum):
    """Which side of the capturing clock a check takes."""

    ON_CHIP_VARIATION = "on_chip_variation"  # the min clock for max data and the reverse, with CRPR
    BEST_AND_WORST = "bc_wc"  # the data's own side
    SINGLE = "single"  # likewise, but the check's table always reads the clock's min slew


@frozen
class Switches:
    """What OpenSTA's `sta_*` variables can turn off."""

    crpr: bool = True
    gating_checks: bool = True
    recovery_checks: bool = True  # and removal checks


@frozen(eq=False)
class Settings:
    """A value per object. The field that holds the table gives the kind of object and the value's shape."""

    ids: Ints = field(default_factory=no_ids)  # [n], increasing
    value: Reals = field(default_factory=lambda: unset(0, 2, 2))  # [n, ...]
    place: Ints = field(default_factory=no_ids)  # [n], the last command on that object


@frozen(eq=False)
class DrivingCell:
    """A library cell that drives input ports. No (port, transition, min/max) is in two of these."""

    pins: Ints
    applies: Flags  # [port transition, min/max]
    cell: str
    library: str | None  # given only with -library
    from_pin: str | None  # None: the first arc into `to_pin`
    to_pin: str
    input_slew: tuple[float, float]  # (rise, fall) at `from_pin`
    place: str


class ExceptionKind(StrEnum):
    FALSE_PATH = "false path"
    PATH_DELAY = "path delay"
    MULTICYCLE = "multicycle path"
    GROUP = "path group"  # `group_path` selects paths as an exception does, but changes no slack


@frozen(eq=False)
class Points:
    """One -from, -through or -to list, never empty: clocks, or pins and instances. A -through has pins."""

    pins: Ints = field(default_factory=no_ids)
    instances: Ints = field(default_factory=no_ids)
    clocks: Ints = field(default_factory=no_ids)
    transitions: Pair = BOTH  # -rise_from and the like; for a clock, its edge
    # Of a -through: the pins that also stand for the list before it, but for a point farther along their net.
    out_of_order: Ints = field(default_factory=no_ids)

    @property
    def size(self) -> int:
        return len(self.pins) + len(self.instances) + len(self.clocks)


@frozen(eq=False)
class PathException:
    kind: ExceptionKind
    # A multicycle path with neither -setup nor -hold has both. It is a setup multiplier all the same, and
    # like any other it moves the hold check with the setup edge.
    min_max_used: Pair
    start: Points | None  # None: -from was left out
    throughs: tuple[Points, ...]  # in order; one pin may satisfy several in a row
    end: Points | None
    place: str
    end_transitions: Pair = BOTH  # -rise or -fall: the data edge at the endpoint
    value: float = 0.0  # the delay, or the multiplier
    use_end_clock: bool = True  # of a multicycle path: -end or -start, with the default filled in
    ignore_clock_latency: bool = False
    breaks_paths: bool = True  # a path delay on a pin inside logic lets no other data pass, unless -probe
    group: str = ""  # the -name of a GROUP; empty with -default


@frozen(eq=False)
class DisabledArcs:
    """The arcs of some instances between two of the cell's pins, and the checks if either pin is named."""

    instances: Ints
    from_pin: str | None  # None: any
    to_pin: str | None
    place: str


@frozen(eq=False)
class Derates:
    """Factors, each `[clock/data path, transition, min/max]`. Wires are scaled by `net_delay` alone."""

    cell_delay: Reals = field(default_factory=lambda: np.ones((2, 2, 2)))
    cell_check: Reals = field(default_factory=lambda: np.ones((2, 2, 2)))
    net_delay: Reals = field(default_factory=lambda: np.ones((2, 2, 2)))
    # Per instance, library cells included: [n, cell delay/check, 2, 2, 2]. NaN leaves the factor above.
    instances: Settings = field(default_factory=lambda: Settings(value=unset(0, 2, 2, 2, 2)))
    place: str | None = None  # of the last command


@frozen(eq=False)
class Scoped:
    """A value that can be set on the design, on clocks, on instances and on pins or ports."""

    design: Reals  # the shape of one row of the tables below
    clocks: Settings
    instances: Settings
    pins: Settings
    place: str | None = None  # of the last command

    @staticmethod
    def empty(*shape: int) -> "Scoped":
        table = Settings(value=unset(0, *shape))
        return Scoped(unset(*shape), table, table, table)


@frozen(eq=False)
class Limits:
    """Design rules. The tightest of those that apply to a pin counts, the library's included."""

    # [clock/data path, transition]; the four differ only on a clock, where they bind the pins it reaches.
    max_transition: Scoped = field(default_factory=lambda: Scoped.empty(2, 2))
    max_capacitance: Scoped = field(default_factory=Scoped.empty)  # scalar; never on a clock
    min_capacitance: Scoped = field(default_factory=Scoped.empty)  # likewise
    max_fanout: Scoped = field(default_factory=Scoped.empty)  # likewise
    # [high/low]. Here the most specific counts (pin, instance, clock, design), and replaces the library's.
    min_pulse_width: Scoped = field(default_factory=lambda: Scoped.empty(2))


@frozen
class Activity:
    """How a signal switches, for the estimate of power."""

    rate: float  # transitions per ns, or with `is_per_cycle` per period of the fastest clock
    duty: float  # the share of the time that it is 1
    is_per_cycle: bool = False

    def per_ns(self, cycle: float) -> tuple[float, float]:
        """The transition density and the duty."""
        return self.rate / cycle if self.is_per_cycle else self.rate, self.duty


@frozen
class Activities:
    everywhere: Activity | None = None  # on every pin but the clocks', in place of all else
    inputs: Activity | None = None
    pins: tuple[tuple[int, Activity], ...] = ()


@frozen(eq=False)
class Constraints:
    places: tuple[str, ...] = ()

    clocks: tuple[Clock, ...] = ()
    pin_latencies: tuple[PinLatency, ...] = ()
    # [min/max] per pin: replaces the capture clock's uncertainty from that pin on.
    pin_uncertainties: Settings = field(default_factory=lambda: Settings(value=unset(0, 2)))
    # [launch edge, capture edge, min/max] by launch and capture clock: replaces the capture clock's own.
    inter_clock_uncertainties: Mapping[tuple[int, int], Reals] = field(default_factory=dict)
    clock_groups: tuple[ClockGroups, ...] = ()
    # Which edges go on, by pin and clock: "positive", "negative" or "stop". NO_CLOCK stands for the others.
    clock_senses: Mapping[tuple[int, int], str] = field(default_factory=dict)
    # [enable transition, min/max]; the most specific counts: pin, instance, clock, design.
    gating_margins: Scoped = field(default_factory=lambda: Scoped.empty(2, 2))
    # -high (1) or -low (0) of the last such command on a pin or instance; -1 if it gave neither.
    gating_levels: Scoped = field(default_factory=Scoped.empty)
    ungated_pins: Ints = field(default_factory=no_ids)  # no gating check is inferred at these pins
    # Scalar; the most specific counts: data pin, enable pin, instance, clock. Never on the design.
    borrow_limits: Scoped = field(default_factory=Scoped.empty)

    data_checks: tuple[DataCheck, ...] = ()
    analysis_type: AnalysisType = AnalysisType.ON_CHIP_VARIATION
    switches: Switches = Switches()

    input_delays: PortDelays = field(default_factory=PortDelays)
    output_delays: PortDelays = field(default_factory=PortDelays)
    input_slews: Settings = field(default_factory=Settings)  # [2, 2] per port; NaN where a cell drives it
    driving_cells: tuple[DrivingCell, ...] = ()
    drive_resistances: Settings = field(default_factory=Settings)  # [2, 2] per port; adds R * load
    port_pin_loads: Settings = field(default_factory=Settings)  # [2, 2] per port
    port_wire_loads: Settings = field(default_factory=Settings)  # [2, 2] per port; adds to the pin load
    # [2, 2] per net: its wire capacitance, in place of any parasitics. The pins' capacitances add to it ...
    net_loads: Settings = field(default_factory=Settings)
    # ... except here (-subtract_pin_load), where the value is the whole load. No value is in both.
    net_total_loads: Settings = field(default_factory=Settings)
    # [min/max] per port: how many loads lie outside, for a wire-load model (set_port_fanout_number).
    port_fanouts: Settings = field(default_factory=lambda: Settings(value=unset(0, 2)))
    # Scalar per port: what it adds to the fanout of its driver, for max_fanout (set_fanout_load).
    port_fanout_loads: Settings = field(default_factory=lambda: Settings(value=unset(0)))
    # Without parasitics, it estimates the wires of nets that have no load above.
    wire_load: WireLoad | None = None

    constants: Settings = field(default_factory=lambda: Settings(value=unset(0)))  # 0 or 1 per pin
    disabled_pins: Ints = field(default_factory=no_ids)  # nothing goes on from these
    disabled_arcs: tuple[DisabledArcs, ...] = ()
    exceptions: tuple[PathException, ...] = ()  # in file order, less those replaced or reset by a later one
    derates: Derates = field(default_factory=Derates)

    limits: Limits = field(default_factory=Limits)
    activities: Activities = Activities()
    empty_patterns: tuple[str, ...] = ()  # "file:line: what matched nothing", which --strict fails on
    # Some query asked which cell an instance is, so swapping one can change what the files mean.
    depends_on_cells: bool = False
    depends_on_logic: bool = False  # some query asked what cells do, which resizing and buffering leave alone
    depends_on_connections: bool = False  # some query also followed a clock
    cell_filters: tuple[str, ...] = ()  # the -filter expressions that chose instances by their cells alone
