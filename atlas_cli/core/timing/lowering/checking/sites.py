"""Every place where something is checked: cells' checks, clock gates, outputs and path ends."""

from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import NO_CLOCK
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.lowering.checking.relations import CheckGroup, PortClock
from atlas_cli.core.timing.lowering.clocking.ports import is_traced, output_latency
from atlas_cli.core.timing.lowering.connecting.kinds import Check
from atlas_cli.core.timing.lowering.numbering import Numbered, distinct, ids, joined, marked, where
from atlas_cli.core.timing.lowering.scoped import on_pins
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.latches import borrow_limits
from atlas_cli.core.timing.lowering.tags import ClockNetwork, Signal, Tag
from atlas_cli.core.timing.problem.record import EARLY, LATE

_ASYNCHRONOUS = (CheckKind.RECOVERY, CheckKind.REMOVAL)
_UNCHECKED = CheckGroup(
    tuple(Check(kind, edge) for kind in (CheckKind.SETUP, CheckKind.HOLD) for edge in (0, 1))
)


@frozen(eq=False)
class Sites:
    pin: Ints
    group: Ints
    clock_node: Ints  # or NONE
    load_node: Ints
    borrow_limit: Reals
    is_expected: Flags  # to be timed, so that it is reported if it is not


class SiteFinder:
    def __init__(self, built: Structure) -> None:
        self.groups: Numbered[CheckGroup] = Numbered()
        self._built, self._graph, self._design, self._book = built, built.graph, built.design, built.book

    def find(self) -> Sites:
        design, constraints, path_ends = self._design, self._built.constraints, self._built.segments.ends
        outputs = where(design.receives()[: design.port_count])
        without_delay = outputs[~marked(constraints.output_delays.pin, design.port_count)[outputs]]
        ends = joined([without_delay, path_ends])
        is_clock = marked(list(self._book.pins.defined_at), design.pin_count)
        unchecked = self._sites(ends, self.groups.number(_UNCHECKED), is_expected=~is_clock[ends])
        parts = [self._of_cells(), self._of_gates(), self._of_outputs(), self._of_data(), unchecked]
        columns = [np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Sites)]
        is_off = self._built.instances.is_constant.copy()
        is_off[self._idle_inouts()] = True
        # Where a clock is defined, as at a port that forwards one, there is only that clock to check.
        is_off |= is_clock & ~design.drives() & ~marked(path_ends, design.pin_count)
        return Sites(*(column[~is_off[columns[0]]] for column in columns))

    def _idle_inouts(self) -> Ints:
        """An inout port that nothing in the design drives, such as a supply, is not an output."""
        graph, inouts = self._graph, where(self._design.port_direction == Direction.INOUT)
        if not len(inouts):
            return inouts
        return inouts[~marked(graph.arcs.target, graph.node_count)[graph.pin_node[inouts]]]

    def _sites(
        self,
        pin: Ints,
        group: ArrayLike,
        clock_node: ArrayLike = NONE,
        load_pin: Ints | None = None,
        borrow_limit: ArrayLike = np.nan,
        is_expected: ArrayLike = True,
    ) -> Sites:
        return Sites(
            pin,
            ids(np.broadcast_to(group, len(pin))),
            ids(np.broadcast_to(clock_node, len(pin))),
            self._graph.drive_node[pin if load_pin is None else load_pin],
            np.broadcast_to(borrow_limit, len(pin)),
            np.broadcast_to(is_expected, len(pin)),
        )

    def _clock_node(self, pins: Ints) -> Ints:
        return self._built.ideal_clock_nodes.of_node[self._graph.pin_node[pins]]

    def _of_cells(self) -> Sites:
        checks, constraints = self._built.instances.checks, self._built.constraints
        skipped = () if constraints.switches.recovery_checks else _ASYNCHRONOUS
        made = [tuple(check for check in each.checks if check.kind not in skipped) for each in checks.groups]
        group = ids([self.groups.number(CheckGroup(each)) for each in made])[checks.group]
        limits = borrow_limits(self._design, constraints.borrow_limits, checks.data, checks.clock)
        expected = [
            each.is_sequential and (bool(kept) or not skipped)
            for each, kept in zip(checks.groups, made, strict=True)
        ]
        is_expected = np.array(expected, np.bool_)[checks.group]
        return self._sites(
            checks.data, group, self._clock_node(checks.clock), checks.load, limits, is_expected
        )

    def _of_data(self) -> Sites:
        checks = self._book.constraints.data_checks
        groups = [self.groups.number(_data_check(check.margin)) for check in checks]
        related = self._graph.pin_node[ids([check.related_pin for check in checks])]
        return self._sites(ids([check.constrained_pin for check in checks]), ids(groups), related)

    def _of_gates(self) -> Sites:
        gates, given = self._built.gates, self._built.constraints.gating_margins
        instance = self._design.pin_instance[gates.enable]
        margins = on_pins((given.pins, gates.enable), (given.instances, instance), (given.pins, gates.clock))
        firsts, combination = distinct(gates.leading, *margins.reshape(-1, 4).T)
        groups = [self.groups.number(_gating(int(gates.leading[row]), margins[row])) for row in firsts]
        return self._sites(gates.enable, ids(groups)[combination], self._clock_node(gates.clock))

    def _of_outputs(self) -> Sites:
        book, delays = self._book, self._book.constraints.output_delays
        by_pin = delays.reference_pin != NONE
        traced, latency = is_traced(book, delays) | by_pin, output_latency(book, delays) * ~by_pin[:, None]
        values = (*latency.T, *delays.delay.reshape(-1, 4).T)
        firsts, combination = distinct(delays.clock, delays.clock_edge, traced, by_pin, *values)
        groups = []
        for row in firsts.tolist():
            clock, edge, port_clock = int(delays.clock[row]), int(delays.clock_edge[row]), None
            if by_pin[row]:
                port_clock = PortClock(
                    Tag(Signal.CLOCK, clock), (0.0, 0.0), is_traced=True, has_reference=True
                )
            elif clock != NO_CLOCK:
                uncertainty = tuple(np.nan_to_num(book[clock].uncertainty).tolist())
                tag = Tag(Signal.CLOCK, clock, edge, network=ClockNetwork(NONE, False, (), uncertainty))
                port_clock = PortClock(tag, tuple(latency[row].tolist()), bool(traced[row]))
            groups.append(self.groups.number(CheckGroup(_output_checks(delays.delay[row], edge), port_clock)))
        roots = ids([*map(book.port_root, range(len(book))), NONE])[delays.clock]
        clock_node = np.where(traced, self._graph.drive_node[roots], NONE)
        clock_node[by_pin] = self._clock_node(delays.reference_pin[by_pin])
        return self._sites(delays.pin, ids(groups)[combination], clock_node)


