"""The entry of one cell, given the constants on its pins: its text, and the look-ups behind its values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell, LookupTable
from atlas_cli.core.timing.exports.cell_arcs import delay_arcs
from atlas_cli.core.timing.exports.sdf.style import NAME, RISE_FALL, VALUE, SdfStyle, plain, port, quoted
from atlas_cli.core.timing.lowering.connecting.cells import CellTiming, cell_timing
from atlas_cli.core.timing.lowering.connecting.drives import shared_kind
from atlas_cli.core.timing.lowering.connecting.kinds import (
    Action,
    ArcKind,
    pairs_in,
)
from atlas_cli.core.timing.lowering.rules.pulses import by_opening_slew
from atlas_cli.core.timing.lowering.tables import constant
from atlas_cli.core.timing.problem.record import EARLY, FALL, LATE, RISE

_EDGES = ("posedge", "negedge")
# An IOPATH's values are for 0 to 1, 1 to 0, 0 to Z, Z to 1, 1 to Z and Z to 0.
_PLACES = {"three_state_disable": (2, 4), "three_state_enable": (3, 5)}


class Quantity(IntEnum):
    """What a table can be read at. Each has four lanes, in this order, in a pin's row of arguments."""

    SLEW = 0
    CLOCK_SLEW = 1  # as a register sees it, which differs for an ideal clock
    LOAD = 2


ROW = 4 * len(Quantity)


class LookUp(NamedTuple):
    tables: tuple[LookupTable | None, ...]  # for the min and the max value
    arguments: tuple[int, ...]  # three for the min and three for the max, as places in the instance's rows


class Value(NamedTuple):
    """The worst of its look-ups: the least min and the greatest max, or for a check the greatest of both."""

    look_ups: list[LookUp]
    is_check: bool = False


@dataclass
class Entry:
    text: str = ""
    values: list[Value] = field(default_factory=list)


_Path = tuple[int, int, str]  # from a pin, to a pin, under a condition
# For each place of an IOPATH, look-ups with their input transition.
_Ways = dict[int, list[tuple[int, LookUp]]]


def cell_entry(
    cell: Cell, constants: Mapping[str, bool], shares: Mapping[int, int], style: SdfStyle
) -> Entry:
    """`shares` gives, for an output that drives its net together with its like, how many they are."""
    whole = cell_timing(cell, {})
    timed = cell_timing(cell, constants) if constants else whole
    entry = Entry()
    paths = "".join(_paths(cell, whole, timed, shares, style, entry.values))
    checks = "".join([*_checks(cell, whole, timed, entry.values), *_pulses(cell, entry.values)])
    if paths or checks:
        entry.text = (
            f" (CELL\n  (CELLTYPE {quoted(cell.name)})\n  (INSTANCE {NAME})\n"
            + (paths and f"  (DELAY\n   (ABSOLUTE\n{paths}   )\n  )\n")
            + (checks and f"  (TIMINGCHECK\n{checks}  )\n")
            + " )\n"
        )
    return entry


def _place(pin: int, quantity: Quantity, transition: int) -> int:
    """Of the min value. That of the max follows it."""
    return ROW * pin + 4 * quantity + 2 * transition


def _paths(
    cell: Cell,
    whole: CellTiming,
    timed: CellTiming,
    shares: Mapping[int, int],
    style: SdfStyle,
    values: list[Value],
) -> Iterator[str]:
    """Arcs that SDF cannot tell apart are merged. Those that constants disable count only if all are."""
    ways = _ways([(arc, kind, kind.edges) for arc, kind in delay_arcs(cell, whole)], shares)
    if timed is not whole:
        live = [(kind.origin.arc, kind, kind.passes) for _, _, kind in timed.arcs if kind.origin]
        for path, places in _ways(live, shares).items():
            ways.setdefault(path, {}).update(places)

    # A reader applies an entry to every arc that it matches, so the more specific ones come later.
    for (source, target, condition), places in sorted(
        ways.items(), key=lambda way: (way[0][0], bool(way[0][2]))
    ):
        name, to = port(cell.pins[source].name), port(cell.pins[target].name)
        entries = {name: places}
        has_both_edges = any(len({before for before, _ in some}) > 1 for some in places.values())
        if has_both_edges and not style.merge_edges:
            for edge, word in enumerate(_EDGES):
                entries[f"({word} {name})"] = {
                    place: some
                    for place, look_ups in places.items()
                    if (some := [each for each in look_ups if each[0] == edge])
                }
        for start, chosen in entries.items():
            values += (Value([each for _, each in chosen[place]]) for place in sorted(chosen))
            line = f"(IOPATH {start} {to} {_slots(chosen)})"
            yield f"    (COND {plain(condition)}\n     {line})\n" if condition else f"    {line}\n"


