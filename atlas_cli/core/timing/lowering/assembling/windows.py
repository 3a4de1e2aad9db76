"""When latches are open. The maps hold that as numbers, so the clocks must be propagated to fill them in."""

from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, Checks, Signoff
from atlas_cli.core.timing.arrays import NONE, Array, Ints, Reals
from atlas_cli.core.timing.design.constraints import AnalysisType
from atlas_cli.core.timing.lowering.assembling.packing import Packed
from atlas_cli.core.timing.lowering.numbering import distinct, distinct_rows, expand, ids, marked, where
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.moves import Window
from atlas_cli.core.timing.lowering.tags import Reach, Signal, Tag
from atlas_cli.core.timing.problem.record import EARLY, LATE, Problem, TagMaps
from atlas_cli.core.timing.problem.values import Values, rows_of
from atlas_cli.core.timing.sorted_sets import unique
from atlas_cli.core.timing.spans import offsets_of

Propagate = Callable[[Problem], Values]

BOUNDS = ("map_open", "map_close", "map_limit", "map_close_slew")  # the arrays of the maps that hold windows

_STRICTLY = 1e-9  # ns. Data that comes with the opening edge borrows nothing.
_SETTLED = 1e-12  # ns
_MOST_ROUNDS = 8
_OPENS, _CLOSES = 0, 1


@frozen(eq=False)
class _Probes:
    """The clock arrivals that windows are made from. An edge may come under several tags."""

    record: Ints
    side: Ints  # _OPENS or _CLOSES
    data: tuple[Ints, ...]  # tag and transition
    clock: tuple[Ints, ...]  # likewise


