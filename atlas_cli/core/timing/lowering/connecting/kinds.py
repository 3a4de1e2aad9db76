"""What arcs and checks are like, apart from the pins that they join."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell, LookupTable, TablePair
from atlas_cli.core.timing.lowering.tags import Tag

LaneTables = tuple[LookupTable | None, ...]  # four: by output transition, then min/max
NO_TABLES: LaneTables = (None,) * 4
ClockTree = tuple[LookupTable | None, ...]  # by min/max: the delay from a macro's clock pin to its registers
NO_TREE: ClockTree = (None, None)

# Sets of (input transition, output transition), as bit 2 * input + output.
POSITIVE, NEGATIVE, EVERY = 0b1001, 0b0110, 0b1111
FROM = (0b0011, 0b1100)  # by input transition
TO = (0b0101, 0b1010)  # by output transition


def pairs_in(edges: int) -> Iterator[tuple[int, int]]:
    return (divmod(bit, 2) for bit in range(4) if edges >> bit & 1)


def lane_tables(tables: TablePair, for_min: TablePair = (None, None)) -> LaneTables:
    """One table serves both min and max, unless `for_min` has another."""
    return for_min[0] or tables[0], tables[0], for_min[1] or tables[1], tables[1]


class Action(Enum):
    """What an arc does with the arrivals at its input."""

    PASS = auto()  # a wire or a gate
    TRISTATE = auto()  # carries a clock on as data
    LAUNCH = auto()  # from a register's clock pin
    LATCH = auto()  # from a latch's data pin, while its clock holds it open
    OPEN_LATCH = auto()  # likewise, when a constant holds it open
    IDEAL = auto()  # from where an ideal clock is defined, straight to its registers
    PROPAGATED = auto()  # brings the clocks that are not ideal to the same registers
    PORT = auto()  # from where a generated clock is defined, to an input that is timed from it


class Behaviour(NamedTuple):
    action: Action = Action.PASS
    clock: Tag | None = None  # IDEAL: what it delivers. PORT: the edge that launches
    min_max_used: tuple[bool, bool] = (True, True)  # PORT: those that have an input delay
    enable: int = NONE  # LATCH: the enable pin's number less the data pin's
    opening: int = 0  # LATCH: the enable pin's transition that opens it
    clock_tree: ClockTree = NO_TREE  # LAUNCH: the part of the delay that an ideal clock leaves out
    has_crpr: bool = True  # PORT: false after a reference pin, for which OpenSTA has no CRPR


class Origin(NamedTuple):
    """The Liberty timing group that an arc or a check was made from."""

    cell: Cell
    arc: Arc  # one of `cell.arcs`


class ArcKind(NamedTuple):
    edges: int = POSITIVE  # those that give a slew
    passes: int = POSITIVE  # those among them that also carry arrivals
    behaviour: Behaviour = Behaviour()
    delay: LaneTables = NO_TABLES
    slew: LaneTables | None = None  # None gives no slew
    is_wire: bool = False
    on_net: bool = False  # derated as a net's delay
    setup: TablePair = (None, None)  # of a latch, by data transition
    origin: Origin | None = None  # None for a wire, a port's driver or a clock's latency
    shared_by: int = 1  # the like drivers of its net, among which `delay` and `slew` are already divided


WIRE = ArcKind(is_wire=True, on_net=True, slew=NO_TABLES)


class Check(NamedTuple):
    """One data transition against one transition of a clock pin, or against a clock's edge."""

    kind: CheckKind
    data_transition: int
    clock_transition: int = 0
    table: LookupTable | None = None
    margin: float | None = 0.0  # None: whatever the capturing clock has for gating checks
    origin: Origin | None = None  # None for a check that the constraints set, or that is inferred
    clock_tree: ClockTree = NO_TREE  # the part of the table that an ideal clock leaves out
