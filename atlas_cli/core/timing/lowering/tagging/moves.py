"""What becomes of a tag along an arc.

A *move* is one answer: the tag after the arc, and how its arrival is shifted or limited on the way. Most arcs
pass a tag unchanged. A register turns a clock into data, a latch launches data anew, and a -through pin
advances an exception.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import ArcRole
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.constraints import BOTH, Pair
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook
from atlas_cli.core.timing.lowering.connecting.kinds import Action, Behaviour
from atlas_cli.core.timing.lowering.differences import Difference
from atlas_cli.core.timing.lowering.numbering import Sets
from atlas_cli.core.timing.lowering.tagging.exceptions import Exceptions
from atlas_cli.core.timing.lowering.tagging.pairings import Pairings, latch_pairing
from atlas_cli.core.timing.lowering.tags import EXCUSED, Signal, Tag
from atlas_cli.core.timing.problem.record import EARLY, LATE

_EARLY_ONLY: Pair = (True, False)
_LATE_ONLY: Pair = (False, True)
_FAR = 1e9  # ns. Shifted by this, any arrival meets its map's limit, and so the limit replaces it.


class Latch(NamedTuple):
    openers: tuple[tuple[Tag, float | None], ...]  # each clock edge that opens it, and its borrow limit
    enable_starts: int  # the set of -from lists that name the enable pin
    ends: int  # the set of -to lists that name the data pin


class ArcRule(NamedTuple):
    """All that bears on the tags along one arc. The default changes none."""

    behaviour: Behaviour = Behaviour()
    latch: Latch | None = None
    site: int = NONE  # the pin, if a clock begins or changes where the arc ends
    throughs: int = 0  # the set of -through lists that name that place
    starts: int = 0  # the set of -from lists that name the pin where the arc starts paths
    stops_data: bool = False
    live: int = NONE  # the set of exception states and generated clocks that can still be met, if it shrinks


class Window(NamedTuple):
    """What decides when a latch is open, apart from when its clock arrives."""

    opener: Tag
    opening: int
    uncertainty: float
    borrow_limit: float | None
    data_transition: int  # told apart only if a clock is propagated, since each then has its own CRPR


class Move(NamedTuple):
    tag: Tag
    role: ArcRole = ArcRole.PLAIN
    min_max_used: Pair = BOTH
    shift: float = 0.0
    limit: float = inf
    window: Window | None = None


@frozen(eq=False)
class Mover:
    book: ClockBook
    pairings: Pairings
    exceptions: Exceptions
    throughs: Sets  # by node
    live: Sets  # by node: exception states, and generated clocks numbered after them
    prunable: frozenset[int]  # the exception states that are live only where `live` says so
    entries: Ints  # the nodes where those begin

    def moves(self, rule: ArcRule, tag: Tag, before: int, after: int) -> list[Move]:
        """`before` and `after` are the transitions at the arc's two ends."""
        action, clock = rule.behaviour.action, rule.behaviour.clock
        if action is Action.PROPAGATED:
            is_real = tag.signal is Signal.SOURCE or (tag.signal is Signal.CLOCK and not tag.is_ideal)
            return [Move(tag)] if is_real else []
        if clock and (tag.signal, tag.clock, tag.edge) != (Signal.CLOCK, clock.clock, clock.edge):
            return []
        if clock and action is Action.IDEAL:
            return [Move(clock, ArcRole.IDEAL)]
        is_inverted = tag.signal is Signal.CLOCK and before != tag.edge
        if is_inverted and self.book.pins.sense(tag.clock, rule.site) in ("positive", "negative"):
            self.pairings.differ(tag, Difference.CLOCK_SENSE)
        departures = self._departures(rule, tag, before, after)
        return [arrived for move in departures for arrived in self._arrivals(rule, move, after)]

    def started(self, rule: ArcRule, tag: Tag, transition: int) -> list[Move]:
        """What a path that starts with `tag` at a node is there."""
        moves = self._launched(tag, self.exceptions.begun(rule.starts, transition))
        return [settled for move in moves for settled in self._settled(rule, move, transition)]

    def defined(self, rule: ArcRule, clock: int, edge: int) -> list[Move]:
        """The tags of a clock's edge where it is defined, at `rule.site`."""
        book, root = self.book, rule.site
        states = self.exceptions.begun(int(self.exceptions.start_sets.of[root]), edge)
        tags = [book.pins.first_tag(clock, root, edge).with_states(states)]
        for child in book.traced_children(clock):
            has_passed = book.generation(child).source == root
            tags.append(Tag(Signal.SOURCE, clock, edge, goal=child, has_passed=has_passed))
        return [settled for tag in tags for settled in self._settled(rule, Move(tag), edge)]

    def pruned(self, tag: Tag, live_set: int) -> Tag | None:
        """The tag without the exception states that can no longer be met. None if nothing needs it."""
        if live_set == NONE or not (tag.states or tag.is_bare or tag.signal is Signal.SOURCE):
            return tag
        live = self.live.members[live_set]
        if tag.signal is Signal.SOURCE:
            return tag if len(self.exceptions.states) + tag.goal in live else None
        if dead := tag.states.difference(live) & self.prunable:
            tag = tag.with_states(tag.states - dead)
        return None if tag.is_bare and not self.exceptions.wants_bare(tag) else tag

    def _departures(self, rule: ArcRule, tag: Tag, before: int, after: int) -> Iterator[Move]:
        signal = tag.signal
        match rule.behaviour.action:
            case Action.PASS:
                yield Move(tag)
            case Action.TRISTATE if signal is not Signal.SOURCE:
                yield _as_data(Move(tag))
            case Action.OPEN_LATCH if signal is not Signal.SOURCE:
                yield _as_data(Move(tag, min_max_used=_LATE_ONLY))
            case Action.LAUNCH if signal is Signal.SOURCE:
                yield from [] if self.book.generation(tag.goal).combinational else [Move(tag)]
            case Action.LAUNCH if signal in (Signal.CLOCK, Signal.IDLE):
                yield from self._from_register(rule, tag, before)
            case Action.PORT:
                moves = self._launched(tag, self.exceptions.begun(rule.starts, after))
                for move in moves:
                    data = move.tag._replace(has_crpr=rule.behaviour.has_crpr)
                    yield Move(data, move.role, rule.behaviour.min_max_used)
            case Action.LATCH if signal <= Signal.DATA and tag.clock != NONE and not tag.is_bare:
                yield from self._borrowed(rule, tag, before)

    def _launched(self, tag: Tag, states: frozenset[int]) -> Iterator[Move]:
        data = Tag(Signal.DATA, tag.clock, tag.edge, states)
        yield Move(data, ArcRole.LAUNCH)
        if self.exceptions.wants_bare(data):
            yield Move(data._replace(is_bare=True), ArcRole.LAUNCH)

    def _from_register(self, rule: ArcRule, clock: Tag, before: int) -> Iterator[Move]:
        """As in OpenSTA, -ignore_clock_latency leaves an ideal clock its source latency."""
        tree = rule.behaviour.clock_tree
        inner = [self.pairings.inner_latency(clock, tree, before, min_max) for min_max in (EARLY, LATE)]
        for move in self._launched(clock, self.exceptions.begun(rule.starts, before)):
            if not move.tag.is_bare:
                yield from _earlier(move, inner)
            elif clock.network and clock.is_ideal:
                yield from _earlier(move, [a + b for a, b in zip(inner, clock.network.latency, strict=True)])
            else:
                yield move._replace(shift=_FAR, limit=self.book.edge(clock.clock, clock.edge).time)

    def _borrowed(self, rule: ArcRule, tag: Tag, before: int) -> Iterator[Move]:
        """Data goes on from an open latch as if the opening edge had launched it."""
        latch, opening = rule.latch, rule.behaviour.opening
        assert latch
        states = self.exceptions.begun(rule.starts, before) | self.exceptions.begun(
            latch.enable_starts, opening
        )
        for opener, borrow_limit in latch.openers:
            closer = opener._replace(edge=opener.other_edge)  # which -rise_to and -fall_to a clock refer to
            applied = self.exceptions.applied(tag, latch.ends, before, closer, LATE)
            if applied != self.exceptions.applied(tag, latch.ends, before, opener, LATE):
                self.pairings.differ(opener, Difference.LATCH_EDGE)
            if applied.is_false or applied.delay:
                continue
            if not self.pairings.are_related(tag, opener):
                self.pairings.differ(opener, Difference.LATCH_GROUPS)
                continue
            if applied.setup_cycles and applied.setup_cycles.value != 1:
                self.pairings.differ(opener, Difference.LATCH_CYCLES)
            if borrow_limit is not None and borrow_limit <= 0:
                continue
            cycles = self.pairings.cycles(tag, opener, latch_pairing(opener), applied)
            shift = self.book.edge(opener.clock, opener.edge).time - (
                cycles.capture_time - cycles.launch_shift
            )
            uncertainty = self.pairings.uncertainty(tag, opener, LATE)
            window = Window(opener, opening, uncertainty, borrow_limit, 0 if opener.is_ideal else before)
            relaunched = Tag(Signal.DATA, opener.clock, opener.edge, states)
            yield Move(relaunched, ArcRole.LATCH, _LATE_ONLY, shift, window=window)

    def _arrivals(self, rule: ArcRule, move: Move, after: int) -> Iterator[Move]:
        tag, pin = move.tag, rule.site
        if tag.signal is Signal.SOURCE and pin == self.book.generation(tag.goal).source:
            move = move._replace(tag=tag._replace(has_passed=True))
        if pin in self.book.pins.defined_at:
            yield from self._at_definition(rule, move, after) if tag.signal is Signal.SOURCE else ()
            return
        if tag.signal is Signal.CLOCK and pin != NONE:
            onward = self.book.pins.onward(tag, pin, after)
            move = move._replace(tag=onward) if onward else _as_data(move)
        if not (rule.stops_data and tag.signal is Signal.DATA):
            yield from self._settled(rule, move, after)

    def _at_definition(self, rule: ArcRule, move: Move, after: int) -> Iterator[Move]:
        """A clock's definition stops all that arrives but the paths to generated clocks."""
        book, tag, here = self.book, move.tag, self.book.pins.defined_at[rule.site]
        if tag.goal not in here:
            if all(book[clock].generation for clock in here):
                yield from self._settled(rule, move, after)
        elif (
            tag.has_passed and book.is_traced(tag.goal, rule.site) and book.follows(tag.goal, after, tag.edge)
        ):
            shift = book.edge(tag.goal, after).time - book.edge(tag.clock, tag.edge).time
            early, late = book.unset_latency(tag.goal, rule.site)[after].tolist()
            for begun in self.defined(rule, tag.goal, after) if early or late else ():
                yield begun._replace(role=ArcRole.GENERATE, min_max_used=(early, late), shift=shift)

    def _settled(self, rule: ArcRule, move: Move, after: int) -> Iterator[Move]:
        """Advances and prunes the exception states, and ends a false path."""
        tag: Tag | None = move.tag
        if rule.throughs and move.tag.signal <= Signal.DATA:
            states = self.exceptions.advanced(move.tag, self.throughs.members[rule.throughs], after)
            tag = move.tag.with_states(states)
        if not (tag := tag and self.pruned(tag, rule.live)):
            return
        early, late = move.min_max_used
        if tag.signal is Signal.DATA and (rule.throughs or move.role is not ArcRole.PLAIN):
            (false_early, false_late), states = self.exceptions.falsified(tag)
            tag = tag.with_states(states)
            early, late = early and not false_early, late and not false_late
        yield Move(tag, move.role, (early, late), *move[3:]) if early or late else Move(EXCUSED)


def _earlier(move: Move, by_min_max: list[float]) -> list[Move]:
    for_min, for_max = (0.0 - time for time in by_min_max)
    if for_min == for_max:
        return [move._replace(shift=for_min)]
    return [
        move._replace(min_max_used=_EARLY_ONLY, shift=for_min),
        move._replace(min_max_used=_LATE_ONLY, shift=for_max),
    ]


def _as_data(move: Move) -> Move:
    tag = move.tag
    if tag.signal is not Signal.CLOCK:
        return move
    return move._replace(tag=Tag(Signal.DATA, tag.clock, tag.edge, tag.states), role=ArcRole.LAUNCH)
