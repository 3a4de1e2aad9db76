"""The arcs and checks of a library cell, given the constants on its pins."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from atlas_cli.core.errors import AtlasError, Notice, combined
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell, Direction, Storage, TablePair
from atlas_cli.core.timing.design.liberty.logic import Function, Sense
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.connecting.kinds import (
    EVERY,
    FROM,
    NEGATIVE,
    NO_TREE,
    POSITIVE,
    TO,
    Action,
    ArcKind,
    Behaviour,
    Check,
    ClockTree,
    Origin,
    lane_tables,
)
from atlas_cli.core.timing.problem.record import FALL, RISE

_SENSES = {Sense.POSITIVE: POSITIVE, Sense.NEGATIVE: NEGATIVE, Sense.NON_UNATE: EVERY, None: 0}
_ONE_WAY = {"": EVERY, "_rise": TO[RISE], "_fall": TO[FALL]}
_GATES = {f"combinational{ending}": edges for ending, edges in _ONE_WAY.items()}
_TRISTATES = {
    f"three_state_{change}{ending}": edges
    for change in ("enable", "disable")
    for ending, edges in _ONE_WAY.items()
}
_CLOCK_EDGES = {"rising_edge": RISE, "falling_edge": FALL}
_CHECKS = {
    f"{prefix}{kind.label}_{edge}": (kind, transition)
    for kind in (CheckKind.SETUP, CheckKind.HOLD, CheckKind.RECOVERY, CheckKind.REMOVAL)
    for edge, transition in (("rising", RISE), ("falling", FALL))
    for prefix in ("", "non_seq_")
}
_CLOCK_TREES = ("min_clock_tree_path", "max_clock_tree_path")
# Preset and clear arcs are off, as in OpenSTA. Pulse widths and periods are design rules.
_NOT_ARCS = {"preset", "clear", "min_pulse_width", "minimum_period", *_CLOCK_TREES}
_NOT_APPLIED = ("skew_", "nochange_", "retaining_time")


class CellArc(NamedTuple):
    source: int  # indices into `Cell.pins`
    target: int
    kind: ArcKind


class CellChecks(NamedTuple):
    """All the checks between two pins."""

    data: int
    clock: int
    load: int  # the pin whose load the tables may read
    checks: tuple[Check, ...]
    is_sequential: bool  # the clock pin is meant to have a clock


@frozen
class CellTiming:
    arcs: list[CellArc]
    checks: list[CellChecks]


def unapplied_arcs(cell: Cell) -> list[Arc]:
    """The timing groups that time nothing: kinds that Atlas knows and leaves out, and those with no table."""
    return [arc for arc in cell.arcs if arc.kind.startswith(_NOT_APPLIED) or _lacks_tables(arc)]


def _lacks_tables(arc: Arc) -> bool:
    tables = arc.constraint if arc.kind in _CHECKS else arc.delay + arc.slew
    return arc.kind not in _NOT_ARCS and not any(tables)


def incomplete_outputs(cell: Cell) -> Iterator[tuple[int, int, str]]:
    """Outputs that a misspelt or missing group makes too fast: the pin, a line, and what it lacks."""
    for arc in cell.arcs:
        is_bare = any(delay and not slew for delay, slew in zip(arc.delay, arc.slew, strict=True))
        if is_bare and (arc.kind in _GATES or arc.kind in _CLOCK_EDGES):
            yield arc.target, arc.line, "has a delay table and no slew table, so that arc gives a slew of 0"
    joined = {(cell.pins[arc.source].name, arc.target) for arc in cell.arcs}
    inputs = {pin.name for pin in cell.pins if pin.direction == Direction.INPUT}
    for output, pin in enumerate(() if cell.clock_gating else cell.pins):
        for name in pin.function.variables if pin.function and pin.direction == Direction.OUTPUT else ():
            if name in inputs and (name, output) not in joined:
                lack = f"depends on {name} but has no arc from it, so that path is not timed"
                yield output, cell.line, lack


def review_arcs(cells: Iterable[Cell]) -> list[Notice]:
    """Refuses every kind of timing group that is unknown, and names those that time nothing."""
    known = {*_GATES, *_TRISTATES, *_CLOCK_EDGES, *_CHECKS, *_NOT_ARCS}
    notices, refusals = [], []
    for cell in cells:
        for kind, arc in {arc.kind: arc for arc in reversed(unapplied_arcs(cell))}.items():
            message = f"{cell.file}:{arc.line}: the timing_type {kind} of cell {cell.name}"
            if kind in known:
                notices.append(codes.UNCHECKED_ARC.notice(f"{message} has no table, so it is not applied"))
            elif kind.startswith(_NOT_APPLIED):
                notices.append(codes.UNCHECKED_ARC.notice(f"{message} is not applied"))
        for group in {group.keyword: group for group in reversed(cell.unread)}.values():
            message = (
                f"{cell.file}:{group.line}: the {group.keyword} group of cell {cell.name} is not applied"
            )
            hint = "define it with create_generated_clock" if group.keyword == "generated_clock" else None
            notices.append(codes.UNCHECKED_ARC.notice(message, hint))
        for pin, line, lack in islice(incomplete_outputs(cell), 1):
            message = f"{cell.file}:{line}: pin {cell.pins[pin].name} of cell {cell.name} {lack}"
            notices.append(codes.INCOMPLETE_ARC.notice(message, "look for a misspelt group"))
        for kind, arc in {arc.kind: arc for arc in reversed(cell.arcs) if arc.kind not in known}.items():
            if not kind.startswith(_NOT_APPLIED):
                message = (
                    f"{cell.file}:{arc.line}: the timing_type {kind} of cell {cell.name} is not supported"
                )
                refusals.append(AtlasError(codes.UNSUPPORTED_ARC, message, "correct or remove that group"))
    if refusals:
        raise combined(refusals)
    return notices


def cell_timing(cell: Cell, constants: Mapping[str, bool]) -> CellTiming:
    return _Reader(cell, constants).timing()


class _Reader:
    def __init__(self, cell: Cell, constants: Mapping[str, bool]) -> None:
        self._cell = cell
        self._constants = constants
        self._names = [pin.name for pin in cell.pins]
        self._storage = {name: storage for storage in cell.storage for name in storage.variables}
        self._arcs = [(arc, self._kind_of(arc)) for arc in cell.arcs]
        self._overruled = {
            (arc.source, arc.target) for arc in cell.arcs if arc.when and arc.when.value(constants) is True
        }
        self._idle_modes = set(_idle_modes(cell, constants))
        # For each latch output, its enable pins and the transitions that open them.
        self._enables: dict[int, dict[int, int]] = {}
        for arc, kind in self._arcs:
            if kind in _CLOCK_EDGES and (storage := self._storage_behind(arc)) and storage.is_latch:
                self._enables.setdefault(arc.target, {})[arc.source] = _CLOCK_EDGES[kind]

    def timing(self) -> CellTiming:
        live = [(arc, kind) for arc, kind in self._arcs if self._names[arc.source] not in self._constants]
        arcs = [
            CellArc(arc.source, arc.target, made)
            for arc, kind in live
            for made in self._delay_arcs(arc, kind)
            if made.edges
        ]
        latches = {
            (arc.source, enable)
            for arc, kind in self._arcs
            if kind == "latch"
            for enable in self._enables.get(arc.target, ())
        }
        by_pins: dict[tuple[int, int], list[Arc]] = {}
        for arc, kind in live:
            if kind in _CHECKS and self._applies(arc):
                by_pins.setdefault((arc.target, arc.source), []).append(arc)
        checks = [_checks_of(self._cell, group, pins in latches) for pins, group in by_pins.items()]
        return CellTiming(arcs, checks)

    def _storage_behind(self, arc: Arc) -> Storage | None:
        function = self._cell.pins[arc.target].function
        names = (*(function.variables if function else ()), self._names[arc.target])
        return next((self._storage[name] for name in names if name in self._storage), None)

    def _kind_of(self, arc: Arc) -> str:
        """The timing type, or what a register's group without one must mean; "latch" for data to output."""
        storage, source = self._storage_behind(arc), self._names[arc.source]
        function = self._cell.pins[arc.target].function
        if not storage or arc.kind not in _GATES or _reads(function, source) or self._cell.clock_gating:
            return arc.kind
        if storage.clock and _reads(storage.clock, source):
            return "falling_edge" if storage.clock.sense(source, {}) == Sense.NEGATIVE else "rising_edge"
        if storage.is_latch and _reads(storage.data, source):
            return "latch"
        return "clear" if _reads(storage.clear, source) or _reads(storage.preset, source) else arc.kind

    def _applies(self, arc: Arc) -> bool:
        if self._names[arc.target] in self._constants or arc.mode in self._idle_modes:
            return False
        if arc.when:
            return arc.when.value(self._constants) is not False
        return (arc.source, arc.target) not in self._overruled

    def _delay_arcs(self, arc: Arc, kind: str) -> Iterator[ArcKind]:
        pin, source = self._cell.pins[arc.target], self._names[arc.source]
        with_tables = sum(TO[edge] for edge in (RISE, FALL) if arc.delay[edge] or arc.slew[edge])

        def made(edges: int, behaviour: Behaviour, passes: int = EVERY) -> ArcKind:
            edges &= with_tables
            passes &= edges if self._applies(arc) else 0
            retain_slew = _where_given(arc.retain_delay, arc.retain_slew)
            tables = lane_tables(arc.delay, arc.retain_delay), lane_tables(arc.slew, retain_slew)
            return ArcKind(edges, passes, behaviour, *tables, origin=Origin(self._cell, arc))

        if kind in _GATES:
            sense = arc.sense or (pin.function and pin.function.sense(source, {})) or Sense.NON_UNATE
            yield made(_SENSES[sense] & _GATES[kind], Behaviour(), self._followed(arc))
        elif kind in _TRISTATES:
            yield made(
                _switching(arc, pin.three_state, source) & _TRISTATES[kind], Behaviour(Action.TRISTATE)
            )
        elif kind in _CLOCK_EDGES:
            tree = clock_tree_of(self._cell, arc.source, _CLOCK_EDGES[kind])
            yield made(FROM[_CLOCK_EDGES[kind]], Behaviour(Action.LAUNCH, clock_tree=tree))
        elif kind == "latch":
            edges = _SENSES[arc.sense or self._latch_sense(arc)]
            for behaviour, setup in self._latch_ways(arc):
                yield made(edges, behaviour)._replace(slew=None, setup=setup)

    def _followed(self, arc: Arc) -> int:
        """The transitions that the output can still make after the input, under the constants."""
        pin, source = self._cell.pins[arc.target], self._names[arc.source]
        if not (self._constants and pin.function and _reads(pin.function, source)):
            return EVERY
        if pin.three_state and pin.three_state.value(self._constants):
            return 0
        return _SENSES[pin.function.sense(source, self._constants)]

    def _latch_sense(self, arc: Arc) -> Sense:
        storage, function = self._storage_behind(arc), self._cell.pins[arc.target].function
        assert storage and storage.data
        stored = storage.data.sense(self._names[arc.source], {})
        shown = [function.sense(name, {}) if function else None for name in storage.variables]
        if stored in (None, Sense.NON_UNATE) or not any(shown):
            return stored or Sense.NON_UNATE
        inverts = shown[0] == Sense.NEGATIVE if shown[0] else shown[1] == Sense.POSITIVE
        return Sense.NEGATIVE if inverts == (stored == Sense.POSITIVE) else Sense.POSITIVE

    def _latch_ways(self, arc: Arc) -> Iterator[tuple[Behaviour, TablePair]]:
        storage = self._storage_behind(arc)
        is_open = storage.clock.value(self._constants) if storage and storage.clock else None
        if is_open:
            yield Behaviour(Action.OPEN_LATCH), (None, None)
        for enable, opening in self._enables.get(arc.target, {}).items() if is_open is None else ():
            setups = [
                check.constraint
                for check, kind in self._arcs
                if (check.source, check.target) == (enable, arc.source)
                and _CHECKS.get(kind) == (CheckKind.SETUP, 1 - opening)
                and self._applies(check)
            ]
            rise, fall = (next((pair[edge] for pair in setups if pair[edge]), None) for edge in (RISE, FALL))
            yield Behaviour(Action.LATCH, enable=enable - arc.source, opening=opening), (rise, fall)


