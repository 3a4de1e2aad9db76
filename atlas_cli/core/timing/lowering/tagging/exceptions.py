"""Timing exceptions as a state machine that paths run through.

An *exception state* is what remains of an exception for a path that has met its first points: the -through
lists still ahead, the -to list and the effect. Exceptions with the same remainder share a state, so their
paths share a tag. An exception that every path of a clock begins with stays out of the tags until the path
meets one of its -through points.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.constraints import BOTH, ExceptionKind, Pair, PathException, Points
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.numbering import Numbered, Sets, joined
from atlas_cli.core.timing.lowering.tags import Tag
from atlas_cli.core.timing.problem.record import LATE
from atlas_cli.core.timing.spans import spanned

_NEITHER: Pair = (False, False)


class Effect(NamedTuple):
    kind: ExceptionKind
    min_max_used: Pair
    value: float = 0.0
    use_end_clock: bool = True
    ignore_clock_latency: bool = False
    priority: int = 0
    group: str = ""


class ExceptionState(NamedTuple):
    throughs: tuple[int, ...]  # those still to be met
    end: int  # or NONE
    end_transitions: Pair
    effect: Effect


class Applied(NamedTuple):
    """What the exceptions make of one check."""

    is_false: bool = False
    delay: Effect | None = None
    setup_cycles: Effect | None = None
    hold_cycles: Effect | None = None
    group: str = ""  # of the `group_path` that is most specific
    groups: frozenset[str] = frozenset()  # of all that select the path; "" stands for -default


_NONE_APPLIED = Applied()


class Exceptions:
    def __init__(self, design: Design, exceptions: Sequence[PathException]) -> None:
        self._design = design
        self.points: list[Points] = []
        self.states: Numbered[ExceptionState] = Numbered()
        # The points and the exception state of each -from with pins.
        self.starts: Numbered[tuple[int, int]] = Numbered()
        self.rest: dict[int, int] = {}  # the exception state that follows each at its next -through
        self.out_of_order: dict[int, int] = {}  # by a -through's points, those of `Points.out_of_order`
        self._point_numbers: Numbered[tuple[object, ...]] = Numbered()
        # The exception states that paths begin with, by (launch clock or NONE, edge, what they wait for).
        self._implicit: dict[tuple[int, int, str, int], list[int]] = defaultdict(list)
        self._wants_bare: set[int] = set()
        self.lists: list[tuple[int, ...]] = []  # for each exception, its -from, -to and -through points
        for exception in exceptions:
            self._add(exception)
        self.end_sets = Sets.from_lists(
            {state.end: self.pins_of(state.end) for state in self.states if state.end != NONE},
            design.pin_count,
        )
        self.start_sets = Sets.from_lists(
            {number: self.pins_of(points) for number, (points, _) in enumerate(self.starts)}, design.pin_count
        )

    def pins_of(self, number: int) -> Ints:
        """An instance stands for all its pins, of which only some start or end paths."""
        points, start = self.points[number], self._design.pin_start
        if not len(points.instances):
            return points.pins
        first = start[points.instances]
        return joined([points.pins, spanned(first, start[points.instances + 1] - first)])

    def begun(self, start_set: int, transition: int) -> frozenset[int]:
        """The exception states of a path that starts at a pin."""
        starts = (self.starts[number] for number in self.start_sets.members[start_set])
        return frozenset(state for points, state in starts if self.points[points].transitions[transition])

    def advanced(self, tag: Tag, throughs: Iterable[int], transition: int) -> frozenset[int]:
        """The exception states of a path once it passes a pin that those -through lists name."""
        met = {points for points in throughs if self.points[points].transitions[transition]}
        states = set()
        begun = [state for points in met for state in self._waiting(tag, "through", points)]
        for state in (*tag.states, *begun):
            while state in self.rest and self.states[state].throughs[0] in met:
                state = self.rest[state]
                if state in self.rest and self.out_of_order.get(self.states[state].throughs[0]) in met:
                    break
            states.add(state)
        return frozenset(states)

    def falsified(self, tag: Tag) -> tuple[Pair, frozenset[int]]:
        """Whether a path is false wherever it ends, by min/max, and its other exception states."""
        final = [state for state in (*tag.states, *self._waiting(tag, "end", NONE)) if self._is_final(state)]
        if not final:
            return _NEITHER, tag.states
        early, late = (
            any(self.states[state].effect.min_max_used[each] for state in final) for each in (0, 1)
        )
        return (early, late), tag.states.difference(final)

    def wants_bare(self, tag: Tag) -> bool:
        """Whether a path delay that ignores clock latency may still apply to the path."""
        if tag.clock == NONE:
            return False
        explicit = any(self.states[state].effect.ignore_clock_latency for state in tag.states)
        return explicit or not self._wants_bare.isdisjoint((NONE, tag.clock))

    def applied(self, tag: Tag, end_set: int, transition: int, capture: Tag | None, min_max: int) -> Applied:
        effects = list(self._met(tag, self.end_sets.members[end_set], transition, capture))
        if not effects:
            return _NONE_APPLIED
        here = {effect.kind for effect in effects if effect.min_max_used[min_max]}
        if ExceptionKind.FALSE_PATH in here:
            return Applied(is_false=True)
        grouping = _winner(effects, ExceptionKind.GROUP, min_max)
        group = grouping.group if grouping else ""
        groups = frozenset(effect.group for effect in effects if effect.kind == ExceptionKind.GROUP)
        if ExceptionKind.PATH_DELAY in here:
            return Applied(
                delay=_winner(effects, ExceptionKind.PATH_DELAY, min_max), group=group, groups=groups
            )
        setup, hold = (_winner(effects, ExceptionKind.MULTICYCLE, side) for side in (LATE, min_max))
        hold = hold if hold and not hold.min_max_used[LATE] else None
        return Applied(setup_cycles=setup, hold_cycles=hold, group=group, groups=groups)

    def _met(self, tag: Tag, ends: list[int], transition: int, capture: Tag | None) -> Iterator[Effect]:
        clock, edge = (capture.clock, capture.edge) if capture else (NONE, 0)
        implicit = [state for end in (*ends, NONE) for state in self._waiting(tag, "end", end)]
        for number in (*tag.states, *implicit, *self._waiting(tag, "capture", clock)):
            state = self.states[number]
            if state.throughs or not state.end_transitions[transition]:
                continue
            end = None if state.end == NONE else self.points[state.end]
            at_pin = not end or (state.end in ends and end.transitions[transition])
            if at_pin or (end and end.transitions[edge] and clock in end.clocks):
                yield state.effect

    def _waiting(self, tag: Tag, what: str, which: int) -> list[int]:
        from_any = self._implicit.get((NONE, 0, what, which), [])
        if tag.clock == NONE:
            return from_any
        return from_any + self._implicit.get((tag.clock, tag.edge, what, which), [])

    def _is_final(self, number: int) -> bool:
        state = self.states[number]
        return state.effect.kind == ExceptionKind.FALSE_PATH and state[:3] == ((), NONE, BOTH)

    def _number(self, points: Points | None) -> int:
        if points is None:
            return NONE
        lists = (
            each.tobytes() for each in (points.pins, points.instances, points.clocks, points.out_of_order)
        )
        number = self._point_numbers.number((*lists, points.transitions))
        if number == len(self.points):
            self.points.append(points)
            if len(points.out_of_order):
                self.out_of_order[number] = self._number(Points(points.out_of_order))
        return number

    def _add(self, exception: PathException) -> None:
        start, end = self._number(exception.start), self._number(exception.end)
        throughs = tuple(map(self._number, exception.throughs))
        self.lists.append((start, end, *throughs))
        effect = effect_of(exception)
        chain = [
            self.states.number(ExceptionState(throughs[met:], end, exception.end_transitions, effect))
            for met in range(len(throughs) + 1)
        ]
        self.rest |= pairwise(chain)
        launches = [(NONE, 0)]
        if exception.start:
            edges = [edge for edge in (0, 1) if exception.start.transitions[edge]]
            launches = [(clock, edge) for clock in exception.start.clocks.tolist() for edge in edges]
            if _names_pins(exception.start):
                self.starts.number((start, chain[0]))
        awaited = [("through", throughs[0])] if throughs else [("end", end)]
        if exception.end and not throughs:
            awaited += [("capture", clock) for clock in exception.end.clocks.tolist()]
        for launch in launches:
            self._wants_bare.update([launch[0]] * exception.ignore_clock_latency)
            for point in awaited:
                self._implicit[*launch, *point].append(chain[0])


def effect_of(exception: PathException) -> Effect:
    if exception.kind == ExceptionKind.FALSE_PATH:
        return Effect(exception.kind, exception.min_max_used)
    details = (exception.value, exception.use_end_clock, exception.ignore_clock_latency)
    return Effect(exception.kind, exception.min_max_used, *details, _priority(exception), exception.group)


def _names_pins(points: Points | None) -> bool:
    return bool(points and len(points.pins) + len(points.instances))


def _priority(exception: PathException) -> int:
    """SDC's order: -from a pin, -to a pin, -through, -from a clock, -to a clock, and -setup or -hold."""
    start, end = exception.start, exception.end
    ranks = (
        _names_pins(start),
        _names_pins(end),
        exception.throughs,
        start and len(start.clocks),
        end and len(end.clocks),
        exception.min_max_used != BOTH,
    )
    return sum(1 << place for place, rank in enumerate(reversed(ranks)) if rank)


def _winner(effects: list[Effect], kind: ExceptionKind, min_max: int) -> Effect | None:
    """The most specific, and of those the tightest."""
    sign = -1 if kind == ExceptionKind.PATH_DELAY and min_max != LATE else 1
    rivals = [effect for effect in effects if effect.kind == kind and effect.min_max_used[min_max]]
    return min(rivals, key=lambda effect: (-effect.priority, sign * effect.value, effect), default=None)
