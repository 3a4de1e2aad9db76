"""Latches: the clock edges that open each, and when."""

from dataclasses import dataclass, replace

import numpy as np

from atlas_cli.core.constraints.record import Scoped
from atlas_cli.core.lowering.clocks import ClockBook
from atlas_cli.core.lowering.exceptions import Exceptions
from atlas_cli.core.lowering.graph import TimingGraph
from atlas_cli.core.lowering.kinds import Action
from atlas_cli.core.lowering.moves import Latch, Window
from atlas_cli.core.lowering.network import Views
from atlas_cli.core.lowering.numbering import Numbered, distinct_rows, ids, where
from atlas_cli.core.lowering.scoped import on_clock, on_pins
from atlas_cli.core.lowering.tags import Reach, Signal, Tag
from atlas_cli.core.netlist.design import Design
from atlas_cli.core.signoff.record import NONE, CheckKind, Checks, Signoff
from atlas_cli.core.signoff.sums import check_sums
from atlas_cli.core.timing.problem import EARLY, LATE, Ints, Problem, Reals
from atlas_cli.core.timing.values import Values

_STRICTLY = 1e-9  # ns. Data that comes with the opening edge borrows nothing.

Credits = dict[tuple[int, ...], float]  # by the node, tag and transition of the data and then of the clock


@dataclass(frozen=True, eq=False)
class Latches:
    arcs: Ints  # increasing
    number: Ints  # of each in `all`
    all: Numbered[Latch | None]

    def of_arc(self, arcs: Ints) -> Ints:
        """`arcs` is increasing and includes every latch's."""
        numbers = np.zeros(len(arcs), np.int32)
        numbers[np.searchsorted(arcs, self.arcs)] = self.number
        return numbers


def find_latches(
    graph: TimingGraph, design: Design, book: ClockBook, exceptions: Exceptions, clocks: Reach, views: Views
) -> Latches:
    arcs = where(graph.doing(Action.LATCH))
    kind, data = graph.arcs.kind[arcs], graph.arcs.pin[arcs]
    enable = data + ids([kind.behaviour.enable for kind in graph.kinds])[kind]
    node, limits = graph.pin_node[enable], book.constraints.borrow_limits
    is_propagated = clocks.nodes_with(lambda tag: not tag.is_ideal)[node] if len(arcs) else False
    columns = (
        views.of_node[node],
        clocks.sets.of[node],
        ids([kind.behaviour.opening for kind in graph.kinds])[kind],
        borrow_limits(design, limits, data, enable),
        exceptions.start_sets.of[enable],
        exceptions.end_sets.of[data],
        np.where(is_propagated, graph.pin_node[data], NONE),
    )
    rows, combination = distinct_rows(*columns)
    latches: Numbered[Latch | None] = Numbered(None)
    numbers = []
    for view, clock_set, opening, limit, *rest in rows:
        openers = [tag for tag, transition in clocks.tokens(clock_set) if transition == opening]
        with_limits = tuple((tag, borrow_limit(limits, limit, tag.clock)) for tag in openers)
        numbers.append(latches.number(Latch(view, with_limits, *rest)))
    return Latches(arcs, ids(numbers)[combination], latches)


def borrow_limits(design: Design, limits: Scoped, data: Ints, enable: Ints) -> Reals:
    """What is set on each latch itself; NaN leaves it to the clock."""
    return on_pins((limits.pins, data), (limits.pins, enable), (limits.instances, design.pin_instance[data]))


def borrow_limit(limits: Scoped, on_latch: float, clock: int) -> float | None:
    limit = float(on_clock(limits, clock)) if np.isnan(on_latch) else on_latch
    return None if np.isnan(limit) else limit


@dataclass(frozen=True, eq=False)
class Windows:
    """The map records that are latches' windows. They stay shut until `opened`."""

    records: list[tuple[int, Window]]
    book: ClockBook
    reach: Reach
    numbers: dict[Tag, int]

    def opened(self, problem: Problem, values: Values, credits: Credits) -> Problem:
        maps = problem.graph.maps
        assert maps
        opens, closes, limits, slews = (
            each.copy() for each in (maps.map_open, maps.map_close, maps.map_limit, maps.map_close_slew)
        )
        for record, window in self.records:
            opener, opening = window.opener, window.opening
            edge = self.book.edge(opener.clock, opener.edge)
            opens_at = self._edge(window, opener.edge, opening, values, credits)
            opens[record, LATE] = opens_at + _STRICTLY
            if window.borrow_limit is not None:
                limits[record, LATE] = opens_at + window.borrow_limit
                continue
            closes_at = self._edge(window, 1 - opener.edge, 1 - opening, values, credits)
            closes[record, LATE] = closes_at + (edge.time + edge.width - edge.opposite_time)
            slews[record, LATE] = values.slew[window.enable_node, 1 - opening, EARLY]
            if np.isinf(closes_at):  # nothing would bound a loop through it
                opens[record, LATE] = np.inf
        maps = replace(maps, map_open=opens, map_close=closes, map_limit=limits, map_close_slew=slews)
        return replace(problem, graph=replace(problem.graph, maps=maps))

    def _edge(self, window: Window, edge: int, transition: int, values: Values, credits: Credits) -> float:
        """When the check sees an edge at the enable pin; infinite if it never comes."""
        node, times = window.enable_node, [np.inf]
        rows = range(values.row_start[node], values.row_start[node + 1])
        row_of_tag = dict(zip(values.row_tag[rows].tolist(), rows, strict=True))
        for tag, arrives_on in self.reach.at(node):
            if (tag.signal, tag.clock, tag.edge, arrives_on) == (
                Signal.CLOCK,
                window.opener.clock,
                edge,
                transition,
            ):
                credit = 0.0
                if window.data:
                    data_node, data_tag, data_transition = window.data
                    data = (data_node, self.numbers[data_tag], data_transition)
                    credit = credits.get((*data, node, self.numbers[tag], transition), 0.0)
                times.append(values.arrival[row_of_tag[self.numbers[tag]], transition, EARLY] + credit)
        return float(min(times)) - window.uncertainty


def latch_credits(signoff: Signoff, problem: Problem, values: Values) -> Credits:
    """The pessimism that the latches' setup checks get back, which moves their windows too."""
    checks = signoff.checks
    kept = signoff.relations.kind[checks.relation] == CheckKind.LATCH_SETUP
    only_latches = Checks(
        checks.endpoint[kept], checks.relation[kept], checks.capture_node[kept], checks.load_node[kept]
    )
    sums = check_sums(replace(signoff, checks=only_latches), problem, values)
    data = (sums.data_node, sums.data_tag, sums.data_transition)
    capture = (sums.capture_node, sums.capture_tag, sums.capture_transition)
    earned = sums.credit > 0
    keys = zip(*(column[earned].tolist() for column in (*data, *capture)), strict=True)
    return dict(zip(keys, sums.credit[earned].tolist(), strict=True))