def _idle_modes(cell: Cell, constants: Mapping[str, bool]) -> Iterator[tuple[str, ...]]:
    """As in OpenSTA, a mode's value is ruled out only once another of them is known to hold."""
    for name, conditions in cell.modes.items():
        holds = {value: when.value(constants) for value, when in conditions.items()}
        if any(holds.values()):
            yield from ((name, value) for value in holds if holds[value] is False)


def _where_given(delays: TablePair, slews: TablePair) -> TablePair:
    return slews[RISE] if delays[RISE] else None, slews[FALL] if delays[FALL] else None


def clock_tree_of(cell: Cell, pin: int, transition: int) -> ClockTree:
    """As in OpenSTA, only an `is_macro_cell` has one, and only a tree that does not invert counts."""
    if not cell.is_hardened:
        return NO_TREE
    arcs = [arc for arc in _clock_tree_arcs(cell) if arc.target == pin and arc.sense == Sense.POSITIVE]
    return tuple(
        next((arc.delay[transition] for arc in arcs if arc.kind == kind and arc.delay[transition]), None)
        for kind in _CLOCK_TREES
    )


@lru_cache(maxsize=1)  # a macro asks once for each of its thousands of pins
def _clock_tree_arcs(cell: Cell) -> list[Arc]:
    return [arc for arc in cell.arcs if arc.kind in _CLOCK_TREES]


