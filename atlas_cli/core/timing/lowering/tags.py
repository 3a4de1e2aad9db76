"""Tags: what must be remembered about an arrival for its endpoint to be checked.

As in OpenSTA, a node keeps one arrival for each tag that reaches it. A tag names the launching clock edge and
the exceptions that the path may still meet.
"""

from collections.abc import Callable, Iterable
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags
from atlas_cli.core.timing.lowering.numbering import Numbered, Sets


class Signal(IntEnum):
    CLOCK = 0
    DATA = 1
    SOURCE = 2  # a master's edge on its way to where a generated clock is defined
    IDLE = 3  # stands in for the clock of a register that has none
    # What is left of a false path. It has no arrival, and only keeps its endpoints from being reported as
    # unconstrained.
    EXCUSED = 4


class PulseEdge(Enum):
    """The two transitions that a pulse generator makes from one edge of its clock."""

    START = auto()
    END = auto()


class ClockNetwork(NamedTuple):
    """What the constraints say of a clock up to some pin. Pairs are by min/max."""

    root: int  # the pin where the clock is defined
    propagated: bool
    latency: tuple[float, ...]
    uncertainty: tuple[float, ...]
    pulse: PulseEdge | None = None


class Tag(NamedTuple):
    signal: Signal
    clock: int = NONE
    edge: int = 0
    states: frozenset[int] = frozenset()  # the exceptions that the path may still meet
    network: ClockNetwork | None = None  # of a CLOCK
    goal: int = NONE  # of a SOURCE: the generated clock ...
    has_passed: bool = False  # ... and whether its -source pin lies behind
    is_bare: bool = False  # a copy of DATA for -ignore_clock_latency, without its clock's latency
    has_crpr: bool = True  # false for DATA that a port delay times from a reference pin

    def with_states(self, states: frozenset[int]) -> "Tag":
        """As `_replace` would, several times faster."""
        signal, clock, edge, _, network, goal, has_passed, is_bare, has_crpr = self
        return Tag(signal, clock, edge, states, network, goal, has_passed, is_bare, has_crpr)

    @property
    def is_pulse(self) -> bool:
        return self.network is not None and self.network.pulse is not None

    @property
    def other_edge(self) -> int:
        """The edge of the clock that makes the opposite transition at the same pin."""
        return self.edge if self.is_pulse else 1 - self.edge

    @property
    def is_ideal(self) -> bool:
        return self.network is not None and not self.network.propagated


EXCUSED = Tag(Signal.EXCUSED)
Token = tuple[Tag, int]  # with the transition that it arrives on


@frozen(eq=False)
class Reach:
    """The tags that reach each node."""

    tags: Numbered[Tag]
    sets: Sets  # of 2 * tag + transition

    def tokens(self, set_number: int) -> list[Token]:
        return [(self.tags[member >> 1], member & 1) for member in self.sets.members[set_number]]

    def at(self, node: int) -> list[Token]:
        return self.tokens(int(self.sets.of[node]))

    def nodes_with(self, wanted: Callable[[Tag], bool]) -> Flags:
        is_wanted = [wanted(tag) for tag in self.tags]
        by_set = [any(is_wanted[member >> 1] for member in members) for members in self.sets.members]
        return np.array(by_set, np.bool_)[self.sets.of]


def number_tags(reach: Reach) -> dict[Tag, int]:
    """The tags' numbers in the problem.

    A clock's two edges and the data that they launch share a number as long as no node gets two of them on
    the same transition. A design with a plain clock tree then has one row a node and needs no tag map.
    """
    shares = [
        tag.signal <= Signal.DATA and tag.has_crpr and not (tag.states or tag.is_bare) for tag in reach.tags
    ]
    rivals: dict[int, set[int]] = {}
    for members in reach.sets.members:
        for transition in 0, 1:
            meeting = {member >> 1 for member in members if member & 1 == transition and shares[member >> 1]}
            for tag_number in meeting if len(meeting) > 1 else ():
                rivals.setdefault(tag_number, set()).update(meeting)
    numbers: Numbered[Tag | int] = Numbered()
    sharing: set[int] = set()
    numbered = {}
    for index, tag in _data_first(enumerate(reach.tags)):
        kin = (rival for rival in rivals.get(index, ()) if reach.tags[rival].clock == tag.clock)
        if shares[index] and sharing.isdisjoint(kin):
            sharing.add(index)
        numbered[tag] = numbers.number(tag.clock if index in sharing else tag)
    return numbered


def _data_first(tags: Iterable[tuple[int, Tag]]) -> list[tuple[int, Tag]]:
    return sorted(tags, key=lambda entry: (entry[1].edge, entry[1].signal != Signal.DATA, entry[0]))
