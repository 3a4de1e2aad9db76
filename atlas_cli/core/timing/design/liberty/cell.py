"""One cell of a library: its pins, timing arcs and state. Times are in ns and capacitances in pF."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum, StrEnum
from functools import cached_property

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.logic import Function, Sense

RiseFall = tuple[float, float]


class Direction(IntEnum):
    INPUT = 0
    OUTPUT = 1
    INOUT = 2
    INTERNAL = 3
    UNKNOWN = 4  # a pin of a black box


class Variable(StrEnum):
    """What indexes an axis of a table."""

    INPUT_SLEW = "input_net_transition"
    LOAD = "total_output_net_capacitance"
    RELATED_SLEW = "related_pin_transition"
    CONSTRAINED_SLEW = "constrained_pin_transition"
    RELATED_OUTPUT_LOAD = "related_out_total_output_net_capacitance"


@frozen(eq=False)
class LookupTable:
    """A look-up table with up to three strictly increasing axes, in the order of its template."""

    variables: tuple[Variable, ...]
    axes: tuple[Reals, ...]
    values: Reals  # flat, last axis fastest; one value if there is no axis


TablePair = tuple[LookupTable | None, LookupTable | None]  # rise, fall


@frozen(eq=False)
class Arc:
    """A `timing` group, once for each of its related pins and each bit of a bus."""

    source: int  # the related pin, as an index into `Cell.pins`; the target itself if there is none
    target: int  # the pin that holds the group
    kind: str  # `timing_type`
    sense: Sense | None  # only if the library gives it
    when: Function | None
    mode: tuple[str, ...]  # the name and value of one of `Cell.modes`, or nothing
    delay: TablePair  # cell_rise, cell_fall
    slew: TablePair  # rise_transition, fall_transition
    constraint: TablePair  # rise_constraint, fall_constraint
    related_output: int | None  # `related_output_pin`
    line: int
    sdf_conditions: tuple[str, str] = ("", "")  # `when` as SDF writes it, at the source and at the target
    # How long the output keeps its old value. Where given, min paths take these for `delay` and `slew`.
    retain_delay: TablePair = (None, None)  # retaining_rise, retaining_fall
    retain_slew: TablePair = (None, None)  # retain_rise_slew, retain_fall_slew


@frozen
class PinLimits:
    """A pin's design rules. An output without its own takes the library's default maxima."""

    max_transition: float | None = None
    max_capacitance: float | None = None
    max_fanout: float | None = None
    min_pulse_width_high: float | None = None
    min_pulse_width_low: float | None = None
    min_period: float | None = None


@frozen
class Pin:
    """A signal pin. Each bit of a bus is a pin of its own, named like `data[3]`."""

    name: str
    direction: Direction
    capacitance: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (0, 0))  # [transition, min/max]
    function: Function | None = None
    three_state: Function | None = None  # true when the pin does not drive
    is_clock: bool = False
    clock_gate_role: str | None = None  # "clock", "enable", "test" or "out"
    fanout_load: float = 0.0
    limits: PinLimits = PinLimits()
    # `pulse_clock`: one edge of the input makes both transitions here. This is the first of them.
    pulse_start: int | None = None


@frozen
class Storage:
    """An `ff` or `latch` group, or one bit of a bank of them."""

    is_latch: bool
    variables: tuple[str, ...]  # the state and its inverse, as output functions name them
    clock: Function | None  # clocked_on, or enable
    data: Function | None  # next_state, or data_in
    clear: Function | None
    preset: Function | None


@frozen
class StateTable:
    """The signals of a `statetable` group. Timing needs only to know that they hold state."""

    inputs: tuple[str, ...]
    nodes: tuple[str, ...]


@frozen
class UnreadGroup:
    """A Liberty group that bears on timing or sets a design rule, and that Atlas does not apply."""

    keyword: str
    line: int
    pins: tuple[int, ...]  # those that it concerns


@frozen
class Thresholds:
    """Where a library measures delay and slew, as fractions of the supply."""

    input: RiseFall = (0.5, 0.5)
    output: RiseFall = (0.5, 0.5)
    slew_lower: RiseFall = (0.2, 0.2)
    slew_upper: RiseFall = (0.8, 0.8)
    slew_derate: float = 1.0  # a slew in a table times this is the time between the slew thresholds


@frozen(eq=False)
class Cell:
    """A library cell, or a black box: a kind of instance that no library describes."""

    name: str
    pins: tuple[Pin, ...]
    arcs: tuple[Arc, ...] = ()
    buses: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # pins, leftmost bit first
    power_pins: tuple[str, ...] = ()  # they take no part in timing and are not among `pins`
    storage: tuple[Storage, ...] = ()
    state_table: StateTable | None = None
    modes: Mapping[str, Mapping[str, Function]] = field(default_factory=dict)  # each value's condition
    clock_gating: str | None = None  # `clock_gating_integrated_cell`
    area: float = 0.0
    leakage: float = 0.0  # W, one figure for all states
    dont_use: bool = False
    is_macro: bool = False  # marked as a macro, a memory or an interface timing model
    is_hardened: bool = False  # `is_macro_cell`: its tables include the clock tree inside it
    is_memory: bool = False
    is_black_box: bool = False
    unread: tuple[UnreadGroup, ...] = ()
    thresholds: Thresholds = Thresholds()
    library: str = ""
    file: str = ""
    line: int = 0

    @cached_property
    def pin_index(self) -> Mapping[str, int]:
        return {pin.name: index for index, pin in enumerate(self.pins)}