def _reads(function: Function | None, name: str) -> bool:
    return function is not None and name in function.variables


def _switching(arc: Arc, off: Function | None, source: str) -> int:
    """A tristate arc's sense gives only the enable's transition; the output may go either way."""
    sense = arc.sense
    if sense is None and off and (turns_off := off.sense(source, {})) in (Sense.POSITIVE, Sense.NEGATIVE):
        sense = Sense.POSITIVE if (turns_off == Sense.POSITIVE) == ("disable" in arc.kind) else Sense.NEGATIVE
    return FROM[RISE] if sense == Sense.POSITIVE else FROM[FALL] if sense == Sense.NEGATIVE else EVERY


def _checks_of(cell: Cell, arcs: list[Arc], is_latch: bool) -> CellChecks:
    checks = []
    for arc in arcs:
        kind, clock_transition = _CHECKS[arc.kind]
        kind = CheckKind.LATCH_SETUP if is_latch and kind == CheckKind.SETUP else kind
        tree = clock_tree_of(cell, arc.source, clock_transition)
        checks += [
            Check(kind, edge, clock_transition, table, origin=Origin(cell, arc), clock_tree=tree)
            for edge, table in enumerate(arc.constraint)
            if table
        ]
    load = next((arc.related_output for arc in arcs if arc.related_output is not None), NONE)
    data, clock = arcs[0].target, arcs[0].source
    is_sequential = any(not arc.kind.startswith("non_seq") for arc in arcs)
    return CellChecks(data, clock, data if load == NONE else load, tuple(checks), is_sequential)
