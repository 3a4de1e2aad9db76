"""The clock pulses whose width has a lower limit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import PulseKinds, Pulses
from atlas_cli.core.timing.arrays import NONE, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Cell, LookupTable, Variable
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import (
    Numbered,
    as_columns,
    distinct,
    expand,
    ids,
    marked,
    where,
)
from atlas_cli.core.timing.lowering.scoped import on_clock, on_pins
from atlas_cli.core.timing.lowering.tags import PulseEdge, Signal, Tag
from atlas_cli.core.timing.problem.record import FALL, RISE

_CLOCKED = ("rising_edge", "falling_edge")

Widths = list[tuple[int, float]]  # (table, constant) of each limit that applies


class _Kind(NamedTuple):
    transition: int
    open_tag: int
    close_tag: int
    shift: float
    table: int
    width: float
    is_propagated: bool


def find_pulses(design: Design, constraints: Constraints, lowered: Lowered) -> Pulses:
    """Adds the library's tables of widths to `lowered.bank`."""
    scoped = constraints.limits.min_pulse_width
    cell_pins = [(cell, index) for cell in design.cells for index in range(len(cell.pins))]
    from_library = [_library_widths(cell, index, lowered) for cell, index in cell_pins] + [([], [])]
    is_subject = [any(widths) for widths in from_library]
    if scoped.place is not None:
        is_subject = np.logical_or(is_subject, [*(_is_clock(*each) for each in cell_pins), False]).tolist()
    subject = np.array(is_subject)[design.pin_cell_pin] | marked(scoped.pins.ids, design.pin_count)
    subject[constraints.disabled_pins] = False
    pins = where(subject)
    node = lowered.clock_node[pins]
    own = on_pins((scoped.pins, pins), (scoped.instances, design.pin_instance[pins]))
    of_clock = cache(lambda clock: on_clock(scoped, clock))

    def kinds_at(row: int) -> Iterator[_Kind]:
        for transition, opening, closing in _pulses_at(lowered, int(node[row])):
            given = np.where(np.isnan(own[row]), of_clock(opening.clock), own[row])[transition]
            widths = from_library[design.pin_cell_pin[pins[row]]][transition]
            for table, width in widths if np.isnan(given) else [(NONE, float(given))]:
                tags = lowered.tag_numbers[opening], lowered.tag_numbers[closing]
                yield _Kind(transition, *tags, _shift(lowered, opening), table, width, not opening.is_ideal)

    kinds: Numbered[_Kind] = Numbered()
    firsts, pattern = distinct(lowered.reach.sets.of[node], design.pin_cell_pin[pins], *own.T)
    lists = [[*map(kinds.number, dict.fromkeys(kinds_at(row)))] for row in firsts.tolist()]
    owner, entry = expand([*map(len, lists)], pattern)
    kind = ids([number for numbers in lists for number in numbers])[entry]
    return Pulses(pins[owner], node[owner], kind, as_columns(PulseKinds, kinds))


def _library_widths(cell: Cell, index: int, lowered: Lowered) -> tuple[Widths, Widths]:
    """For a high and a low pulse. A timing group replaces the pin's plain attribute."""
    arcs = [arc for arc in cell.arcs if arc.target == index and arc.kind == "min_pulse_width"]
    limits = cell.pins[index].limits

    def widths(transition: int, plain: float | None) -> Widths:
        tables = [table for arc in arcs if (table := arc.constraint[transition])]
        listed = [(lowered.bank.table(by_opening_slew(table)), 0.0) for table in tables]
        return listed or ([] if plain is None else [(NONE, plain)])

    return widths(RISE, limits.min_pulse_width_high), widths(FALL, limits.min_pulse_width_low)


def by_opening_slew(table: LookupTable) -> LookupTable:
    """The pin is both the related and the constrained one, and libraries name it either way."""
    slew, loads = Variable.CONSTRAINED_SLEW, (Variable.LOAD, Variable.RELATED_OUTPUT_LOAD)
    return replace(table, variables=tuple(loads[1] if v in loads else slew for v in table.variables))


def _is_clock(cell: Cell, index: int) -> bool:
    return cell.pins[index].is_clock or any(arc.source == index and arc.kind in _CLOCKED for arc in cell.arcs)


def _pulses_at(lowered: Lowered, node: int) -> Iterator[tuple[int, Tag, Tag]]:
    """The opening transition of each pulse, and the two edges of one clock that open and close it."""
    edges = [token for token in lowered.reach.at(node) if token[0].signal is Signal.CLOCK]
    for (opening, rises), (closing, falls) in product(edges, repeat=2):
        assert opening.network and closing.network
        same_source = (opening.clock, opening.network.root) == (closing.clock, closing.network.root)
        if same_source and closing.edge == opening.other_edge and rises != falls:
            yield rises, opening, closing


def _shift(lowered: Lowered, opening: Tag) -> float:
    clocks = lowered.signoff.clocks
    if opening.network and opening.is_pulse:
        return float(clocks.period[opening.clock]) if opening.network.pulse is PulseEdge.END else 0.0
    times: Reals = clocks.edges[opening.clock]
    return float(clocks.period[opening.clock]) if times[opening.edge] > times[1 - opening.edge] else 0.0