def _ways(arcs: list[tuple[Arc, ArcKind, int]], shares: Mapping[int, int]) -> dict[_Path, _Ways]:
    ways: dict[_Path, _Ways] = {}
    for arc, kind, edges in arcs:
        tables = (shared_kind(kind, shares[arc.target]) if arc.target in shares else kind).delay
        quantity = Quantity.CLOCK_SLEW if kind.behaviour.action is Action.LAUNCH else Quantity.SLEW
        places = _PLACES.get(arc.kind.removesuffix("_rise").removesuffix("_fall"), (RISE, FALL))
        for before, after in pairs_in(edges):
            slew, load = _place(arc.source, quantity, before), _place(arc.target, Quantity.LOAD, after)
            look_up = LookUp(
                tables[2 * after : 2 * after + 2], (slew, load, load, slew + 1, load + 1, load + 1)
            )
            way = ways.setdefault((arc.source, arc.target, arc.sdf_conditions[0]), {})
            way.setdefault(places[after], []).append((before, look_up))
    return ways


def _slots(places: _Ways) -> str:
    if places.keys() == {RISE, FALL}:
        return RISE_FALL
    return " ".join(VALUE if place in places else "()" for place in range(2 if max(places) <= FALL else 6))


def _checks(cell: Cell, whole: CellTiming, timed: CellTiming, values: list[Value]) -> Iterator[str]:
    """Min and max are both the margin that the timer applies, since readers differ in which they take."""
    found: dict[tuple[bool, str], list[LookUp]] = {}
    for timing in (whole,) if timed is whole else (whole, timed):
        lines: dict[tuple[bool, str], list[LookUp]] = {}
        for group in timing.checks:
            for check in group.checks:
                conditions = check.origin.arc.sdf_conditions if check.origin else ("", "")
                word = (CheckKind.SETUP if check.kind == CheckKind.LATCH_SETUP else check.kind).name
                at_data = _event(cell.pins[group.data].name, check.data_transition, conditions[0])
                at_clock = _event(cell.pins[group.clock].name, check.clock_transition, conditions[1])
                clock = _place(group.clock, Quantity.CLOCK_SLEW, check.clock_transition)
                data = _place(group.data, Quantity.SLEW, check.data_transition)
                load = _place(group.load, Quantity.LOAD, check.data_transition)
                side = LATE if check.kind.is_setup else EARLY
                look_up = LookUp((check.table,) * 2, (clock + 1 - side, data + side, load + side) * 2)
                lines.setdefault((any(conditions), f"{word} {at_data} {at_clock}"), []).append(look_up)
        found |= lines
    for (_, line), look_ups in sorted(found.items(), key=lambda item: item[0][0]):
        values.append(Value(look_ups, is_check=True))
        yield f"    ({line} {VALUE})\n"


def _event(pin: str, transition: int, condition: str = "") -> str:
    event = f"({_EDGES[transition]} {port(pin)})"
    return f"(COND {plain(condition)} {event})" if condition else event


def _pulses(cell: Cell, values: list[Value]) -> Iterator[str]:
    """The least widths of pulses, and the least periods. A timing group replaces a pin's plain attribute."""
    tables: dict[tuple[int, str, int], list[LookupTable | None]] = {}
    for arc in cell.arcs:
        if word := {"min_pulse_width": "WIDTH", "minimum_period": "PERIOD"}.get(arc.kind):
            for edge, table in enumerate(arc.constraint):
                if table:
                    tables.setdefault((arc.target, word, edge), []).append(by_opening_slew(table))
    for index, pin in enumerate(cell.pins):
        for edge, width in enumerate((pin.limits.min_pulse_width_high, pin.limits.min_pulse_width_low)):
            if width is not None:
                tables.setdefault((index, "WIDTH", edge), [constant(width)])
    for (index, word, edge), some in tables.items():
        slew, load = _place(index, Quantity.CLOCK_SLEW, edge), _place(index, Quantity.LOAD, edge)
        arguments = slew, slew, load, slew + 1, slew + 1, load + 1
        values.append(Value([LookUp((table, table), arguments) for table in some], is_check=True))
        yield f"    ({word} {_event(cell.pins[index].name, edge)} {VALUE})\n"