class LatchWindows:
    """Gives latches maps of their own, but for those on the same ideal clock, which can share."""

    def __init__(self, built: Structure, packed: Packed, reach: Reach, numbers: dict[Tag, int]) -> None:
        graph, maps = built.graph, packed.graph.maps
        assert maps
        self._book, self._windows = built.book, packed.windows
        arcs = where(packed.roles == ArcRole.LATCH)
        pin = packed.arcs.pin[arcs]
        enable_pin = pin + ids([kind.behaviour.enable for kind in graph.kinds])[packed.arcs.kind[arcs]]
        enable = graph.pin_node[enable_pin]
        data = np.where(
            built.clocks.nodes_with(lambda tag: not tag.is_ideal)[enable], graph.pin_node[pin], NONE
        )
        enable = built.ideal_clock_nodes.of_node[enable]
        # Whether an edit can move them. Those of an ideal clock depend on the constraints alone.
        self.follow_delays = bool(np.any(data != NONE) or built.book.traced)

        firsts, copy = distinct(maps.arc_map[arcs], enable, data)
        owner, record = expand(np.diff(maps.map_start), maps.arc_map[arcs[firsts]])
        self._maps = _with_copies(maps, arcs, copy, ids(np.bincount(owner)), record)
        self._data_pin, self._enable_pin = pin[firsts][owner], enable_pin[firsts][owner]
        # The pins of latches that share a map only because they are on the same nodes.
        shares = marked(copy[pin != pin[firsts][copy]], len(firsts))[copy] & (data != NONE)
        self.sharing_pins = np.append(pin[shares], enable_pin[shares])
        self.unsettled_pins = ids([])
        self.missed_clocks: list[int] = []  # of the latches that data misses, with unlike min and max slews
        self._first = len(maps.map_from)
        self._window = packed.window_of_record[record]
        self._data, self._enable = data[firsts][owner], enable[firsts][owner]  # nodes
        self._probes = self._find_probes(reach, numbers, maps.map_from[record])

    def opened(self, shut: Problem, signoff: Signoff, propagate: Propagate) -> Problem:
        """`shut` is the problem as it was packed."""
        shut = replace(shut, graph=replace(shut.graph, maps=self._maps))
        return self.reopened(shut, propagate(shut), signoff, propagate)

    def relocate(self, data_node: Callable[[Ints], Ints], clock_node: Callable[[Ints], Ints]) -> None:
        """After edits. The functions give the nodes that pins have now."""
        self._data = ids(np.where(self._data == NONE, NONE, data_node(self._data_pin)))
        self._enable = clock_node(self._enable_pin)

    def reopened(self, shut: Problem, values: Values, signoff: Signoff, propagate: Propagate) -> Problem:
        """`shut` has these maps with any windows, and `values` has its clock arrivals.

        A window moves by the CRPR of the worst path to its latch, and that path depends on windows.
        """
        tag, transition = self._probes.clock
        both = values.arrival[rows_of(values, self._enable[self._probes.record], tag), transition]
        sides = np.stack([self._same_side_shifts(side) for side in (_OPENS, _CLOSES)])
        shift = sides[self._probes.side, self._probes.record]
        arrivals = np.where(np.isnan(shift), both[:, EARLY], both[:, LATE] + shift)
        is_worst_case = self._book.constraints.analysis_type is AnalysisType.BEST_AND_WORST
        closing = 1 - self._column(lambda window: window.opening).astype(int)
        slews = values.slew[self._enable, closing, LATE if is_worst_case else EARLY]
        crpr = np.zeros((2, len(arrivals)))
        problem = self._filled(shut, arrivals + crpr, slews)
        for _ in range(_MOST_ROUNDS):
            before = crpr
            crpr = self._crpr(signoff, problem, propagate(problem))
            self.unsettled_pins = self._data_pin[
                self._probes.record[(abs(crpr - before) > _SETTLED).any(axis=0)]
            ]
            if not len(self.unsettled_pins):
                break
            problem = self._filled(shut, arrivals + crpr, slews)
        return problem

    def _same_side_shifts(self, side: int) -> Reals:
        """[records] NaN where a setup check reads the clock's min arrival, as under on-chip variation."""

        def shift(window: Window) -> float | None:
            opener = window.opener
            edge = opener if side == _OPENS else opener._replace(edge=opener.other_edge)
            return None if self._book.has_variation else self._book.same_side_shift(edge, LATE)

        return self._column(shift)

    def _column(self, value: Callable[[Window], float | None]) -> Reals:
        """[records], NaN for None."""
        return np.array([value(window) for window in self._windows], np.float64)[self._window]

    def _find_probes(self, reach: Reach, numbers: dict[Tag, int], data_tag: Ints) -> _Probes:
        rows, combination = distinct_rows(self._window, reach.sets.of[self._enable])
        lists = [
            [
                (side, numbers[tag], transition, window.data_transition)
                for tag, transition in reach.tokens(tag_set)
                for side in [transition ^ window.opening]
                if (tag.signal, tag.clock) == (Signal.CLOCK, window.opener.clock)
                and tag.edge == (window.opener.edge, window.opener.other_edge)[side]
            ]
            for window, tag_set in ((self._windows[number], tag_set) for number, tag_set in rows)
        ]
        record, entry = expand([*map(len, lists)], combination)
        side, tag, transition, data_transition = ids([row for some in lists for row in some])[entry].T
        return _Probes(record, side, (data_tag[record], data_transition), (tag, transition))

    def _filled(self, shut: Problem, times: Reals, slews: Reals) -> Problem:
        """`times` is [2, probes]: each edge for deciding whether data borrows, and for cutting it off."""

        def wrap(window: Window) -> float:
            """A period, if the closing edge comes before the opening one in the waveform."""
            edge = self._book.edge(window.opener.clock, window.opener.edge)
            return 0.0 if window.opener.is_pulse else edge.time + edge.width - edge.opposite_time

        edges = np.full((2, 2, len(self._window)), np.inf)
        for use in 0, 1:
            np.minimum.at(edges[use], (self._probes.side, self._probes.record), times[use])
        (opens, _), (limit_from, closes) = edges - self._column(lambda window: window.uncertainty)
        limit = self._column(lambda window: window.borrow_limit)
        filled = {
            # With no closing edge, nothing would bound a loop through the latch.
            "map_open": np.where(np.isinf(closes), np.inf, opens + _STRICTLY),
            "map_close": np.where(np.isnan(limit), closes + self._column(wrap), np.inf),
            "map_limit": np.where(np.isnan(limit), np.inf, limit_from + limit),
            "map_close_slew": slews,
        }
        assert shut.graph.maps
        bounds = {name: getattr(shut.graph.maps, name).copy() for name in filled}
        for name, column in filled.items():
            bounds[name][self._first :, LATE] = column
        return replace(shut, graph=replace(shut.graph, maps=replace(shut.graph.maps, **bounds)))

    def _crpr(self, signoff: Signoff, problem: Problem, values: Values) -> Reals:
        """How far CRPR moves each probe's edge, as `_filled` takes it.

        Where a latch fails, its worst path is not the only one that matters: another with more CRPR is cut
        off later, and goes on later.
        """
        relations, endpoint = signoff.relations, signoff.checks.endpoint
        is_latch = marked(endpoint[relations.borrows[signoff.checks.relation]], len(signoff.endpoint_pin))
        kept = is_latch[endpoint] & (relations.kind[signoff.checks.relation] % 2 == 0)
        checks = Checks(*(getattr(signoff.checks, field.name)[kept] for field in fields(Checks)))
        rows, overrun, crpr = open_checker(replace(signoff, checks=checks), problem, values).latch_overruns()
        relation = checks.relation[rows]
        theirs: tuple[Array, ...] = (
            signoff.endpoint_node[checks.endpoint[rows]],
            relations.data_tag[relation],
            relations.data_transition[relation],
            checks.capture_node[rows],
            relations.capture_tag[relation],
            relations.capture_transition[relation],
        )
        probes = self._probes
        ours = (self._data[probes.record], *probes.data, self._enable[probes.record], *probes.clock)
        firsts, key = distinct(*(np.concatenate(pair) for pair in zip(theirs, ours, strict=True)))
        of_check, of_probe = key[: len(rows)], key[len(rows) :]
        moved, fails = np.zeros((2, len(firsts))), ~np.isnan(overrun)
        moved[:, of_check] = crpr
        moved[1, of_check[fails]] = overrun[fails]
        data_slews = values.slew[theirs[0], theirs[2]]
        by_slew = (relations.table[relation] != NONE) & (data_slews[:, EARLY] != data_slews[:, LATE])
        self.missed_clocks = unique(relations.capture_clock[relation[fails & by_slew]]).tolist()
        return moved[:, of_probe]


def _with_copies(maps: TagMaps, arcs: Ints, copy: Ints, sizes: Ints, records: Ints) -> TagMaps:
    """More maps, made of those records; each of `arcs` takes its `copy`."""
    arc_map = maps.arc_map.copy()
    arc_map[arcs] = len(maps.map_start) - 1 + copy
    rows = np.append(np.arange(len(maps.map_from)), records)
    by_record = [
        field.name for field in fields(maps) if field.name.startswith("map_") and field.name != "map_start"
    ]
    return replace(
        maps,
        arc_map=arc_map,
        map_start=offsets_of(np.append(np.diff(maps.map_start), sizes)),
        **{name: getattr(maps, name)[rows] for name in by_record},
    )