def _gating(leading: int, margins: Reals) -> CheckGroup:
    """The enable must settle before the pulse begins, and stay until it ends."""
    sides = (CheckKind.CLOCK_GATING_SETUP, leading, LATE), (CheckKind.CLOCK_GATING_HOLD, 1 - leading, EARLY)
    checks = (
        Check(kind, edge, transition, margin=None if np.isnan(margin) else margin)
        for kind, transition, min_max in sides
        for edge, margin in enumerate(margins[:, min_max].tolist())
    )
    return CheckGroup(tuple(checks))


def _data_check(margins: Reals) -> CheckGroup:
    kinds = CheckKind.DATA_CHECK_HOLD, CheckKind.DATA_CHECK_SETUP
    lanes = np.argwhere(~np.isnan(margins)).tolist()
    return CheckGroup(
        tuple(
            Check(kinds[side], own, related, margin=float(margins[related, own, side]))
            for related, own, side in lanes
        )
    )


def _output_checks(delays: Reals, clock_edge: int) -> tuple[Check, ...]:
    sides = (CheckKind.OUTPUT_SETUP, delays[:, LATE]), (CheckKind.OUTPUT_HOLD, -delays[:, EARLY])
    return tuple(
        Check(kind, edge, clock_edge, margin=margin)
        for kind, margins in sides
        for edge, margin in enumerate(margins.tolist())
        if not np.isnan(margin)
    )
