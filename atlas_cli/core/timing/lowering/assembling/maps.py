"""The problem's tag maps.

A map knows no transitions, and an arc has one delay and one role. Where the moves along an arc of the timing
graph differ in those, it becomes several parallel arcs, its *pieces*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import ArcRole
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.lowering.connecting.kinds import pairs_in
from atlas_cli.core.timing.lowering.derates import CLOCK_PATH, DATA_PATH
from atlas_cli.core.timing.lowering.numbering import (
    Numbered,
    Sets,
    distinct,
    distinct_rows,
    expand,
    ids,
    marked,
)
from atlas_cli.core.timing.lowering.tagging.arc_rules import ArcRules
from atlas_cli.core.timing.lowering.tagging.moves import Move, Window
from atlas_cli.core.timing.lowering.tags import EXCUSED, Reach, Signal, Tag
from atlas_cli.core.timing.problem.record import NO_MAP, TagMaps
from atlas_cli.core.timing.sorted_sets import unique
from atlas_cli.core.timing.spans import offsets_of

_Record = tuple[int, int, int]  # the problem's tags before and after, and the number of the bounds
_Channel = tuple[ArcRole, int]  # and the path whose derate applies
_Candidates = dict[int, tuple[_Record, ...]]  # by the tag before
_NO_CHANNEL: _Channel = (ArcRole.PLAIN, DATA_PATH)


class ArcPiece(NamedTuple):
    edges: int
    role: ArcRole = ArcRole.PLAIN
    path: int = DATA_PATH
    map: int = NO_MAP


class MapMaker:
    """Makes a map only of the tags that reach an arc, and none where they all pass unchanged."""

    def __init__(self, rules: ArcRules, reach: Reach, numbers: dict[Tag, int]) -> None:
        self._rules, self._sets = rules, reach.sets.members
        self._numbers = [NONE if tag == EXCUSED else numbers[tag] for tag in reach.tags]
        self._maps: Numbered[tuple[_Record, ...]] = Numbered()
        self._bounds = Numbered(Move(EXCUSED)[2:])
        self._pieces: dict[tuple[int, ...], list[ArcPiece]] = {}

    def pruning(self, rule: Ints, tag_set: Ints) -> Ints:
        """The map of each of many arcs whose rules only prune."""
        firsts, case_of_arc = distinct(rule, tag_set)
        numbers = ids([*self._numbers, NONE])
        lists = [{token >> 1 for token in tokens} for tokens in self._sets]
        case, entry = expand([*map(len, lists)], tag_set[firsts])
        tag = ids([tag for tags in lists for tag in tags])[entry]
        questions, answer = distinct_rows(rule[firsts][case], tag)
        left = ids([(self._rules.pruned(*question) or [NONE])[0] for question in questions])[answer]
        before, after = numbers[tag], numbers[left]
        needs_map = marked(case[before != after], len(firsts))
        kept = needs_map[case] & (after != NONE)
        records, record = distinct_rows(before[kept], after[kept], np.zeros_like(after[kept]))
        sets = Sets.collect(case[kept], record, len(firsts))
        maps = np.full(len(sets.members), NO_MAP, np.int32)
        for number in unique(sets.of[needs_map]).tolist():
            maps[number] = self._maps.number(tuple([records[each] for each in sets.members[number]]))
        return np.where(needs_map, maps[sets.of], NO_MAP)[case_of_arc]

    def pieces(self, edges: int, passes: int, rule: int, tag_set: int, splits_paths: bool) -> list[ArcPiece]:
        """`splits_paths` says that clocks and data have different derates on the arc."""
        key = (edges, passes, rule, tag_set, splits_paths)
        if key in self._pieces:
            return self._pieces[key]
        tokens = [token for token in self._sets[tag_set] if self._numbers[token >> 1] != NONE]
        made = {pair: list(self._records(rule, tokens, *pair, splits_paths)) for pair in pairs_in(passes)}
        channels = sorted({channel for records in made.values() for channel, _ in records}) or [_NO_CHANNEL]
        present = {self._numbers[token >> 1] for token in tokens}
        pieces = self._pieces[key] = []
        for channel in channels:
            # Every pair of transitions gives its slew in the first channel, even if it carries nothing.
            parts = _merged(self._candidates(edges, made, tokens, channel, channel == channels[0]))
            pieces += [ArcPiece(bits, *channel, self._map(candidates, present)) for bits, candidates in parts]
        return pieces

    def packed(self, arc_map: Ints, class_setup: Ints) -> tuple[TagMaps | None, list[Window], Ints]:
        """The maps, if there are any; the latches' windows; and that of each record, which stays shut."""
        before, after, bounds = ids(
            ids([each for records in self._maps for each in records]).reshape(-1, 3).T
        )
        min_max_used, shifts, limits, windows = zip(*self._bounds, strict=True)
        has_window = np.array([window is not None for window in windows])
        maps = TagMaps(
            arc_map=arc_map,
            map_start=offsets_of(ids([*map(len, self._maps)])),
            map_from=before,
            map_to=after,
            map_shift=np.array(shifts, np.float64)[bounds],
            map_open=np.where(np.array(min_max_used) & ~has_window[:, None], -np.inf, np.inf)[bounds],
            map_close=np.full((len(bounds), 2), np.inf),
            map_limit=np.column_stack([limits, limits])[bounds],
            map_close_slew=np.zeros((len(bounds), 2)),
            class_setup=class_setup,
        )
        window_of_record = ids(np.where(has_window, has_window.cumsum() - 1, NONE))[bounds]
        return maps if self._maps else None, [*filter(None, windows)], window_of_record

    def _map(self, candidates: _Candidates, present: set[int]) -> int:
        listed = sorted(record for records in candidates.values() for record in records)
        changes_nothing = listed == [(tag, tag, 0) for tag in sorted(present)]
        return NO_MAP if changes_nothing else self._maps.number(tuple(listed))

    def _records(
        self, rule: int, tokens: list[int], before: int, after: int, splits_paths: bool
    ) -> Iterator[tuple[_Channel, _Record]]:
        for token in tokens:
            for tag, move in self._rules.moves(rule, token, after) if token & 1 == before else ():
                if self._numbers[tag] != NONE:
                    is_clock = splits_paths and move.tag.signal in (Signal.CLOCK, Signal.SOURCE)
                    record = (self._numbers[token >> 1], self._numbers[tag], self._bounds.number(move[2:]))
                    yield (move.role, CLOCK_PATH if is_clock else DATA_PATH), record

    def _candidates(
        self,
        edges: int,
        made: dict[tuple[int, int], list[tuple[_Channel, _Record]]],
        tokens: list[int],
        channel: _Channel,
        even_empty: bool,
    ) -> Iterator[tuple[int, _Candidates]]:
        for before, after in pairs_in(edges):
            candidates: _Candidates = {
                self._numbers[token >> 1]: () for token in tokens if token & 1 == before
            }
            for record in sorted({record for its, record in made.get((before, after), ()) if its == channel}):
                candidates[record[0]] += (record,)
            if even_empty or any(candidates.values()):
                yield 1 << 2 * before + after, candidates


def _merged(parts: Iterator[tuple[int, _Candidates]]) -> list[tuple[int, _Candidates]]:
    """Pairs of transitions can share a map if they agree on every tag that reaches both."""
    merged: list[tuple[int, _Candidates]] = []
    for edges, candidates in parts:
        for index, (other_edges, others) in enumerate(merged):
            if all(others.get(tag, records) == records for tag, records in candidates.items()):
                merged[index] = edges | other_edges, others | candidates
                break
        else:
            merged.append((edges, candidates))
    return merged
