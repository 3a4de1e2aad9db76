"""What one check demands of one tag: the edges, the margin and the exceptions that apply."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from atlas_cli.core.lowering.cycles import Cycles, Pairing
from atlas_cli.core.lowering.derates import Factors
from atlas_cli.core.lowering.exceptions import Effect
from atlas_cli.core.lowering.kinds import Check
from atlas_cli.core.lowering.latches import borrow_limit
from atlas_cli.core.lowering.moves import Mover
from atlas_cli.core.lowering.scoped import on_clock
from atlas_cli.core.lowering.tables import Bank
from atlas_cli.core.lowering.tags import EXCUSED, Signal, Tag, Token
from atlas_cli.core.signoff.record import NONE, CheckKind
from atlas_cli.core.timing.problem import EARLY, LATE

_OUTPUTS = (CheckKind.OUTPUT_SETUP, CheckKind.OUTPUT_HOLD)
_PAIRINGS = {CheckKind.LATCH_SETUP: Pairing.LATCH, CheckKind.CLOCK_GATING_HOLD: Pairing.GATING_HOLD}


class Relation(NamedTuple):
    """One row of `Relations`."""

    kind: int
    data_tag: int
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
    earns_credit: bool = False
    borrows: bool = False


class PortClock(NamedTuple):
    """The clock of an output delay."""

    tag: Tag
    latency: tuple[float, ...]  # by analysis: the part that is constant
    is_traced: bool  # the rest is read where the clock is defined


class Group(NamedTuple):
    """The checks at one endpoint against one clock pin, one output delay, or nothing."""

    checks: tuple[Check, ...]
    port_clock: PortClock | None = None


class Site(NamedTuple):
    """All that decides the relations at an endpoint."""

    group: Group
    data: list[Token]
    clocks: list[Token]
    end_set: int
    factors: Factors
    borrow_limit: float  # NaN leaves it to the clock


class Verdict(Enum):
    EXCUSED = auto()
    UNTIMED = auto()


class Relater:
    def __init__(self, mover: Mover, numbers: dict[Tag, int], bank: Bank) -> None:
        self._book, self._pairings, self._exceptions = mover.book, mover.pairings, mover.exceptions
        self._numbers, self._bank = numbers, bank

    def relate(self, site: Site) -> Iterator[Relation | Verdict]:
        for check in site.group.checks:
            captures: Sequence[Tag | None] = self._captures(site, check.clock_transition)
            for tag, transition in site.data:
                if tag == EXCUSED:
                    yield Verdict.EXCUSED
                elif transition == check.data_transition and tag.signal <= Signal.DATA:
                    for capture in captures or [None]:
                        yield from self._relate(site, check, tag, capture)

    def _captures(self, site: Site, transition: int) -> list[Tag]:
        port = site.group.port_clock
        if port and not port.is_traced:
            return [port.tag]
        clocks = [
            tag for tag, arrives_on in site.clocks if tag.signal is Signal.CLOCK and arrives_on == transition
        ]
        return [tag for tag in clocks if not port or tag.clock == port.tag.clock]

    def _relate(
        self, site: Site, check: Check, tag: Tag, capture: Tag | None
    ) -> Iterator[Relation | Verdict]:
        analysis = LATE if check.kind.is_setup else EARLY
        opener = self._opener(site, check, capture)
        if check.kind == CheckKind.LATCH_SETUP and not opener:
            check = check._replace(kind=CheckKind.SETUP)
        edge = ((opener or capture).clock, (opener or capture).edge) if capture else (NONE, 0)
        ruling = self._exceptions.ruling(tag, site.end_set, check.data_transition, edge, analysis)
        delay = ruling.delay
        is_apart = capture and not self._pairings.are_related(tag, capture)
        if ruling.is_false or (is_apart and not (delay and check.kind in _OUTPUTS)):
            yield Verdict.EXCUSED
        elif not delay and (tag.clock == NONE or not capture):
            yield Verdict.UNTIMED
        elif tag.is_bare == _wants_bare(tag, delay):
            base = self._base(site, check, tag, analysis)
            if delay:
                cycles = Cycles(
                    -self._book.edge(tag.clock, tag.edge).time if tag.clock != NONE else 0.0, delay.value
                )
                kind = CheckKind(check.kind % 2) if check.kind in _OUTPUTS else check.kind
                base = base._replace(kind=kind, is_path_delay=True)
            else:
                assert capture
                pairing = _PAIRINGS.get(check.kind, Pairing.SETUP if analysis == LATE else Pairing.HOLD)
                cycles = self._pairings.cycles(tag, opener or capture, pairing, ruling)
            base = base._replace(launch_shift=cycles.launch_shift)
            if not capture or (delay and delay.ignore_clock_latency):
                time = cycles.capture_time
                yield base._replace(
                    capture_time=time, capture_shift=time, capture_clock=edge[0], capture_edge=edge[1]
                )
            elif opener:
                yield from self._latch(site, base, tag, opener, capture, cycles.capture_time)
            else:
                yield self._captured(
                    site, self._with_gating_margin(base, check, capture), tag, capture, cycles.capture_time
                )

    def _opener(self, site: Site, check: Check, closer: Tag | None) -> Tag | None:
        """A library checks a latch against the closing edge, but its data is due at the opening one."""
        if check.kind != CheckKind.LATCH_SETUP or not closer:
            return None
        openers = self._captures(site, 1 - check.clock_transition)
        return next(
            (tag for tag in openers if (tag.clock, 1 - tag.edge) == (closer.clock, closer.edge)), None
        )

    def _base(self, site: Site, check: Check, tag: Tag, analysis: int) -> Relation:
        return Relation(
            kind=check.kind,
            data_tag=self._numbers[tag],
            data_transition=check.data_transition,
            capture_transition=check.clock_transition,
            launch_clock=tag.clock,
            launch_edge=tag.edge,
            table=self._bank.table(check.table, site.factors[2 * check.data_transition + analysis]),
            margin=check.margin or 0.0,
            data_is_clock=tag.signal is Signal.CLOCK,
        )

    def _with_gating_margin(self, base: Relation, check: Check, capture: Tag) -> Relation:
        if check.margin is not None:
            return base
        margins = np.nan_to_num(on_clock(self._book.constraints.gating_margins, capture.clock))
        return base._replace(margin=float(margins[check.data_transition, int(check.kind.is_setup)]))

    def _latch(
        self, site: Site, base: Relation, tag: Tag, opener: Tag, closer: Tag, time: float
    ) -> Iterator[Relation]:
        """Data that misses the opening edge borrows time, up to the limit or the closing edge's setup."""
        opening = base._replace(capture_transition=1 - base.capture_transition, table=NONE)
        opening = self._captured(site, opening, tag, opener, time)
        yield opening._replace(borrows=True)
        limit = borrow_limit(self._book.constraints.borrow_limits, site.borrow_limit, opener.clock)
        if limit is None:
            yield self._captured(
                site, base, tag, closer, time + self._book.edge(opener.clock, opener.edge).width
            )
        else:
            yield opening._replace(margin=-limit)

    def _captured(self, site: Site, base: Relation, tag: Tag, capture: Tag, time: float) -> Relation:
        analysis, port = int(CheckKind(base.kind).is_setup), site.group.port_clock
        base = base._replace(
            capture_clock=capture.clock,
            capture_edge=capture.edge,
            capture_time=time,
            capture_shift=time,
            uncertainty=self._pairings.uncertainty(tag, port.tag if port else capture, analysis),
        )
        if port and base.is_path_delay:  # OpenSTA leaves the latency of an output's clock out of these
            return base
        shift = time + (port.latency[1 - analysis] if port else 0.0)
        if port and not port.is_traced:
            return base._replace(capture_shift=shift)
        shares = tag.clock != NONE and self._book.may_share_path(tag.clock, capture.clock)
        return base._replace(
            capture_tag=self._numbers[capture],
            capture_shift=shift - self._book.edge(capture.clock, capture.edge).time,
            earns_credit=shares and not (capture.is_ideal or tag.is_ideal),
        )


def _wants_bare(tag: Tag, delay: Effect | None) -> bool:
    return bool(delay and delay.ignore_clock_latency) and tag.signal is Signal.DATA and tag.clock != NONE
