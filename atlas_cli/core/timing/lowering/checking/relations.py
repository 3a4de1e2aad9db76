"""What one check demands of one tag: the edges, the margin and the exceptions that apply.

That is a *relation*. All the endpoints with the same check, clocks and exceptions share theirs.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import AnalysisType
from atlas_cli.core.timing.lowering.clocking.cycles import Pairing
from atlas_cli.core.timing.lowering.connecting.kinds import Check, Origin
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.differences import Difference
from atlas_cli.core.timing.lowering.scoped import on_clock
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.lowering.tagging.exceptions import Applied, Effect
from atlas_cli.core.timing.lowering.tagging.latches import borrow_limit
from atlas_cli.core.timing.lowering.tagging.moves import Mover
from atlas_cli.core.timing.lowering.tagging.pairings import latch_pairing
from atlas_cli.core.timing.lowering.tags import EXCUSED, Signal, Tag, Token
from atlas_cli.core.timing.problem.record import EARLY, LATE

_OUTPUTS = (CheckKind.OUTPUT_SETUP, CheckKind.OUTPUT_HOLD)
_DATA_CHECKS = (CheckKind.DATA_CHECK_SETUP, CheckKind.DATA_CHECK_HOLD)
_PAIRINGS = {
    CheckKind.CLOCK_GATING_HOLD: Pairing.GATING_HOLD,
    CheckKind.DATA_CHECK_SETUP: Pairing.DATA_SETUP,
    CheckKind.DATA_CHECK_HOLD: Pairing.DATA_HOLD,
}


class Relation(NamedTuple):
    """One row of `Relations`, and what it was made from."""

    data_tag: int
    kind: int
    data_transition: int
    capture_tag: int = NONE
    capture_transition: int = 0
    launch_clock: int = NONE
    launch_edge: int = 0
    capture_clock: int = NONE
    capture_edge: int = 0
    launch_shift: float = 0.0
    capture_shift: float = 0.0
    capture_time: float = 0.0
    uncertainty: float = 0.0
    table: int = NONE
    margin: float = 0.0
    is_path_delay: bool = False
    data_is_clock: bool = False
    earns_credit: bool = False  # CRPR applies
    borrows: bool = False
    same_min_max: bool = False
    same_min_max_slew: bool = False
    margin_if_late: bool = False
    origin: Origin | None = None
    factor: float = 1.0  # the derate by which `table` was multiplied
    applied: Applied = Applied()


class PortClock(NamedTuple):
    """The clock of an output delay."""

    tag: Tag
    latency: tuple[float, ...]  # by the data's min/max: the part that is constant
    is_traced: bool  # the rest is read where the clock is defined, or at the reference pin
    has_reference: bool = False  # -reference_pin, with which the tag's clock may be NONE


class CheckGroup(NamedTuple):
    """The checks at one endpoint against one clock pin, one output delay, or nothing."""

    checks: tuple[Check, ...]
    port_clock: PortClock | None = None


class Site(NamedTuple):
    """All that decides the relations at an endpoint."""

    group: CheckGroup
    data: list[Token]
    clocks: list[Token]
    end_set: int
    factors: Factors
    borrow_limit: float  # NaN leaves it to the clock


class NoRelation(Enum):
    """Why a check has no relation."""

    EXCUSED = auto()  # by a false path or by clock groups
    UNTIMED = auto()  # the data or the capture has no clock, so the endpoint is unconstrained


class _Question(NamedTuple):
    """One check between two tags, with the exceptions that apply to it."""

    check: Check
    launch: Tag  # without its exception states
    capture: Tag | None
    opener: Tag | None  # of a latch, whose closing edge is `capture`
    applied: Applied
    port_clock: PortClock | None
    factor: float
    borrow_limit: float | None

    @property
    def min_max(self) -> int:
        return LATE if self.check.kind.is_setup else EARLY


class Relater:
    def __init__(self, mover: Mover, numbers: dict[Tag, int], bank: Bank) -> None:
        self._book, self._pairings, self._exceptions = mover.book, mover.pairings, mover.exceptions
        self._numbers, self._bank = numbers, bank
        self._answers: dict[_Question, list[Relation] | NoRelation] = {}

    def relate(self, site: Site) -> Iterator[Relation | NoRelation]:
        if any(tag == EXCUSED for tag, _ in site.data):
            yield NoRelation.EXCUSED
        for check in site.group.checks:
            captures: Sequence[Tag | None] = _captures(
                site, check.clock_transition, check.kind in _DATA_CHECKS
            )
            tags = [tag for tag, on in site.data if on == check.data_transition and tag.signal <= Signal.DATA]
            for tag, capture in product(tags, captures or [None]):
                question = self._question(site, check, tag, capture)
                if question not in self._answers:
                    self._answers[question] = self._answer(question)
                answer = self._answers[question]
                if isinstance(answer, NoRelation):
                    yield answer
                else:
                    yield from (Relation(self._numbers[tag], *relation[1:]) for relation in answer)

    def _question(self, site: Site, check: Check, tag: Tag, capture: Tag | None) -> _Question:
        opener = limit = None
        if check.kind == CheckKind.LATCH_SETUP and (opener := _opener(site, check, capture)):
            limit = borrow_limit(self._book.constraints.borrow_limits, site.borrow_limit, opener.clock)
        # OpenSTA calls the check of a pulsed latch a plain setup check, although it borrows.
        if check.kind == CheckKind.LATCH_SETUP and (opener is None or opener.is_pulse):
            check = check._replace(kind=CheckKind.SETUP)
        min_max = LATE if check.kind.is_setup else EARLY
        applied = self._exceptions.applied(tag, site.end_set, check.data_transition, capture, min_max)
        launch = tag.with_states(frozenset())
        factor = site.factors[2 * check.data_transition + min_max]
        return _Question(check, launch, capture, opener, applied, site.group.port_clock, factor, limit)

    def _answer(self, question: _Question) -> list[Relation] | NoRelation:
        check, launch, capture, opener, applied, *_ = question
        is_apart = capture and not self._pairings.are_related(launch, capture)
        if applied.is_false or (is_apart and not (applied.delay and check.kind in _OUTPUTS)):
            return NoRelation.EXCUSED
        if applied.delay and check.kind in _DATA_CHECKS:
            return NoRelation.EXCUSED
        if applied.delay:
            return self._path_delay(question, applied.delay)
        if launch.clock == NONE or not capture:
            return NoRelation.UNTIMED
        if launch.is_bare:
            return []
        pairing = _PAIRINGS.get(check.kind, Pairing.SETUP if check.kind.is_setup else Pairing.HOLD)
        shift, time = self._pairings.cycles(
            launch, opener or capture, latch_pairing(opener) if opener else pairing, applied
        )
        relations = self._against(question, self._base(question)._replace(launch_shift=shift), capture, time)
        if opener:
            return relations
        side = 1 - question.min_max if self._book.has_variation else question.min_max
        inner = self._pairings.inner_latency(capture, check.clock_tree, check.clock_transition, side)
        return [relation._replace(capture_shift=relation.capture_shift - inner) for relation in relations]

    def _path_delay(self, question: _Question, delay: Effect) -> list[Relation]:
        """The delay takes the place of the time between the two clocks' edges."""
        check, launch, capture, opener, *_ = question
        is_clocked = launch.clock != NONE
        if launch.is_bare != (delay.ignore_clock_latency and is_clocked and launch.signal is Signal.DATA):
            return []
        base = self._base(question)._replace(
            kind=check.kind % 2 if check.kind in _OUTPUTS else check.kind,
            launch_shift=-self._book.edge(launch.clock, launch.edge).time if is_clocked else 0.0,
            is_path_delay=True,
        )
        if capture and not delay.ignore_clock_latency:
            if opener and base.launch_shift:
                self._pairings.differ(opener, Difference.LATCH_DELAY)
            if check.kind.is_gating and check.origin is None:
                self._pairings.differ(capture, Difference.GATING_DELAY)
            return self._against(question, base, capture, delay.value)
        if edge := opener or capture:
            base = base._replace(capture_clock=edge.clock, capture_edge=edge.edge)
        return [base._replace(capture_time=delay.value, capture_shift=delay.value)]

    def _base(self, question: _Question) -> Relation:
        check, launch, capture, *_ = question
        margin = check.margin
        if margin is None and capture:
            margins = np.nan_to_num(on_clock(self._book.constraints.gating_margins, capture.clock))
            margin = float(margins[check.data_transition, question.min_max])
        return Relation(
            data_tag=NONE,
            kind=check.kind,
            data_transition=check.data_transition,
            capture_transition=check.clock_transition,
            launch_clock=launch.clock,
            launch_edge=launch.edge,
            table=self._bank.table(check.table, question.factor),
            margin=margin or 0.0,
            data_is_clock=launch.signal is Signal.CLOCK,
            same_min_max_slew=self._reads_own_slew(question),
            origin=check.origin,
            factor=question.factor,
            applied=question.applied,
        )

    def _reads_own_slew(self, question: _Question) -> bool:
        analysis_type = self._book.constraints.analysis_type
        is_single = analysis_type is AnalysisType.SINGLE
        return analysis_type is AnalysisType.BEST_AND_WORST or (is_single and question.min_max == EARLY)

    def _against(self, question: _Question, base: Relation, capture: Tag, time: float) -> list[Relation]:
        """Data that misses a latch's opening edge borrows, up to the limit or the closing edge's setup."""
        opener = question.opener
        if not opener:
            return [self._captured(question, base, capture, time)]
        opening = base._replace(capture_transition=1 - base.capture_transition, table=NONE)
        opening = self._captured(question, opening, opener, time)
        if question.borrow_limit is not None:
            return [opening._replace(borrows=True), opening._replace(margin=-question.borrow_limit)]
        closes = time + self._book.open_time(opener)
        closing = base._replace(margin_if_late=opener.is_pulse and opener.is_ideal)
        return [opening._replace(borrows=True), self._captured(question, closing, capture, closes)]

    def _captured(self, question: _Question, base: Relation, capture: Tag, time: float) -> Relation:
        launch, port = question.launch, question.port_clock
        by_reference = bool(port and port.has_reference)
        uncertain = port.tag if port and not by_reference else question.opener or capture
        base = base._replace(
            capture_clock=capture.clock,
            capture_edge=capture.edge,
            capture_time=time,
            capture_shift=time,
            uncertainty=self._pairings.uncertainty(launch, uncertain, question.min_max),
        )
        if port and base.is_path_delay:  # OpenSTA leaves the latency of an output's clock out of these
            return base
        shift = time + (port.latency[question.min_max] if port else 0.0)
        if port and not port.is_traced:
            return base._replace(capture_shift=shift)
        book = self._book
        shift -= book.edge(capture.clock, capture.edge).time
        base = base._replace(capture_tag=self._numbers[capture], capture_shift=shift)
        if by_reference or not book.has_variation:  # OpenSTA reads a reference pin on the data's own side
            is_data_check = base.kind in _DATA_CHECKS
            offset = 0.0 if is_data_check else book.same_side_shift(capture, question.min_max)
            if offset is not None:
                return base._replace(capture_shift=shift + offset, same_min_max=True)
        shares = launch.clock != NONE and book.may_share_path(launch.clock, capture.clock)
        is_real = launch.has_crpr and capture.has_crpr and not (capture.is_ideal or launch.is_ideal)
        is_forwarded = port is not None and base.data_is_clock  # OpenSTA gives a clock at an output no CRPR
        return base._replace(earns_credit=shares and is_real and not is_forwarded)


def _captures(site: Site, transition: int, takes_data: bool = False) -> list[Tag]:
    if takes_data:
        tags = (tag for tag, on in site.clocks if on == transition and tag.signal <= Signal.DATA)
        return [tag for tag in tags if tag.clock != NONE and not tag.is_bare]
    port = site.group.port_clock
    if port and not port.is_traced:
        return [port.tag]
    clocks = [tag for tag, on in site.clocks if tag.signal is Signal.CLOCK and on == transition]
    return [tag for tag in clocks if not port or port.tag.clock in (tag.clock, NONE)]


def _opener(site: Site, check: Check, closer: Tag | None) -> Tag | None:
    """A library checks a latch against the closing edge, but its data is due at the opening one."""
    openers = _captures(site, 1 - check.clock_transition)
    return next(
        (tag for tag in openers if closer and tag.clock == closer.clock and tag.edge == closer.other_edge),
        None,
    )
